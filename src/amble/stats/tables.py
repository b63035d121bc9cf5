"""Observations as a sparse contingency table: one row for each distinct run of states, with its count."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from amble.base.errors import AmbleError
from amble.kernels.arrays import Array
from amble.kernels.ranks import ranks, row_keys
from amble.learn.builder import MarkovBuilder
from amble.markov.space import Labels

Sequences: TypeAlias = Iterable[Iterable[Any]]


def runs(sequences: Sequences, length: int, known: Iterable[Any] = ()) -> tuple[Labels, Array, Array]:
    """The states, the `known` ones first; the codes of each distinct run of a length; and how often it occurs."""
    builder: MarkovBuilder[Any] = MarkovBuilder(length - 1)
    builder.declare(known)
    builder.add_sequences(sequences)
    labels, grams, counts, scale = builder.grams()
    inside = (grams != 0).all(axis=1)
    if not inside.any():
        raise AmbleError(f"This needs runs of {length} states, and no path is that long.")
    return labels, grams[inside] - 1, np.asarray(counts[inside] / scale, dtype=np.float64)


def grouping(columns: Array) -> Array:
    """A number for each row, the same for equal rows."""
    return ranks(row_keys([np.zeros(len(columns), dtype=np.int32), *columns.T], int(columns.max(initial=0)) + 1))[0]


def group_totals(columns: Array, counts: Array) -> Array:
    """For each row, the total count of the rows that equal it in these columns."""
    groups = grouping(columns)
    return np.asarray(np.bincount(groups, counts)[groups])
