"""Numbering distinct values and distinct rows by sorting 64-bit keys."""

from collections.abc import Iterable

import numpy as np

from amble.kernels.arrays import Array, renumbering

_MERGED_RUNS = 100  # a stable sort merges so few ascending runs in about one pass


def run_starts(ordered: Array) -> Array:
    """True where a value differs from the one before."""
    starts = np.ones(len(ordered), dtype=bool)
    np.not_equal(ordered[1:], ordered[:-1], out=starts[1:])
    return starts


def sorting(keys: Array) -> tuple[Array, Array]:
    """The order that sorts non-negative int64 keys, and the sorted keys."""
    position_bits = len(keys).bit_length()
    if (excess := int(keys.max(initial=0)).bit_length() + position_bits - 63) <= 0:
        return _packed_sorting(keys, position_bits)
    if np.count_nonzero(keys[1:] < keys[:-1]) < _MERGED_RUNS:
        order = np.argsort(keys, kind="stable")
    else:  # by the low bits, and then by the others
        order = _packed_sorting(keys & ((1 << excess) - 1), position_bits)[0]
        order = order[_packed_sorting(keys[order] >> excess, position_bits)[0]]
    return order, keys[order]


def _packed_sorting(keys: Array, position_bits: int) -> tuple[Array, Array]:
    """Sorting keys that carry their positions is stable, and several times faster than argsort."""
    packed = keys << position_bits
    packed |= np.arange(len(keys))
    packed.sort()
    order = packed & ((1 << position_bits) - 1)
    packed >>= position_bits
    return order, packed


def ranks(keys: Array) -> tuple[Array, Array]:
    """Each key's rank among the distinct keys, and for each rank a position that holds it."""
    order, ordered = sorting(keys)
    starts = run_starts(ordered)
    del ordered
    rank = np.empty(len(keys), dtype=np.int32)
    rank[order] = renumbering(starts)
    return rank, order[starts]


def row_keys(columns: Iterable[Array], base: int) -> Array:
    """One int64 for each row of digits below `base`. Keys compare as their rows do."""
    remaining = iter(columns)
    keys, bound = next(remaining).astype(np.int64), base
    for column in remaining:
        if bound * base >= 2**63:
            rank, examples = ranks(keys)
            keys, bound = rank.astype(np.int64), len(examples)
        keys *= base
        keys += column
        bound *= base
    return keys
