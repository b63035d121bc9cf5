"""Exact draws from the rows of a table, by Walker's alias method (Vose, 1991).

The high half of a random word picks one of the row's n columns, and the low half one of the column's
2^32 units. Each edge owns a whole number of units, never more than its share. The few units left over are
*undecided*: a draw that lands there, about one in 2^31, is settled in whole-number arithmetic by the shares
still owed. So one small table is exact for weights of any size.
"""

from bisect import bisect_right
from copy import copy
from functools import cached_property, partial
from itertools import accumulate
from typing import Any

import numpy as np

from amble.base.randomness import Bits, below
from amble.kernels.arrays import Array
from amble.kernels.compiler import Kernel, helper
from amble.kernels.table import Table
from amble.kernels.threads import run_sized
from amble.kernels.words import STRIDE, scramble

UNITS = 1 << 32
DECIDED_UNITS = UNITS - 2
LANES = 16  # paths advanced in turn

_ONE, _TWO, _THREE, _HALF = np.array([1, 2, 3, 32], dtype=np.uint64)
_LOW = np.uint64(UNITS - 1)
_BLOCK = 1 << 18
_RUN = 256


class Alias:
    """The alias cells of a table. A draw gives a target, or `undecided`."""

    def __init__(self, table: Table, decided_units: int = DECIDED_UNITS) -> None:
        self.table = table
        self.decided_units = np.uint64(decided_units)
        self.undecided = max(table.size, int(table.targets.max(initial=0)) + 1)
        self.cells = np.empty((len(table.targets), 3), dtype=np.uint32)  # cut, target below it, target above
        # The margin exceeds the rounding error in a chance, so no edge gets more than its share.
        shares = np.repeat(table.degrees * (UNITS * (1 - 2.0**-44)), table.degrees)
        units = (table.chances * shares).astype(np.int64)
        work = 3 * len(units) + table.size
        _fill_cells.sized(work)(table.offsets, table.targets, units, decided_units, self.cells)

    @cached_property
    def rows(self) -> Array:
        """Each node's first cell and number of cells. `undecided` is one more node, with none."""
        rows = np.zeros((self.undecided + 1, 2), dtype=np.uint32)
        rows[: self.table.size, 0] = self.table.offsets[:-1]
        rows[: self.table.size, 1] = self.table.degrees
        return rows

    @cached_property
    def may_end(self) -> bool:
        return not self.rows[:-1, 1].all()

    def stopping_at(self, nodes: Array) -> "Alias":
        """The same cells, for walks that also stop at the nodes of a mask."""
        stopping = copy(self)
        stopping.rows = self.rows.copy()
        stopping.rows[np.flatnonzero(nodes), 1] = 0
        stopping.may_end = self.may_end or bool(nodes.any())
        return stopping

    def settle(self, node: int, bits: Bits) -> int:
        """The target of an undecided draw from `node`."""
        targets, weights = self.table.row(node)
        cuts, below_cut, above_cut = self.cells[self.table.offsets[node] : self.table.offsets[node + 1]].T.tolist()
        owned = dict.fromkeys(targets, 0)
        for cut, first, second in zip(cuts, below_cut, above_cut):
            owned[first] += cut
            owned[second] += int(self.decided_units) - cut
        total, units = sum(weights), len(targets) * UNITS
        owed = list(accumulate(weight * units - owned[target] * total for target, weight in zip(targets, weights)))
        return targets[bisect_right(owed, below(owed[-1], bits))]

    def draws(self, count: int, values: Array, bits: Bits) -> Array:
        """`values[target]` for `count` draws from row 0."""
        # Eight-byte numbers are written by the kernel; anything else is looked up afterwards.
        direct = values.dtype.kind in "if" and values.itemsize == 8
        words = values.view(np.int64) if direct else np.arange(len(values))
        drawn, cells, columns = (
            np.empty(count, dtype=np.int64),
            self.cells.ravel(),
            np.uint64(len(self.cells)),
        )
        fill = partial(_draw_block.sized(count / 40 + 20), cells, self.decided_units, words)
        seed, firsts = bits(64), range(0, count, _BLOCK)
        streams = np.uint64(seed) + np.array(firsts, dtype=np.uint64) * STRIDE
        jobs = [partial(fill, stream, drawn[first : first + _BLOCK]) for stream, first in zip(streams, firsts)]
        found = run_sized(jobs, "Drawing", count)
        irregular = np.array([first + i for first, places in zip(firsts, found) for i in places], dtype=np.uint64)
        if len(irregular):
            fair = ~_is_unfair(columns, _locate(columns, scramble(np.uint64(seed) + irregular * STRIDE))[2])
            drawn[irregular[fair]] = words[[self.settle(0, bits) for _ in range(fair.sum())]]
            drawn[irregular[~fair]] = self.draws(int((~fair).sum()), words, bits)
        return drawn.view(values.dtype) if direct else values[drawn]


