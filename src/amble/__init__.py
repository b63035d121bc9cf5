"""Markov processes and the distributions they are made of: exact answers and fast samples."""

from importlib import import_module
from typing import TYPE_CHECKING

from amble.base.errors import AmbleError, LimitError, UnknownStateError
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution

if TYPE_CHECKING:
    from amble.distributions.continuous import Normal, Uniform
    from amble.files.export import export
    from amble.files.model import load, save
    from amble.files.reading import read_chain, read_paths
    from amble.learn.builder import MarkovBuilder
    from amble.learn.fit import fit
    from amble.markov.chain import Chain
    from amble.markov.counts import Counts
    from amble.markov.paths import Paths
    from amble.markov.process import Markov
    from amble.markov.statemap import StateMap
    from amble.mcmc.draws import Draws
    from amble.mcmc.metropolis import Metropolis, posterior
    from amble.text.model import TextModel

__version__ = "0.1.0"

__all__ = [
    "AmbleError",
    "Chain",
    "Counts",
    "Discrete",
    "Distribution",
    "Draws",
    "LimitError",
    "Markov",
    "MarkovBuilder",
    "Metropolis",
    "Normal",
    "Paths",
    "StateMap",
    "TextModel",
    "Uniform",
    "UnknownStateError",
    "export",
    "fit",
    "load",
    "posterior",
    "read_chain",
    "read_paths",
    "save",
]

_PACKAGES = ("cluster", "plot", "stats")

# Imported on first use, so that exact work on a Discrete never waits for NumPy.
_HOMES = {
    "Chain": "markov.chain",
    "Counts": "markov.counts",
    "Draws": "mcmc.draws",
    "Markov": "markov.process",
    "MarkovBuilder": "learn.builder",
    "Metropolis": "mcmc.metropolis",
    "Normal": "distributions.continuous",
    "Paths": "markov.paths",
    "StateMap": "markov.statemap",
    "TextModel": "text.model",
    "Uniform": "distributions.continuous",
    "export": "files.export",
    "fit": "learn.fit",
    "load": "files.model",
    "posterior": "mcmc.metropolis",
    "read_chain": "files.reading",
    "read_paths": "files.reading",
    "save": "files.model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _PACKAGES:
            return import_module(f"amble.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'amble' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"amble.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
