"""Small array operations that the kernels and the analyses share."""

from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

_SAFE_SUM = 2.0**62


def object_array(values: Collection[Any]) -> Array:
    """One element for each value, also where the values are tuples."""
    return np.fromiter(values, dtype=object, count=len(values))


def whole_array(values: Collection[int] | Array) -> Array:
    """Non-negative whole numbers as int64 where even their sum fits, otherwise as Python ints."""
    try:
        array = np.asarray(values, dtype=np.int64)
    except OverflowError:
        return object_array(values)
    return array if array.sum(dtype=np.float64) < _SAFE_SUM else array.astype(object)


def scaled(weights: Array, factor: int) -> Array:
    """Whole weights times a whole number, without overflow."""
    if factor == 1:
        return weights
    if weights.dtype != object and factor < _SAFE_SUM / (int(weights.sum()) + 1):
        return weights * factor
    return whole_array(weights.astype(object) * factor)


def joined(parts: list[Array]) -> Array:
    """Arrays of whole weights end to end, without overflow in later sums."""
    return whole_array(parts[0] if len(parts) == 1 else np.concatenate(parts))


def offsets_of(lengths: Array) -> Array:
    """Where each of consecutive runs begins, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def spans(starts: Array, lengths: Array) -> Array:
    """The ranges from each start, of each length, end to end."""
    offsets = offsets_of(lengths)
    return np.asarray(np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths))


def with_gaps(values: Array, places: Array, width: int = 1) -> Array:
    """The values with so many zeros put in before each of the ascending places. Leaner than `np.insert`."""
    firsts, kept = places + width * np.arange(len(places)), np.ones(len(values) + width * len(places), dtype=bool)
    for offset in range(width):
        kept[offset:][firsts] = False
    spaced = np.zeros(len(kept), dtype=values.dtype)
    spaced[kept] = values
    return spaced


def run_sums(values: Array, offsets: Array) -> Array:
    """The sum of each run of `values`; 0 for an empty run."""
    sums = np.zeros(len(offsets) - 1, dtype=values.dtype)
    filled = offsets[1:] > offsets[:-1]
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled])
    return sums


def sum_by(groups: Array, values: Array, size: int) -> Array:
    """The sum of the values in each of `size` groups, in the values' own type."""
    sums = np.zeros((size, *values.shape[1:]), dtype=values.dtype)
    np.add.at(sums, groups, values)
    return sums


def mask_of(indices: Any, size: int) -> Array:
    """True at the given positions."""
    mask = np.zeros(size, dtype=bool)
    mask[indices] = True
    return mask


def renumbering(kept: Array) -> Array:
    """For a mask, the position of each kept element among the kept ones."""
    positions = np.cumsum(kept, dtype=np.int32)
    positions -= 1
    return positions
