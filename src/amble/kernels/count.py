"""Counting the n-grams of many sequences.

A gram is a row of order + 1 digits: a history and what followed. Digit 0 marks the outside of a sequence, and
code c is digit c + 1. So openings (0, ..., 0, x) and stops (..., x, 0) are grams like any other.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from amble.kernels.arrays import Array, joined, run_sums, with_gaps
from amble.kernels.ranks import row_keys, run_starts, sorting

_BATCH = 1 << 23
_CHUNK = 1 << 16
_DENSE_CELLS = 1 << 22


def count_grams(
    codes: Array, offsets: Array, symbols: int, order: int, weights: Array | None
) -> Iterator[tuple[Array, Array]]:
    """Batches of distinct grams in ascending order, with their counts. `weights` are by sequence."""
    fits_floats = weights is None or (weights.dtype != object and int(weights.max()) * len(codes) < 2**53)
    if order == 1 and fits_floats and symbols**2 <= min(_DENSE_CELLS, len(codes)):
        yield _count_pairs(codes, offsets, symbols, weights)
        return
    cuts = np.searchsorted(offsets, np.arange(0, offsets[-1], _BATCH))
    for first, last in pairwise(np.unique(np.append(cuts, len(offsets) - 1))):
        ends = offsets[first : last + 1]
        batch_weights = None if weights is None else weights[first:last]
        yield _count_sorted(codes[ends[0] : ends[-1]], ends - ends[0], symbols + 1, order, batch_weights)


def merge_grams(parts: list[tuple[Array, Array]], base: int) -> tuple[Array, Array]:
    """Distinct grams in ascending order, with the counts of equal ones added."""
    grams = parts[0][0] if len(parts) == 1 else np.concatenate([grams for grams, _ in parts])
    keys, counts = row_keys(grams.T, base), joined([counts for _, counts in parts])
    if (keys[1:] > keys[:-1]).all():
        return grams, counts
    examples, counts = _totals(keys, counts)
    return grams.take(examples, axis=0), counts


def _totals(keys: Array, weights: Array | None) -> tuple[Array, Array]:
    """For each distinct key in ascending order: a position that holds it, and its total weight."""
    order, ordered = sorting(keys)
    runs = np.append(np.flatnonzero(run_starts(ordered)), len(keys))
    return order[runs[:-1]], np.diff(runs) if weights is None else run_sums(weights[order], runs)


def _count_sorted(codes: Array, offsets: Array, base: int, order: int, weights: Array | None) -> tuple[Array, Array]:
    digits = with_gaps(np.add(codes, 1, dtype=np.int32, casting="unsafe"), offsets, order)
    windows, bits = np.lib.stride_tricks.sliding_window_view(digits, order + 1), (base - 1).bit_length()
    real = (windows[:, -1] | windows[:, -2]) != 0  # not further into the gap between two sequences
    if weights is None and bits * (order + 1) < 63:
        keys = row_keys(windows.T, 1 << bits)
        del digits, windows
        keys *= real
        keys.sort()
        keys = keys[len(keys) - np.count_nonzero(real) :]
        runs = np.flatnonzero(np.append(run_starts(keys), True))
        keys = keys[runs[:-1]]
        return _unpacked(keys, bits, order + 1), np.diff(runs)
    by_window = None if weights is None else joined([np.repeat(weights, np.diff(offsets) + order)])
    examples, counts = _totals(row_keys(windows.T, base), by_window)
    kept = real[examples] & (counts != 0)
    return windows[examples[kept]], counts[kept]


def _unpacked(keys: Array, bits: int, width: int) -> Array:
    grams = np.empty((len(keys), width), dtype=np.int32)
    for column in range(width):
        np.right_shift(keys, bits * (width - 1 - column), out=grams[:, column], casting="unsafe")
    grams &= (1 << bits) - 1
    return grams


def _count_pairs(codes: Array, offsets: Array, symbols: int, weights: Array | None) -> tuple[Array, Array]:
    """Order 1 with few symbols: a dense tally, in chunks that stay in the cache."""
    cells, chunk, lengths = symbols**2, max(_CHUNK, 4 * symbols**2), np.diff(offsets)
    by_code = None if weights is None else np.repeat(weights.astype(np.float64), lengths)[:-1]
    tally: Array = np.zeros(cells, dtype=np.int64 if weights is None else np.float64)
    for first in range(0, len(codes) - 1, chunk):
        part = codes[first : first + chunk + 1]
        keys = np.multiply(part[:-1], symbols, dtype=np.int64)
        keys += part[1:]
        tally += np.bincount(keys, None if by_code is None else by_code[first : first + chunk], cells)
    bounds, times = offsets[run_starts(offsets)], None if weights is None else weights[lengths > 0]
    firsts, lasts = codes[bounds[:-1]].astype(np.int64), codes[bounds[1:] - 1].astype(np.int64)
    tally -= np.bincount(lasts[:-1] * symbols + firsts[1:], None if times is None else times[:-1], cells)
    counts = np.zeros((symbols + 1, symbols + 1), dtype=np.int64)
    counts[1:, 1:] = tally.reshape(symbols, symbols)
    counts[0, 1:], counts[1:, 0] = np.bincount(firsts, times, symbols), np.bincount(lasts, times, symbols)
    return np.argwhere(counts).astype(np.int32), counts[counts != 0]
