"""From counted grams to the nodes and table of a chain, and back."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, LimitError
from amble.base.rationals import as_fraction, over_common_denominator
from amble.kernels.arrays import Array, joined, mask_of, offsets_of, renumbering, scaled, whole_array
from amble.kernels.count import merge_grams
from amble.kernels.ranks import ranks, row_keys
from amble.kernels.table import Table
from amble.markov.chain import Chain
from amble.markov.counts import Counts
from amble.markov.space import Labels, Space
from amble.markov.start import Start


def tabulate(symbols: Labels, grams: Array, counts: Array, scale: int) -> Counts:
    """Numbers the histories of distinct, ascending grams."""
    order = grams.shape[1] - 1
    opens, stops = grams[:, -2] == 0, grams[:, -1] == 0
    if order == 1:
        space, sources, targets = Space(symbols), grams[:, 0] - 1, grams[:, 1] - 1
    else:
        space, sources, targets = _number_histories(symbols, grams, opens, stops)
    moves, first_nodes, last_nodes = ~(opens | stops), targets[opens], sources[stops]
    sources, targets = sources[moves], targets[moves]
    offsets = offsets_of(np.bincount(sources, minlength=space.size))
    del sources  # on a large text, memory peaks here
    opened, stopped = np.zeros((2, space.size), dtype=counts.dtype)
    opened[first_nodes], stopped[last_nodes] = counts[opens], counts[stops]
    return Counts(space, Table(offsets, targets, counts[moves]), opened, stopped, scale)


def _number_histories(symbols: Labels, grams: Array, opens: Array, stops: Array) -> tuple[Space, Array, Array]:
    """The nodes, and the one that each gram leaves and enters. Those of openings and stops are partly void."""
    changes = np.ones(len(grams), dtype=bool)
    changes[1:] = np.logical_or.reduce([column[1:] != column[:-1] for column in grams.T[:-1]])
    changes &= ~opens
    base, entering = len(symbols) + 1, np.flatnonzero(~stops).astype(np.int32)
    entered, examples = ranks(row_keys((column[entering] for column in grams.T[1:]), base))
    histories, arrivals = grams[:, :-1].compress(changes, axis=0), entering[examples]
    del examples
    sources = renumbering(changes)
    # Whole sequences leave each history that they enter; single moves may not.
    if not all(np.array_equal(left, column[arrivals]) for left, column in zip(histories.T, grams.T[1:])):
        both = np.concatenate([histories, grams[arrivals, 1:]])
        node, examples = ranks(row_keys(both.T, base))
        histories, sources, entered = both[examples], node[sources], node[len(histories) :][entered]
    histories -= 1
    targets = np.zeros(len(grams), dtype=np.int32)
    targets[entering] = entered
    return Space(symbols, histories), sources, targets


def grams_of(counts: Counts) -> tuple[Array, Array, int]:
    """The grams of a table of counts, their whole counts, and the scale of those."""
    table, digits, scale = counts.table, counts.space.histories + np.int32(1), counts.scale
    weights = table.weights
    if table.is_float:
        whole, scale = over_common_denominator(map(as_fraction, weights.tolist()))
        weights = whole_array(whole)
    grams, amounts = [np.column_stack([digits[table.sources], digits[table.targets, -1]])], [weights]
    for by_node, padding in ((counts.opened, (1, 0)), (counts.stopped, (0, 1))):
        if by_node is not None:
            grams.append(np.pad(digits[by_node != 0], ((0, 0), padding)))
            amounts.append(by_node[by_node != 0])
    return np.concatenate(grams), joined(amounts), scale


def assemble(states: list[Any], grams: Array, counts: Array, scale: int, end: Any, smoothing: Fraction) -> Chain[Any]:
    """The chain of distinct, ascending grams."""
    if end is not None:
        states, grams, counts = _send_stops_to(end, states, grams, counts)
    if not smoothing:
        raw = tabulate(Labels(states), grams, counts, scale)
        table = raw.table
    else:
        padded = tabulate(Labels(states), *_with_every_cell(grams, counts, len(states)), scale)
        cells, pseudocount = padded.table, smoothing * scale
        raw = replace(padded, table=cells.with_edges(cells.weights != 0))
        added = scaled(np.ones(len(cells.weights), dtype=np.int64), pseudocount.numerator)
        table = replace(cells, weights=whole_array(scaled(cells.weights, pseudocount.denominator) + added))
    assert raw.opened is not None
    return Chain(raw.space, table, Start.by_node(raw.opened), raw)


def _send_stops_to(end: Any, states: list[Any], grams: Array, counts: Array) -> tuple[list[Any], Array, Array]:
    """Turns each stop at a state that is left elsewhere into a move to `end`, and a stop there."""
    stops = grams[:, -1] == 0
    is_left = mask_of(grams[~stops, -2], len(states) + 2)
    digit = states.index(end) + 1 if end in states else len(states) + 1
    if is_left[digit]:
        raise AmbleError(f"end={show(end)} is a state that sequences go on from. Choose a new name.")
    early = stops & is_left[grams[:, -2]]
    if not early.any():
        return states, grams, counts
    moves = grams[early]
    moves[:, -1] = digit
    parts = [
        (grams[~early], counts[~early]),
        (moves, counts[early]),
        (np.pad(moves[:, 1:], ((0, 0), (0, 1))), counts[early]),
    ]
    return states if end in states else [*states, end], *merge_grams(parts, len(states) + 2)


def _with_every_cell(grams: Array, counts: Array, symbols: int) -> tuple[Array, Array]:
    """Adds a count of 0 for each state after each history that was ever left."""
    left = grams[(grams[:, -2] != 0) & (grams[:, -1] != 0), :-1]
    histories = left[ranks(row_keys(left.T, symbols + 1))[1]]
    if len(histories) * symbols > limits.SMOOTHED_CELLS:
        raise LimitError(
            f"Smoothing would fill {len(histories):,} rows of {symbols:,} cells, past the limit of "
            f"{limits.SMOOTHED_CELLS:,}. Leave it out, or use a lower order or fewer states."
        )
    following = np.tile(np.arange(1, symbols + 1, dtype=np.int32), len(histories))
    cells = np.column_stack([np.repeat(histories, symbols, axis=0), following])
    return merge_grams([(grams, counts), (cells, np.zeros(len(cells), dtype=np.int64))], symbols + 1)
