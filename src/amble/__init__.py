"""Markov processes and the distributions they are made of: exact answers and fast samples."""

from importlib import import_module
from typing import TYPE_CHECKING

from amble.base.errors import AmbleError, LimitError, UnknownStateError
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution

if TYPE_CHECKING:
    from amble.distributions.continuous import Normal, Uniform
    from amble.files.model import load, save
    from amble.learn.builder import MarkovBuilder
    from amble.learn.fit import fit
    from amble.markov.chain import Chain
    from amble.markov.counts import Counts
    from amble.markov.paths import Paths
    from amble.markov.process import Markov
    from amble.markov.statemap import StateMap

__version__ = "0.1.0"

__all__ = [
    "AmbleError",
    "Chain",
    "Counts",
    "Discrete",
    "Distribution",
    "LimitError",
    "Markov",
    "MarkovBuilder",
    "Normal",
    "Paths",
    "StateMap",
    "Uniform",
    "UnknownStateError",
    "fit",
    "load",
    "save",
]

# Imported on first use, so that exact work on a Discrete never waits for NumPy.
_HOMES = {
    "Chain": "markov.chain",
    "Counts": "markov.counts",
    "Markov": "markov.process",
    "MarkovBuilder": "learn.builder",
    "Normal": "distributions.continuous",
    "Paths": "markov.paths",
    "StateMap": "markov.statemap",
    "Uniform": "distributions.continuous",
    "fit": "learn.fit",
    "load": "files.model",
    "save": "files.model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("plot", "stats"):
            return import_module(f"amble.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'amble' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"amble.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, "plot", "stats"]
