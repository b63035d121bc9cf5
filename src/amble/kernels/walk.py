"""Random walks through a table, as one flat array of nodes."""

from functools import partial
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.base.randomness import Bits
from amble.kernels.arrays import Array, mask_of, offsets_of
from amble.kernels.compiler import INTERPRETED_WORK, Kernel
from amble.kernels.draw import LANES, Alias, draw, draw_in_lanes
from amble.kernels.threads import run_sized
from amble.kernels.words import substream

ENDLESS = 2**40
"""More steps than any walk is allowed."""

_PIECES = 2 * LANES
_PILOT_STEPS = 4096
_SPLIT_STEPS = 100_000
_BLOCK_STEPS = 1 << 19
_STEP_WORK = 5
_CALM_ROUNDS = 1024  # between two looks at the budget


def walk(alias: Alias, starts: Array, steps: int, bits: Bits) -> tuple[Array, Array]:
    """A walk from each start, of `steps` steps or to a dead end: all their nodes, and each walk's offset."""
    if not alias.may_end:
        check_size(len(starts) * (steps + 1))
        if 0 < len(starts) <= LANES // 4 and steps > max(_SPLIT_STEPS, _PIECES * alias.undecided):
            pieces = [piece for start in starts for piece in _walk_in_pieces(alias, start, steps, bits)]
            return np.concatenate(pieces), np.arange(len(starts) + 1) * (steps + 1)
    return _walk_each(alias, starts, steps, bits)


def _walk_each(alias: Alias, starts: Array, steps: int, bits: Bits) -> tuple[Array, Array]:
    seed, steps, starts = np.uint64(bits(64)), min(steps, ENDLESS), starts.astype(np.int64, copy=False)
    lengths = _measure(alias, starts, steps, seed) if alias.may_end else np.full(len(starts), steps + 1)
    offsets = offsets_of(lengths)
    nodes = np.empty(offsets[-1], dtype=np.int32)
    shared = alias.rows, alias.cells.ravel(), alias.decided_units, seed, starts, steps, len(nodes)
    together = partial(_walk_together.sized(_STEP_WORK * len(nodes)), *shared)
    jobs = [partial(together, *block, lengths, offsets, nodes) for block in _blocks(len(starts), len(nodes))]
    run_sized(jobs, "Simulating", len(nodes))
    if (nodes[offsets[:-1] + lengths - 1] == alias.undecided).any():
        return _resume(alias, nodes, offsets, lengths, steps, bits)
    return nodes, offsets


def _walk_in_pieces(alias: Alias, start: int, steps: int, bits: Bits) -> list[Array]:
    """One long walk. Alone, it would wait for memory at every step, on one core.

    So many pieces are walked at once, all from one hub, and each goes on until it is back there. By the strong
    Markov property they join into one true walk. If a piece does not come back, the walk goes on from its end.
    """
    pilot = _walk_each(alias, np.array([start]), min(_PILOT_STEPS, steps), bits)[0]
    # The heavier the hub, the sooner a piece is back. Scouts, which are no part of the walk, look for one.
    scouting = min(4 * alias.undecided, steps // _PIECES) // LANES + _PILOT_STEPS // LANES
    scouted = _walk_each(alias, np.full(LANES, pilot[-1]), scouting, bits)[0].reshape(LANES, -1)
    hub, length = np.bincount(scouted[:, scouting // 8 :].ravel()).argmax(), steps // _PIECES + 1
    bodies = [pilot, *_walk_each(alias, np.full(_PIECES, hub), length, bits)[0].reshape(_PIECES, -1)]
    homeward = alias.stopping_at(mask_of(hub, alias.undecided))
    tails, offsets = _walk_each(homeward, np.array([body[-1] for body in bodies]), 2 * length, bits)
    pieces, left = [pilot[:1]], steps
    for body, tail in zip(bodies, np.split(tails, offsets[1:-1])):
        for piece in (body[1:], tail[1:]):
            pieces.append(piece[:left])
            left -= len(pieces[-1])
        if tail[-1] != hub:
            return [*pieces, _walk_each(alias, tail[-1:], left, bits)[0][1:]]
    return pieces


def check_size(states: int) -> None:
    """Refuses paths that hold too many states."""
    if states > limits.SAMPLED_VALUES:
        raise LimitError(
            f"These paths would hold more than {limits.SAMPLED_VALUES:,} states, the limit for one call. "
            "Ask for fewer steps or fewer paths at a time."
        )


def _blocks(paths: int, steps_in_all: int) -> list[tuple[int, int]]:
    width = max(LANES, _BLOCK_STEPS * paths // max(steps_in_all, 1) // LANES * LANES)
    return [(first, min(first + width, paths)) for first in range(0, paths, width)]


def _measure(alias: Alias, starts: Array, steps: int, seed: Any) -> Array:
    """The walks' lengths, from a run that records nothing. Their streams then replay them."""
    lengths, nothing = np.zeros(len(starts), dtype=np.int64), np.empty(0, dtype=np.int32)
    shared = alias.rows, alias.cells.ravel(), alias.decided_units, seed, starts, steps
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


def _resume(alias: Alias, nodes: Array, offsets: Array, lengths: Array, steps: int, bits: Bits) -> tuple[Array, Array]:
    """Settles the walks that stopped at an undecided draw, and takes them on from there."""
    pieces, lengths, copied = [], lengths.copy(), 0
    for path in np.flatnonzero(nodes[offsets[:-1] + lengths - 1] == alias.undecided):
        last = offsets[path] + lengths[path] - 1
        pieces.append(nodes[copied:last])
        start = np.array([alias.settle(nodes[last - 1], bits)], dtype=np.int64)
        pieces.append(_walk_each(alias, start, steps + 1 - int(lengths[path]), bits)[0])
        lengths[path] += len(pieces[-1]) - 1
        copied = offsets[path + 1]
    pieces.append(nodes[copied:])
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
    paths, places, ends = np.zeros(LANES, np.int64), np.zeros(LANES, np.int64), np.zeros(LANES, np.int64)
    nodes, streams = np.zeros(LANES, np.uint64), np.zeros(LANES, np.uint64)
    scratch, flat_rows = np.zeros(2 * LANES, np.uint64), rows.ravel()
    waiting, busy, spent = first_path, 0, 0
    while spent <= budget:
        if busy == LANES:  # no path ended in the last round, so more such rounds are likely
            rounds, most = 0, _CALM_ROUNDS
            for lane in range(LANES):
                most = min(most, ends[lane] - places[lane])
            while rounds < most:
                for lane in range(LANES if recording else 0):
                    out[np.uint64(places[lane] + rounds)] = nodes[lane]
                if not draw_in_lanes(flat_rows, cells, decided_units, nodes, streams, scratch):
                    break
                rounds += 1
            places += rounds
            spent += rounds * LANES
        while busy < LANES and waiting < last_path:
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
