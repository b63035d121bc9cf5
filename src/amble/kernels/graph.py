"""What a table's edges decide whatever their weights: reach, classes and periods."""

from functools import cached_property
from typing import Any

import numpy as np

from amble.kernels.arrays import Array, mask_of
from amble.kernels.compiler import Kernel
from amble.kernels.table import Table

_SWEPT_EDGES = 500_000
_SWEEPS = 10


class Graph:
    """The pattern of one table. Each answer is computed when first asked for."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @cached_property
    def _forward(self) -> Any:
        # The graph routines read no values, but would copy any that are not floats.
        return self.table.sparse(np.broadcast_to(1.0, len(self.table.targets)))

    @cached_property
    def _backward(self) -> Any:
        return self.table.sparse(np.ones(len(self.table.targets), dtype=bool)).T.tocsr()

    def reachable(self, starts: Array) -> Array:
        """The mask of nodes that a path from the mask `starts` can reach, in 0 steps or more."""
        return mask_of(_search(self._forward, starts)[0], self.table.size)

    def reaching(self, ends: Array) -> Array:
        """The mask of nodes from which a path can reach the mask `ends`."""
        return mask_of(_search(self._backward, ends)[0], self.table.size)

    def tree(self, roots: Array) -> tuple[Array, Array]:
        """A breadth-first forest: its nodes in order, and each node's parent (`size` for a root)."""
        return _search(self._forward, roots)

    def distances(self, ends: Array, costs: Array | None = None) -> Array:
        """The fewest steps, or the least cost by edge, from each node to the mask `ends`; inf if none."""
        from scipy.sparse.csgraph import dijkstra

        if not ends.any():
            return np.full(self.table.size, np.inf)
        backward = self._backward if costs is None else self.table.sparse(costs).T.tocsr()
        return np.asarray(dijkstra(backward, indices=np.flatnonzero(ends), min_only=True))

    @cached_property
    def classes(self) -> Array:
        """Each node's communicating class. Classes are numbered in the order of their first nodes."""
        from scipy.sparse.csgraph import connected_components

        size = self.table.size
        if self.table.is_full or self._is_plainly_irreducible():
            return np.zeros(size, dtype=np.int32)
        count, found = connected_components(self._forward, connection="strong")
        if count == 1:
            return np.asarray(found)
        number = np.empty(count, dtype=np.int32)
        number[np.argsort(_first_members(found, count))] = np.arange(count)
        return np.asarray(number[found])

    def _is_plainly_irreducible(self) -> bool:
        """A shortcut for large, well-mixed graphs, on which the full search mostly waits for memory."""
        table = self.table
        if len(table.targets) < max(_SWEPT_EDGES, 5 * table.size):
            return False
        return bool(_sweep_both_ways.compiled(table.offsets.view(np.uint64), table.targets.view(np.uint32)))

    @cached_property
    def class_count(self) -> int:
        return int(self.classes.max(initial=-1)) + 1

    @cached_property
    def _leaving(self) -> Array:
        return np.asarray(self.classes[self.table.sources] != self.classes[self.table.targets])

    @cached_property
    def closed(self) -> Array:
        """For each class, whether no edge leaves it."""
        if self.class_count == 1:
            return np.ones(1, dtype=bool)
        return ~mask_of(self.classes[self.table.sources[self._leaving]], self.class_count)

    @cached_property
    def recurrent(self) -> Array:
        """The mask of nodes in closed classes, dead ends included."""
        return np.asarray(self.closed[self.classes])

    @cached_property
    def first_members(self) -> Array:
        """The first node of each class."""
        return _first_members(self.classes, self.class_count)

    @cached_property
    def periods(self) -> Array:
        """Each class's period: 1 for a dead end, and 0 for another node that no path returns to."""
        inner = self.table.with_edges(~self._leaving)
        level = Graph(inner).distances(mask_of(self.first_members, inner.size)).astype(np.int64)
        periods = np.zeros(self.class_count, dtype=np.int64)
        np.gcd.at(periods, self.classes[inner.sources], level[inner.targets] + 1 - level[inner.sources])
        periods[self.classes[self.table.degrees == 0]] = 1
        return periods


@Kernel
def _sweep_both_ways(offsets: Array, targets: Array) -> bool:
    """Whether a few sweeps in node order show that node 0 reaches all nodes, and that all reach it."""
    size = len(offsets) - 1
    reached, followed, reaching = np.zeros(size, np.bool_), np.zeros(size, np.bool_), np.zeros(size, np.bool_)
    reached[0], reaching[0], missing = True, True, 2 * size - 1
    for _ in range(_SWEEPS):
        for node in range(size):
            if reached[node] and not followed[node]:
                followed[node], missing = True, missing - 1
                for edge in range(offsets[node], offsets[node + 1]):
                    reached[targets[edge]] = True
            if not reaching[node]:
                for edge in range(offsets[node], offsets[node + 1]):
                    reaching[node] |= reaching[targets[edge]]
                missing -= int(reaching[node])
        if missing == 0:
            return True
    return False


def _first_members(classes: Array, count: int) -> Array:
    first = np.full(count, len(classes))
    np.minimum.at(first, classes, np.arange(len(classes)))
    return first


def _search(matrix: Any, starts: Array) -> tuple[Array, Array]:
    """Breadth-first search from one more node, which leads to all the starts."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import breadth_first_order

    size = matrix.shape[0]
    targets = np.concatenate([matrix.indices, np.flatnonzero(starts)], dtype=np.int32)
    offsets = np.concatenate([matrix.indptr, [len(targets)]], dtype=np.int32)
    rooted = csr_array((np.broadcast_to(1.0, len(targets)), targets, offsets), shape=(size + 1, size + 1))
    order, parents = breadth_first_order(rooted, size)
    return order[1:], parents[:size]
