"""Strips the thin parts off a well-mixed graph: long tails and corridors, which iteration crosses too slowly.

Each round eliminates, without subtraction, a set of cheap nodes of which no two are neighbours.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array, mask_of
from amble.kernels.solve.system import System
from amble.kernels.table import Table

_ROUNDS = 80
_SAFE = 1e-150  # no product of two such numbers underflows


def solve_peeled(
    system: System, sources: Array, left: bool, solve_core: Callable[[System, Array, bool], Array]
) -> Array:
    """The solution for each row of `sources`, or Unassured, also where there is nothing to strip."""
    rounds, rng = list[tuple[Any, ...]](), np.random.default_rng(0)
    while len(rounds) < _ROUNDS and (peeled := _cheap_and_apart(system.links, rng)).any():
        rates, pivots, kept = system.links.sparse(system.links.weights), system.diagonal[peeled], ~peeled
        inward, onward = rates[kept][:, peeled], rates[peeled][:, kept]
        if (
            min(
                inward.data.min(initial=1, where=inward.data > 0),
                onward.data.min(initial=1, where=onward.data > 0),
            )
            < _SAFE
        ):
            raise Unassured
        shares = (inward / pivots).tocsr()
        rerouted = (rates[kept][:, kept] + shares @ onward).tocsr()
        links = Table(rerouted.indptr.astype(np.int64), rerouted.indices, rerouted.data)
        leak = system.leak[kept] + shares @ system.leak[peeled]
        system = System(links.with_edges(links.sources != links.targets), leak, FLOAT)
        down, up = (onward, inward) if left else (inward.T, onward.T)
        rounds.append((peeled, sources[:, peeled], up, pivots))
        sources = sources[:, kept] + sources[:, peeled] / pivots @ down
    if not rounds:
        raise Unassured
    solutions = solve_core(system, sources, left) if system.size else sources
    if ((solutions > 0) & (solutions < _SAFE)).any():
        raise Unassured
    for peeled, own, up, pivots in reversed(rounds):
        core, solutions = solutions, np.empty((len(own), len(peeled)))
        solutions[:, ~peeled], solutions[:, peeled] = core, (own + core @ up) / pivots
    return solutions


def _cheap_and_apart(links: Table, rng: np.random.Generator) -> Array:
    """Nodes whose elimination adds no more edges than it removes, and which outrank their cheap neighbours."""
    incoming = np.bincount(links.targets, minlength=links.size)
    cheap = links.degrees * incoming <= links.degrees + incoming
    rivals = np.flatnonzero(cheap[links.sources] & cheap[links.targets] & (links.sources != links.targets))
    rank, sources, targets = rng.permutation(links.size), links.sources[rivals], links.targets[rivals]
    return np.asarray(cheap & ~mask_of(np.where(rank[sources] < rank[targets], sources, targets), links.size))