@helper
def _locate(count: Any, word: Any) -> Any:
    """The column among `count` and the unit that a random word lands on, and what is left of its high half."""
    product = (word >> _HALF) * count
    return product >> _HALF, word & _LOW, product & _LOW


@helper
def _is_unfair(count: Any, rest: Any) -> Any:
    """Drawing again after such a word makes the columns exactly equally likely (Lemire, 2019).

    It implies rest < count, which is quicker to test.
    """
    return rest < np.uint64(UNITS) % count


@helper
def _owner(cells: Any, column: Any, unit: Any) -> Any:
    return cells[_THREE * column + _ONE + np.uint64(unit >= cells[_THREE * column])]


@helper
def draw(cells: Any, first: Any, count: Any, decided_units: Any, undecided: Any, stream: Any) -> Any:
    """One draw from the `count` flat cells at `first`, and the stream after it. All numbers are uint64."""
    while True:
        stream += STRIDE
        column, unit, rest = _locate(count, scramble(stream))
        if rest >= count or not _is_unfair(count, rest):
            return np.uint64(_owner(cells, first + column, unit)) if unit < decided_units else undecided, stream


@helper
def draw_in_lanes(rows: Any, cells: Any, decided_units: Any, nodes: Any, streams: Any, scratch: Any) -> bool:
    """What `draw` does, for all lanes, in short passes that overlap their cache misses.

    `rows` is flat. If a lane is at a dead end, or its draw might be irregular, nothing moves and this is False.
    """
    regular = True
    for lane in range(LANES):
        scratch[lane] = scramble(streams[lane] + STRIDE)
    for lane in range(LANES):
        count = np.uint64(rows[_TWO * nodes[lane] + _ONE])
        column, unit, rest = _locate(count, scratch[lane])
        scratch[lane], scratch[LANES + lane] = np.uint64(rows[_TWO * nodes[lane]]) + column, unit
        regular &= (rest > count) & (unit < decided_units)
    if regular:
        for lane in range(LANES):
            streams[lane] += STRIDE
        for lane in range(LANES):
            nodes[lane] = _owner(cells, scratch[lane], scratch[LANES + lane])
    return regular


@Kernel
def _draw_block(cells: Array, decided_units: Any, values: Array, stream: Any, out: Array) -> Any:
    """Fills `out`, and returns the places whose draw was unfair or undecided."""
    count, irregular = np.uint64(len(cells) // 3), [0][:0]
    columns, units = np.empty(_RUN, np.uint32), np.empty(_RUN, np.uint32)
    for first in range(0, len(out), _RUN):
        # Short passes with one job each: the first runs on vectors, and the others overlap their cache misses.
        run, suspects = out[first : first + _RUN], 0
        for i in range(_RUN):
            columns[i], units[i], rest = _locate(count, scramble(stream + np.uint64(i) * STRIDE))
            suspects += (rest < count) | (units[i] >= decided_units)
        for i in range(len(run) if suspects else 0):
            if _is_irregular(count, decided_units, stream + np.uint64(i) * STRIDE):
                irregular.append(first + i)
        for i in range(_RUN):
            columns[i] = _owner(cells, np.uint64(columns[i]), units[i])
        for i in range(len(run)):
            run[i] = values[columns[i]]
        stream += np.uint64(_RUN) * STRIDE
    return irregular


@_draw_block.vectorised
def _draw_block_at_once(cells: Array, decided_units: Any, values: Array, stream: Any, out: Array) -> Any:
    count, streams = np.uint64(len(cells) // 3), stream + np.arange(len(out), dtype=np.uint64) * STRIDE
    values.take(_owner(cells, *_locate(count, scramble(streams))[:2]), out=out)
    return np.flatnonzero(_is_irregular(count, decided_units, streams))


@helper
def _is_irregular(count: Any, decided_units: Any, stream: Any) -> Any:
    _, unit, rest = _locate(count, scramble(stream))
    return _is_unfair(count, rest) | (unit >= decided_units)


@Kernel
def _fill_cells(offsets: Array, targets: Array, units: Array, capacity: int, cells: Array) -> None:
    for node in range(len(offsets) - 1):
        first, last = offsets[node], offsets[node + 1]
        surplus = -capacity * (last - first)
        for edge in range(first, last):
            surplus += units[edge]
        for edge in range(first, last):
            given_up = min(surplus, units[edge])
            units[edge] -= given_up
            surplus -= given_up
            cells[edge, 0], cells[edge, 1], cells[edge, 2] = capacity, targets[edge], targets[edge]
        # Each light column is topped up from the current heavy one, which may turn light in its turn.
        heavy = first
        for edge in range(first, last):
            light = edge
            while light <= edge and units[light] < capacity:
                while units[heavy] <= capacity:
                    heavy += 1
                cells[light, 0], cells[light, 2] = units[light], targets[heavy]
                units[heavy] -= capacity - units[light]
                units[light] = capacity
                light = heavy
