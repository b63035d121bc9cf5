"""The linear system of a set of nodes that paths sooner or later leave."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from amble.kernels.arithmetic import FLOAT, Arithmetic
from amble.kernels.arrays import Array, run_sums
from amble.kernels.table import Table

TOLERANCE = 2e-9
"""The relative error allowed in one entry of one solve. It leaves room to normalise within 8 digits."""

FLOOR = 1e-291
"""Below this size, an entry's error is measured against this size."""


@dataclass(frozen=True, eq=False)
class System:
    """A = I - Q, held as the rates between different nodes and each node's `leak` out of the set.

    The diagonal of A is the sum of those, never 1 minus something, so no digits are lost in forming it.
    The weights of `links` are the rates. Some may be 0, and all from a node to itself are.
    """

    links: Table
    leak: Array
    numbers: Arithmetic

    @classmethod
    def inside(cls, table: Table, rates: Array, nodes: Array, numbers: Arithmetic) -> "System":
        """For the mask `nodes`. All of a dead end's chance leaks. `rates` are the chances, and are taken over."""
        rates[table.loops] = numbers.full(1)[0]
        leak = numbers.full(table.size)
        leak[table.degrees == 0] = numbers.full(1, 1)[0]
        return cls(Table(table.offsets, table.targets, rates), leak, numbers).within(nodes)

    @property
    def size(self) -> int:
        return self.links.size

    @cached_property
    def diagonal(self) -> Array:
        return np.asarray(self.leak + run_sums(self.links.weights, self.links.offsets))

    @cached_property
    def operator(self) -> Any:
        """The rates as a matrix to multiply floats by."""
        return self.links.operator(self.links.weights) if self.numbers is FLOAT else None

    def within(self, nodes: Array) -> "System":
        """The system of a subset: what went to the other nodes now leaks."""
        if nodes.all():
            return self
        return System(self.links.within(nodes), self._leak_with(self._edges_into(~nodes))[nodes], self.numbers)

    @contextmanager
    def cut_before(self, nodes: Array) -> Iterator["System"]:
        """The same nodes, but a path leaks when it would enter the mask `nodes`. It borrows this system's rates."""
        cut, rates = self._edges_into(nodes), self.links.weights
        changed, before = replace(self, leak=self._leak_with(cut)), rates[cut]
        vars(changed).update(diagonal=self.diagonal, operator=self.operator)
        rates[cut] = self.numbers.full(1)[0]
        try:
            yield changed
        finally:
            rates[cut] = before

    def discounted(self, kept: Any, lost: Any, dead_ends: Array) -> "System":
        """Each step goes on with the chance `kept`, and leaks with its complement, `lost`."""
        leak = np.where(dead_ends, self.leak, self.leak * kept + lost)
        return System(replace(self.links, weights=self.links.weights * kept), leak, self.numbers)

    def _edges_into(self, nodes: Array) -> Array:
        chosen, targets = np.flatnonzero(nodes).tolist(), self.links.targets
        return np.flatnonzero(targets == chosen[0] if len(chosen) == 1 else nodes[targets])

    def _leak_with(self, edges: Array) -> Array:
        sources = np.searchsorted(self.links.offsets, edges, side="right") - 1
        return np.asarray(self.leak + self.numbers.sum_by(sources, self.links.weights[edges], self.size))
