"""The two ways to move a chain on: by the user's proposal, or by tuned moves."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import is_distribution
from amble.kernels.arrays import Array
from amble.kernels.metropolis import Moves, advance, compiled_advance
from amble.mcmc.target import DensityError, Target, adopted, log_chance, shown_point


class Stretch(NamedTuple):
    """Some steps of one chain. `tally` counts the walks and the jumps, each as tried and as accepted."""

    states: Any
    last: Any
    height: float
    tally: Array


@dataclass(frozen=True)
class ByProposal:
    target: Target
    proposal: Callable[[Any], Any]
    symmetric: bool
    uses_threads = False

    def offer(self, state: Any) -> Any:
        offered = adopted(self.proposal(state.copy() if isinstance(state, np.ndarray) else state))
        if not is_distribution(offered):
            raise AmbleError(
                f"The proposal from {shown_point(state)} returned {show(offered)}, not a distribution. "
                "Return one, such as Normal(x, 0.5)."
            )
        return offered

    def forward(self, offered: Any, candidate: Any) -> float | None:
        """The log density of a proposed move, or None where it is declared to equal that of the move back."""
        if (chance := log_chance(offered, candidate)) is None and not self.symmetric:
            raise AmbleError(
                f"The proposal gives {show(offered)}, which has no log_density for the Hastings correction. Give it "
                "one, or declare symmetric=True if every move is as likely as the move back."
            )
        return chance

    def stretch(self, state: Any, height: float, steps: int, rng: np.random.Generator) -> Stretch:
        states, accepted, offered = [], 0, self.offer(state)
        for _ in range(steps):
            candidate = offered.sample(rng=rng)
            there, proposed = self.forward(offered, candidate), self.target(candidate)
            if proposed > -math.inf:
                onward = self.offer(candidate)
                back = None if there is None else self.forward(onward, state)
                if math.isnan(odds := proposed - height + (0 if there is None or back is None else back - there)):
                    raise DensityError(f"The proposal's own density is no number near {shown_point(state)}.", state)
                if odds >= 0 or rng.random() < math.exp(odds):
                    state, height, offered, accepted = candidate, proposed, onward, accepted + 1
            states.append(state)
        return Stretch(states, state, height, np.array([steps, accepted, 0, 0]))

    def exactly(self, state: Any) -> Discrete[Any] | None:
        """The distribution of the next state, if the proposal is a Discrete."""
        if not isinstance(offered := self.offer(state), Discrete):
            return None
        offered._require_outcomes("propose from")

        def coin(candidate: Any) -> Discrete[Any]:
            if odds := self.target.ratio(candidate, state):
                odds *= self.offer(candidate).probability(state) / offered.probability(candidate)
            return Discrete.flip(min(odds, Fraction(1)), candidate, state)

        return offered.bind(coin)


@dataclass(frozen=True)
class ByMoves:
    target: Target
    moves: Moves
    is_scalar: bool

    @property
    def uses_threads(self) -> bool:
        return self.target.is_compiled

    def stretch(self, state: Any, height: float, steps: int, rng: np.random.Generator) -> Stretch:
        size, moves = len(self.moves.walk), self.moves
        point, out, candidate = np.array(state, dtype=np.float64).reshape(-1), np.empty((steps, size)), np.empty(size)
        if len(point) != size:
            raise AmbleError(f"This sampler was tuned for {size} dimensions, unlike {shown_point(state)}.")
        if not self.target.is_compiled:  # plain Python is faster on its own numbers than on NumPy's
            moves = moves._replace(
                **{name: getattr(moves, name).tolist() for name in ("thresholds", "freedoms", "powers", "heights")}
            )
        loop, tally = compiled_advance() if self.target.is_compiled else advance, np.zeros(4, dtype=np.int64)
        filled, height = loop(
            self.target.of_vectors(is_scalar=self.is_scalar), rng, point, height, moves, out, tally, candidate
        )
        if filled < steps:
            raise self.target.no_number(candidate.item() if self.is_scalar else candidate, height)
        return (
            Stretch(out[:, 0], out.item(-1), height, tally)
            if self.is_scalar
            else Stretch(out, out[-1].copy(), height, tally)
        )

    def exactly(self, state: Any) -> None:
        return None
