"""Random walks through a table, as one flat array of nodes."""

import random
from functools import partial
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.base.randomness import Bits
from amble.kernels.arrays import Array, offsets_of, spans
from amble.kernels.compiler import INTERPRETED_WORK, Kernel
from amble.kernels.draw import Alias, draw
from amble.kernels.threads import run_sized
from amble.kernels.words import substream

ENDLESS = 2**40
"""More steps than any walk is allowed."""

_LANES = 16  # paths advanced in turn, so that their cache misses overlap
_STOCK = 15  # successors drawn ahead for each node: with their count, one cache line
_BLOCK_STEPS = 1 << 19
_STEP_WORK = 5


def walk(alias: Alias, starts: Array, steps: int, bits: Bits) -> tuple[Array, Array]:
    """A walk from each start, of `steps` steps or to a dead end: all their nodes, and each walk's offset."""
    seed, steps, starts = np.uint64(bits(64)), min(steps, ENDLESS), starts.astype(np.int64, copy=False)
    if alias.may_end:
        lengths = _measure(alias, starts, steps, seed)
    else:
        check_size(len(starts) * (steps + 1))
        lengths = np.full(len(starts), steps + 1)
    offsets = offsets_of(lengths)
    nodes = np.empty(offsets[-1], dtype=np.int32)
    shared = alias.rows, alias.cells, alias.decided_units, seed
    if not alias.may_end and len(starts) < _LANES // 2 and steps > 2 * _STOCK * alias.undecided:
        alone = partial(_walk_alone.sized(_STEP_WORK * len(nodes)), *shared)
        jobs = [
            partial(alone, path, starts[path], row) for path, row in enumerate(nodes.reshape(len(starts), -1))
        ]
        lengths[:] = run_sized(jobs, "Simulating", len(nodes))
    else:
        together = partial(_walk_together.sized(_STEP_WORK * len(nodes)), *shared, starts, steps, len(nodes))
        blocks = _blocks(len(starts), len(nodes))
        run_sized(
            [partial(together, *block, lengths, offsets, nodes) for block in blocks], "Simulating", len(nodes)
        )
    if (nodes[offsets[:-1] + lengths - 1] == alias.undecided).any():
        return _resume(alias, nodes, offsets[:-1], lengths, steps, random.Random(bits(64)).getrandbits)
    return nodes, offsets


def check_size(states: int) -> None:
    """Refuses paths that hold too many states."""
    if states > limits.SAMPLED_VALUES:
        raise LimitError(
            f"These paths would hold more than {limits.SAMPLED_VALUES:,} states, the limit for one call. "
            "Ask for fewer steps or fewer paths at a time."
        )


