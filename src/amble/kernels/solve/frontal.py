"""Subtraction-free elimination in floats (Grassmann, Taksar and Heyman, 1985), in multifrontal form.

Eliminating a node reroutes the paths through it, and its pivot is the sum of what still leaves it. Only sums,
products and quotients of positive numbers occur, so every entry of an answer keeps its relative accuracy,
however ill-conditioned the system. The one danger is underflow, whose worst effect `solve` bounds.
"""

from functools import partial
from typing import Any

import numpy as np

from amble.kernels.arithmetic import Unassured
from amble.kernels.arrays import Array, offsets_of, spans
from amble.kernels.compiler import Kernel, compiled_as, helper
from amble.kernels.solve.ordering import Ordering, fronts_of, link_by
from amble.kernels.solve.system import FLOOR, TOLERANCE, System
from amble.kernels.threads import run_sized

_PANEL = 32  # pivots whose effect on the rest of a front is one matrix product
_SMALLEST = 5e-324


class Factors:
    """For each position: its pivot, and its shares to and from the later positions that it is joined to."""

    def __init__(self, system: System, ordering: Ordering) -> None:
        links, size = system.links, system.size
        self._position = position = ordering.position
        rows, columns = position[links.sources], position[links.targets]
        fronts = fronts_of(ordering, rows, columns)
        self._members = fronts.members
        self._neighbours = (fronts.offsets[:-1] - fronts.pivots[:-1])[fronts.of_position] + np.arange(1, size + 1)
        self._offsets = offsets_of(fronts.offsets[1:][fronts.of_position] - self._neighbours)
        self._pivots, (self._onward, self._inward) = np.empty(size), np.empty((2, self._offsets[-1]))
        self._work = ordering.work
        # Each underflow moves a rate by at most the smallest float, and a row meets no more than this many.
        self._underflow = _SMALLEST * size * (float(ordering.counts.max()) + 2)
        leftovers = np.square(np.diff(fronts.offsets) - np.diff(fronts.pivots)).sum()
        eliminate = partial(
            _eliminate.sized(len(rows) + 15 * size + 2 * ordering.entries + leftovers / 2),
            *(rows, columns, links.weights, self._by_position(system.leak)),
            *(fronts.of_position[np.minimum(rows, columns)], fronts.pivots, fronts.parent, fronts.offsets),
            *(fronts.members, self._offsets, self._pivots, self._onward, self._inward),
        )
        run_sized([eliminate], "Eliminating states", self._work / 10_000)

    def solve(self, sources: Array, left: bool) -> Array:
        """The solution for each row of `sources`, or Unassured where underflow may have cost digits."""
        solutions = self._substitute(np.vstack([sources, np.ones(len(self._pivots))]), left)
        solutions, reach = solutions[:-1], solutions[-1]
        # A change of E in the rates changes x by (I - Q)^-1 E x, and `reach` is (I - Q)^-1 applied to ones.
        scale = 1 + (solutions.sum(axis=1) if left else solutions.max(axis=1))
        harm = np.outer(scale, reach * self._underflow)
        if not (np.isfinite(solutions).all() and (harm <= TOLERANCE * np.maximum(solutions, FLOOR)).all()):
            raise Unassured(solutions)
        return solutions

    def inverse_diagonal(self) -> Array:
        """The diagonal of the inverse."""
        return np.asarray(self._inverse()[0][self._position])

    def inverse_at(self, rows: Array, columns: Array) -> Array:
        """Entries of the inverse, each on its diagonal or between two nodes that an edge joins."""
        (diagonal, across, back), size = self._inverse(), len(self._pivots)
        rows, columns, counts = self._position[rows], self._position[columns], np.diff(self._offsets)
        pattern = np.repeat(np.arange(size) * size, counts) + self._members[spans(self._neighbours, counts)]
        entries, apart = diagonal[rows], rows != columns
        rows, columns = rows[apart].astype(np.int64), columns[apart].astype(np.int64)
        places = np.searchsorted(pattern, np.minimum(rows, columns) * size + np.maximum(rows, columns))
        entries[apart] = np.where(rows < columns, across[places], back[places])
        return np.asarray(entries)

    def _inverse(self) -> tuple[Array, ...]:
        """Its diagonal and its entries beside the shares, by Takahashi's recurrence (Erisman and Tinney, 1975)."""
        if self.solve(np.ones((1, len(self._pivots))), left=False).max() > 1e140:
            raise Unassured
        invert = partial(_invert.sized(self._work), *self._layout(), self._onward, self._inward)
        return tuple(run_sized([invert], "Inverting", self._work / 50)[0])

    def _layout(self) -> tuple[Array, ...]:
        return self._members, self._neighbours, self._offsets, self._pivots

    def _by_position(self, values: Array) -> Array:
        ordered = np.empty(values.shape)
        ordered[..., self._position] = values
        return ordered

    def _substitute(self, sources: Array, left: bool) -> Array:
        values = self._by_position(sources)
        shares = (self._onward, self._inward) if left else (self._inward, self._onward)
        work = len(values) * (len(self._onward) + len(self._pivots))
        substitute = partial(_substitute.sized(work), *self._layout(), *shares)
        run_sized([partial(substitute, row) for row in values], "Solving", work / 100)
        return values[:, self._position]


def _add_multiple_loop(block: Array, row: int, pivot: int, end: int) -> None:
    multiple = block[row, pivot]
    for column in range(np.uint64(pivot + 1), np.uint64(end)):
        block[np.uint64(row), column] += multiple * block[np.uint64(pivot), column]


