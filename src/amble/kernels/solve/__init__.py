"""The one solver under every linear question: x = b + Q x, or x = b + x Q, for b >= 0.

`choice` picks the method. Floats are solved by `frontal` elimination or by `iteration`; exact numbers by
`thin` elimination, by `lifting`, or densely.
"""

from amble.kernels.solve.choice import balance, returns, solve
from amble.kernels.solve.groups import gained_through
from amble.kernels.solve.system import System

__all__ = ["System", "balance", "gained_through", "returns", "solve"]