def _blocks(paths: int, steps_in_all: int) -> list[tuple[int, int]]:
    width = max(_LANES, _BLOCK_STEPS * paths // max(steps_in_all, 1) // _LANES * _LANES)
    return [(first, min(first + width, paths)) for first in range(0, paths, width)]


def _measure(alias: Alias, starts: Array, steps: int, seed: Any) -> Array:
    """The walks' lengths, from a run that records nothing. Their streams then replay them."""
    lengths, nothing = np.zeros(len(starts), dtype=np.int64), np.empty(0, dtype=np.int32)
    shared = alias.rows, alias.cells, alias.decided_units, seed, starts, steps
    budget = min(INTERPRETED_WORK // _STEP_WORK, len(starts) * (steps + 1))
    trial = _walk_together.sized(_STEP_WORK * budget) if len(starts) <= budget else None
    if trial and trial(*shared, budget, 0, len(starts), lengths, lengths, nothing) <= budget:
        return lengths
    spent: list[int] = []

    def measure(first: int, last: int) -> None:
        budget = limits.SAMPLED_VALUES - sum(spent)
        spent.append(_walk_together.compiled(*shared, budget, first, last, lengths, lengths, nothing))
        check_size(sum(spent))

    blocks = _blocks(len(starts), max(len(starts) * min(steps, 64), 4 * _BLOCK_STEPS))
    run_sized([partial(measure, *block) for block in blocks], "Simulating", len(starts) * steps)
    return lengths


def _resume(
    alias: Alias, nodes: Array, firsts: Array, lengths: Array, steps: int, bits: Bits
) -> tuple[Array, Array]:
    """Settles the walks that stopped at an undecided draw, and takes them on from there."""
    pieces, lengths, copied = [], lengths.copy(), 0
    for path in np.flatnonzero(nodes[firsts + lengths - 1] == alias.undecided):
        last = firsts[path] + lengths[path] - 1
        pieces += [nodes[spans(firsts[copied:path], lengths[copied:path])], nodes[firsts[path] : last]]
        start = np.array([alias.settle(nodes[last - 1], bits)], dtype=np.int64)
        pieces.append(walk(alias, start, steps + 1 - int(lengths[path]), bits)[0])
        lengths[path] += len(pieces[-1]) - 1
        copied = path + 1
    pieces.append(nodes[spans(firsts[copied:], lengths[copied:])])
    return np.concatenate(pieces), offsets_of(lengths)


@Kernel
def _walk_together(
    rows: Array,
    cells: Array,
    decided_units: Any,
    seed: Any,
    starts: Array,
    steps: int,
    budget: int,
    first_path: int,
    last_path: int,
    lengths: Array,
    offsets: Array,
    out: Array,
) -> int:
    """Walks a block of paths, recording them unless `out` is empty. Returns the states passed."""
    undecided, recording = np.uint64(len(rows) - 1), len(out) > 0
    paths, places, ends = np.zeros(_LANES, np.int64), np.zeros(_LANES, np.int64), np.zeros(_LANES, np.int64)
    nodes, streams = np.zeros(_LANES, np.uint64), np.zeros(_LANES, np.uint64)
    waiting, busy, spent = first_path, 0, 0
    while spent <= budget:
        while busy < _LANES and waiting < last_path:
            paths[busy], nodes[busy], streams[busy] = waiting, starts[waiting], substream(seed, waiting)
            places[busy] = offsets[waiting] if recording else 0
            ends[busy] = places[busy] + steps
            busy, waiting = busy + 1, waiting + 1
        if busy == 0:
            break
        spent += busy
        for lane in range(busy - 1, -1, -1):
            at = np.uint64(lane)
            node, place = nodes[at], places[at]
            if recording:
                out[np.uint64(place)] = node
            first, count = np.uint64(rows[node, 0]), np.uint64(rows[node, 1])
            if count == 0 or place == ends[at]:
                lengths[paths[at]] = steps + 1 - (ends[at] - place)
                busy -= 1
                paths[at], places[at], ends[at] = paths[busy], places[busy], ends[busy]
                nodes[at], streams[at] = nodes[busy], streams[busy]
            else:
                nodes[at], streams[at] = draw(cells, first, count, decided_units, undecided, streams[at])
                places[at] = place + 1
    return spent


@Kernel
def _walk_alone(
    rows: Array, cells: Array, decided_units: Any, seed: Any, path: int, start: int, out: Array
) -> int:
    """One long walk, which would wait for memory at every step without a stock of successors drawn ahead."""
    undecided, stream, node = np.uint64(len(rows) - 1), substream(seed, path), np.uint64(start)
    stock = np.zeros((len(rows), _STOCK + 1), np.uint32)
    for place in range(len(out)):
        out[place] = node
        left = np.uint64(stock[node, 0])
        if left == 0:
            first, count = np.uint64(rows[node, 0]), np.uint64(rows[node, 1])
            if count == 0:
                return place + 1
            for slot in range(1, _STOCK + 1):
                stock[node, slot], stream = draw(cells, first, count, decided_units, undecided, stream)
            left = np.uint64(_STOCK)
        stock[node, 0] = left - np.uint64(1)
        node = np.uint64(stock[node, left])
    return len(out)