@compiled_as(_add_multiple_loop)
def _add_multiple(block: Array, row: int, pivot: int, end: int) -> None:
    block[row, pivot + 1 : end] += block[row, pivot] * block[pivot, pivot + 1 : end]


def _add_block_loop(block: Array, corner: int, update: Array) -> None:
    for row in range(np.uint64(update.shape[0])):
        for column in range(np.uint64(update.shape[1])):
            block[np.uint64(corner) + row, np.uint64(corner) + column] += update[row, column]


@compiled_as(_add_block_loop)
def _add_block(block: Array, corner: int, update: Array) -> None:
    block[corner:, corner:] += update


@helper
def _eliminate_front(block: Array, count: int, pivots: Array) -> None:
    """Eliminates the first `count` nodes of a dense block, whose last column is the leak."""
    size = len(block)
    for first in range(0, count, _PANEL):
        last = min(first + _PANEL, count)
        by_product = (size - last) * (last - first) > 200 and last - first > 3
        for row in range(first, size):
            for pivot in range(first, min(row, last)):
                _add_multiple(block, row, pivot, last if by_product and row >= last else size + 1)
            if row < last:
                total = 0.0
                for column in range(row + 1, size + 1):
                    total += block[row, column]
                for column in range(row + 1, size + 1):
                    block[row, column] /= total
                pivots[row] = total
        if by_product:
            _add_block(block, last, np.dot(block[last:, first:last].copy(), block[first:last, last:].copy()))


@Kernel
def _eliminate(
    rows: Array,
    columns: Array,
    rates: Array,
    leak: Array,
    front_of_edge: Array,
    first_pivots: Array,
    parents: Array,
    member_offsets: Array,
    members: Array,
    offsets: Array,
    pivots: Array,
    onward: Array,
    inward: Array,
) -> None:
    first_edge, next_edge = link_by(front_of_edge, len(parents))
    slot, places = np.empty(len(leak), np.uint32), np.empty(len(leak) + 1, np.uint32)
    waiting = [(0, np.empty((0, 0)))][:0]  # eliminated fronts whose remainder no parent has taken yet
    for front in range(len(parents)):
        first, count = first_pivots[front], first_pivots[front + 1] - first_pivots[front]
        size = member_offsets[front + 1] - member_offsets[front]
        for i in range(size):
            slot[members[member_offsets[front] + i]] = i
        block = np.zeros((size, size + 1))
        for i in range(count):
            block[i, size] = leak[first + i]
        edge = first_edge[front]
        while edge >= 0:
            block[slot[rows[edge]], slot[columns[edge]]] = rates[edge]
            edge = next_edge[edge]
        while len(waiting) and parents[waiting[-1][0]] == front:
            child, done = waiting.pop()
            skipped, base = first_pivots[child + 1] - first_pivots[child], member_offsets[child]
            for i in range(skipped, len(done)):
                places[i] = slot[members[base + i]]
            places[len(done)] = size
            for i in range(np.uint64(skipped), np.uint64(len(done))):
                row = places[i]
                for j in range(np.uint64(skipped), np.uint64(len(done) + 1)):
                    block[row, places[j]] += done[i, j]
        _eliminate_front(block, count, pivots[first:])
        for i in range(count):
            place, pivot = np.uint64(offsets[first + i]), pivots[first + i]
            for j in range(np.uint64(i + 1), np.uint64(size)):
                onward[place], inward[place] = block[np.uint64(i), j], block[j, np.uint64(i)] / pivot
                place += np.uint64(1)
        if parents[front] >= 0:
            waiting.append((front, block))


@Kernel
def _substitute(
    members: Array, neighbours: Array, offsets: Array, pivots: Array, down: Array, up: Array, x: Array
) -> None:
    for node in range(len(x)):
        shift, value = neighbours[node] - offsets[node], x[node]
        if value != 0:
            for place in range(offsets[node], offsets[node + 1]):
                x[np.uint32(members[np.uint64(place + shift)])] += value * down[np.uint64(place)]
    for node in range(len(x) - 1, -1, -1):
        shift, value = neighbours[node] - offsets[node], x[node] / pivots[node]
        for place in range(offsets[node], offsets[node + 1]):
            value += up[np.uint64(place)] * x[np.uint32(members[np.uint64(place + shift)])]
        x[node] = value


@Kernel
def _invert(members: Array, neighbours: Array, offsets: Array, pivots: Array, onward: Array, inward: Array) -> Any:
    diagonal, across, back = np.empty(len(pivots)), np.zeros(len(onward)), np.zeros(len(onward))
    for node in range(len(pivots) - 1, -1, -1):
        shift = neighbours[node] - offsets[node]
        diagonal[node] = 1 / pivots[node]
        for a in range(offsets[node], offsets[node + 1]):
            near = members[a + shift]
            across[a] += onward[a] * diagonal[near]
            back[a] += diagonal[near] * inward[a]
            place, near_shift = offsets[near], neighbours[near] - offsets[near]
            for b in range(a + 1, offsets[node + 1]):
                while members[place + near_shift] != members[b + shift]:
                    place += 1
                across[b] += onward[a] * across[place]
                across[a] += onward[b] * back[place]
                back[a] += across[place] * inward[b]
                back[b] += back[place] * inward[a]
            diagonal[node] += onward[a] * back[a]
    return diagonal, across, back
