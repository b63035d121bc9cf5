"""Classes, endings, and parts of a chain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from amble.base.errors import AmbleError, listing
from amble.kernels.arrays import Array, offsets_of, renumbering
from amble.kernels.table import Table
from amble.markov.counts import Counts
from amble.markov.space import Space
from amble.markov.start import Start

if TYPE_CHECKING:
    from amble.markov.chain import Chain

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class StateClass(Generic[T]):
    """States that all lead to one another.

    A class is recurrent if no path leaves it, so a dead end is one, with period 1. Any other state that no
    path returns to has period 0.
    """

    states: tuple[T, ...]
    recurrent: bool
    period: int

    def __repr__(self) -> str:
        kind = "recurrent" if self.recurrent else "transient"
        return f"<{kind} class of period {self.period}: {listing(self.states, 12)}>"


def classes(chain: Chain[T]) -> list[StateClass[T]]:
    graph = chain.graph
    members = tuple(chain.space.nodes.at(np.argsort(graph.classes, kind="stable")))
    offsets = offsets_of(np.bincount(graph.classes)).tolist()
    described = zip(offsets, offsets[1:], graph.closed.tolist(), graph.periods.tolist())
    return [StateClass(members[first:last], closed, period) for first, last, closed, period in described]


def endings(chain: Chain[Any]) -> Array:
    """The mask of nodes that are dead ends, or whose state only leads to itself from there on."""
    table, last = chain.table, chain.space.last
    single = np.flatnonzero(table.degrees == 1)
    following = table.targets[table.offsets[single]]
    stuck = np.zeros(table.size, dtype=bool)
    stuck[single] = following == single
    for _ in range(chain.order - 1):  # at order n, (a, D) leads to (D, D) before it stays put
        stuck[single] = stuck[following] & (last[following] == last[single])
    return np.asarray(stuck | (table.degrees == 0))


def restricted(chain: Chain[Any], symbols: Array) -> tuple[Space, Table, Start | None, Counts | None]:
    """The parts of the chain on the symbols of a mask."""
    nodes: Any = np.append(symbols, True)[chain.space.histories].all(axis=1)  # the padding, -1, is always kept
    if not nodes.any():
        raise AmbleError("restrict would leave no state. Name at least one that the chain can be in.")
    space, opening = chain.space.within(nodes, symbols), chain.opening
    if opening is not None:
        kept = nodes[opening.nodes]
        opening = Start(renumbering(nodes)[opening.nodes[kept]], opening.weights[kept]) if kept.any() else None
    counts = None if chain.counts is None else chain.counts.within(nodes, space)
    return space, chain.table.within(nodes), opening, counts
