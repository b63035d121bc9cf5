"""The order in which to eliminate nodes, and the shape of the factors that follows from it.

The elimination tree and its row subtrees are from Liu, "The role of elimination trees in sparse
factorization" (1990).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from amble.base import limits
from amble.kernels.arrays import Array, offsets_of
from amble.kernels.compiler import Kernel, helper
from amble.kernels.table import Table
from amble.kernels.threads import run_sized

_UNORDERED_SIZE = 40  # not worth importing SuperLU for


@dataclass(frozen=True)
class Ordering:
    """Node i is eliminated at `position[i]`. The other arrays are by position."""

    position: Array
    parent: Array  # the first later position that this one is joined to, or -1
    counts: Array  # how many later positions it is joined to

    @property
    def entries(self) -> int:
        return 2 * int(self.counts.sum())

    @property
    def work(self) -> float:
        """The multiplications that elimination will take."""
        return float(np.square(self.counts, dtype=np.float64).sum())

    @property
    def is_affordable(self) -> bool:
        return self.entries <= limits.FACTOR_ENTRIES and self.work <= limits.ELIMINATION_WORK

    @property
    def affords_inversion(self) -> bool:
        return self.is_affordable and self.work <= limits.INVERSION_WORK


@dataclass(frozen=True)
class Fronts:
    """Runs of positions that are eliminated together, in one dense block."""

    pivots: Array  # where each front's run begins, and where the last ends
    parent: Array  # the front that takes what is left of this one, or -1
    offsets: Array
    members: Array  # each front's positions in ascending order, so with its pivots first
    of_position: Array


def order(links: Table) -> Ordering:
    """A minimum-degree order, with each subtree of the elimination tree in one piece."""
    size, edges = links.size, len(links.targets)
    position = np.arange(size, dtype=np.int32)
    if size > _UNORDERED_SIZE and edges < size * size / 8:
        [position] = run_sized([partial(_minimum_degree, links)], "Ordering states", edges / 4)
    rows, columns = position[links.sources], position[links.targets]
    grow = _grow_tree.sized(edges + 3 * size + min(size * size / 8, 5 * edges))
    parent, counts, rank = grow(np.minimum(rows, columns), np.maximum(rows, columns), size, limits.FACTOR_ENTRIES)
    earlier = np.empty_like(rank)
    earlier[rank] = np.arange(size)
    return Ordering(rank[position], np.where(parent < 0, -1, rank[parent])[earlier], counts[earlier])


def fronts_of(ordering: Ordering, rows: Array, columns: Array) -> Fronts:
    """Groups positions whose neighbours are nearly the same. `rows` and `columns` are the edges, by position."""
    parent, counts, size = ordering.parent, ordering.counts, len(ordering.parent)
    # Joining a position to the next pads it with zeros. A few are worth it, for fewer and larger blocks.
    chained = parent[:-1] == np.arange(1, size)
    waste = np.where(chained, (counts[1:] + 1 - counts[:-1]) / (0.15 * counts[:-1] + 4), 0)
    opens = np.append(True, ~chained | (np.diff(np.cumsum(waste).astype(np.int64), prepend=0) > 0))
    of_position = np.cumsum(opens, dtype=np.int32) - np.int32(1)
    pivots = np.append(np.flatnonzero(opens), size)
    above = parent[pivots[1:] - 1]
    front_parent = np.where(above < 0, -1, of_position[above])
    offsets = offsets_of(counts[pivots[1:] - 1] + np.diff(pivots))
    collect = _collect_members.sized(len(rows) + offsets[-1])
    members = collect(np.minimum(rows, columns), np.maximum(rows, columns), of_position, front_parent, offsets)
    return Fronts(pivots, front_parent, offsets, members, of_position)


def _minimum_degree(links: Table) -> Array:
    """SuperLU's ordering, had through an incomplete factorisation that keeps nothing."""
    from scipy.sparse import csc_array
    from scipy.sparse.linalg import spilu

    # Hubs would make the ordering take quadratic time, and belong last in any case.
    degrees = links.degrees + np.bincount(links.targets, minlength=links.size)
    ordinary = degrees <= max(64, 4 * np.sqrt(links.size))
    position = np.empty(links.size, dtype=np.int32)
    position[~ordinary] = np.arange(ordinary.sum(), links.size)
    if ordinary.any():
        rest = links.within(ordinary)
        # Only the pattern of A + A^T counts, and half of that takes half as long to factorise.
        nodes = np.arange(rest.size, dtype=np.int32)
        ends = [np.append(end(rest.sources, rest.targets), nodes) for end in (np.minimum, np.maximum)]
        pattern = csc_array((np.repeat([1e-9, 1], [len(rest.targets), rest.size]), ends))
        options = {"SymmetricMode": True, "Equil": False}
        position[ordinary] = spilu(
            pattern,
            1,
            1,
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=1,
            panel_size=1,
            options=options,
        ).perm_c
    return position


@helper
def link_by(keys: Array, size: int) -> tuple[Array, Array]:
    """Linked lists of the items with each key: the first item for a key, and the item after each. -1 ends one."""
    first, following = np.full(size, -1, np.int32), np.empty(len(keys), np.int32)
    for item in range(len(keys)):
        following[item] = first[keys[item]]
        first[keys[item]] = item
    return first, following


@Kernel
def _grow_tree(lows: Array, highs: Array, size: int, budget: int) -> tuple[Array, Array, Array]:
    first, following = link_by(highs, size)
    parent, counts, seen = np.full(size, -1, np.int32), np.zeros(size, np.int64), np.full(size, -1, np.int32)
    for node in range(size):
        seen[node], edge = node, first[node]
        while edge >= 0 and budget >= 0:
            below = lows[edge]
            while seen[below] != node:
                seen[below] = node
                counts[below] += 1
                budget -= 1
                if parent[below] < 0:
                    parent[below] = node
                below = parent[below]
            edge = following[edge]
    # Postorder: each node takes the last free place in its parent's span.
    spans, rank, free, top = (
        np.full(size, 1, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        size,
    )
    for node in range(size):
        if parent[node] >= 0:
            spans[parent[node]] += spans[node]
    for node in range(size - 1, -1, -1):
        if parent[node] < 0:
            rank[node], top = top - 1, top - spans[node]
        else:
            rank[node] = free[parent[node]] - 1
            free[parent[node]] -= spans[node]
        free[node] = rank[node]
    return parent, counts, rank


@Kernel
def _collect_members(lows: Array, highs: Array, front_of: Array, parent: Array, offsets: Array) -> Array:
    first, following = link_by(highs, len(front_of))
    members, free, seen = np.empty(offsets[-1], np.int32), offsets.copy(), np.full(len(parent), -1, np.int32)
    for node in range(len(front_of)):
        front, edge = front_of[node], first[node]
        while True:
            while seen[front] != node:
                seen[front], members[free[front]] = node, node
                free[front] += 1
                if front != front_of[node]:
                    front = parent[front]
            if edge < 0:
                break
            front, edge = front_of[lows[edge]], following[edge]
    return members
