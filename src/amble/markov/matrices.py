"""Matrices as users hold them, turned into labels and a table. Row is from, column is to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.base.rationals import as_weight, over_common_denominator
from amble.kernels.arrays import Array, mask_of, object_array, offsets_of, whole_array
from amble.kernels.table import Table
from amble.markov.space import Labels, as_sequence

ROW_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Matrix:
    """An entry is its weight in `table` over `scale`. `has_row` is False for a state named only as a column."""

    labels: Labels
    table: Table
    scale: int
    has_row: Array

    def require_stochastic(self) -> None:
        """Refuses a row that does not sum to 1."""
        sums = self._as_floats(self.table.totals)
        wrong = self.has_row & ~(np.abs(sums - 1) <= ROW_TOLERANCE)
        if not wrong.any():
            return
        columns = np.bincount(self.table.targets, self._as_floats(self.table.weights), len(sums))
        row = int(wrong.argmax())
        if (np.abs(columns - 1) <= ROW_TOLERANCE).all():
            remedy = "The columns do, so the matrix looks transposed: row is from, column is to."
        else:
            remedy = "Correct it, or use Chain.from_counts, which divides each row by its total."
        raise AmbleError(f"The row of {show(self.labels.values[row])} sums to {sums[row]:.12g}, not 1. {remedy}")

    def _as_floats(self, weights: Array) -> Array:
        if weights.dtype == object or self.scale >= 2**63:
            weights = np.minimum(weights.astype(object), self.scale * 10**300)
        return np.asarray(weights / self.scale, dtype=np.float64)


def read_matrix(matrix: Any, states: Iterable[Any] | None) -> Matrix:
    """From nested lists, a NumPy array, a SciPy sparse matrix, a dict of dicts or a DataFrame."""
    named = (
        None if states is None else _distinct(states if isinstance(states, range) else as_sequence(states, "states"))
    )
    if hasattr(matrix, "iloc"):
        return _from_frame(matrix, named)
    if isinstance(matrix, Mapping):
        return _from_rows(matrix, named)
    offsets, targets, values = _sparse_entries(matrix) if hasattr(matrix, "tocsr") else _dense_entries(matrix)
    size = len(offsets) - 1
    if named is not None and len(named) != size:
        raise AmbleError(f"The matrix has {size:,} rows, but there are {len(named):,} states.")
    return _checked(named or Labels(range(size)), Table(offsets, targets, values), np.ones(size, dtype=bool))


def from_entries(labels: Labels, rows: Array, columns: Array, values: Array, has_row: Array) -> Matrix:
    """From entries in any order. Repeated ones add."""
    order = np.argsort(rows, kind="stable")
    listed = _checked(labels, Table.from_sorted_edges(len(labels), rows[order], columns[order], values[order]), has_row)
    table = Table.from_edges(len(labels), listed.table.sources, listed.table.targets, listed.table.weights)
    return Matrix(labels, table, listed.scale, has_row)


def _distinct(states: Sequence[Any], what: str = "state") -> Labels:
    labels = Labels(states)
    if not isinstance(states, range) and len(labels.codes) < len(states):
        repeated = next(state for i, state in enumerate(states) if labels.codes[state] != i)
        raise AmbleError(f"The {what} {show(repeated)} is listed twice. Give each once.")
    return labels


def _require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise AmbleError(f"The matrix must be square, with a row and a column for each state, not of shape {shape}.")


def _sparse_entries(matrix: Any) -> tuple[Array, Array, Array]:
    _require_square(matrix.shape)
    rows = matrix.tocsr(copy=True)
    rows.sum_duplicates()
    return rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data


def _dense_entries(matrix: Any) -> tuple[Array, Array, Array]:
    if not hasattr(matrix, "__array__"):
        if isinstance(matrix, str | bytes) or not isinstance(matrix, Iterable):
            raise TypeError(f"Expected a matrix, not {show(matrix)}. For a file, use amble.read_chain.")
        rows = [as_sequence(row, "each row") for row in matrix]
        for number, row in enumerate(rows):
            if len(row) != len(rows):
                raise AmbleError(
                    f"The matrix must be square: it has {len(rows)} rows, but row {number} has length {len(row)}."
                )
        matrix = _values([value for row in rows for value in row]).reshape(len(rows), len(rows))
    dense = np.asarray(matrix)
    _require_square(dense.shape)
    filled = dense != 0
    columns = np.broadcast_to(np.arange(len(dense), dtype=np.int32), dense.shape)
    if filled.all():
        return np.arange(len(dense) + 1) * len(dense), columns.flatten(), dense.flatten()
    return offsets_of(np.count_nonzero(filled, axis=1)), columns[filled], dense[filled]


def _values(values: list[Any]) -> Array:
    """Floats stay floats, unless exact numbers stand among them."""
    kinds = set(map(type, values))
    floats = bool(kinds & {float, np.float64}) and kinds <= {float, np.float64, int}
    if floats and (int not in kinds or all(abs(value) <= 2**53 for value in values if type(value) is int)):
        return np.array(values, dtype=np.float64)
    return object_array(values)


def _labels(rows: list[Any], columns: Iterable[Any], named: Labels | None) -> Labels:
    found = list(dict.fromkeys([*rows, *columns]))
    if named is not None and (extra := [state for state in found if named.find(state) is None]):
        raise AmbleError(f"The matrix names {listing(extra)}, which states does not. It is aligned by label.")
    return named or Labels(found)


def _from_rows(rows: Mapping[Any, Any], named: Labels | None) -> Matrix:
    for state, row in rows.items():
        if not hasattr(row, "items"):
            raise TypeError(f"The row of {show(state)} must map next states to numbers, but is {show(row)}.")
    entries = [(state, following, value) for state, row in rows.items() for following, value in row.items()]
    labels = _labels(list(rows), (following for _, following, _ in entries), named)
    sources, targets = (np.array([labels.codes[entry[i]] for entry in entries], dtype=np.int32) for i in (0, 1))
    has_row = mask_of([labels.codes[state] for state, row in rows.items() if len(row)], len(labels))
    return from_entries(labels, sources, targets, _values([value for _, _, value in entries]), has_row)


def _from_frame(frame: Any, named: Labels | None) -> Matrix:
    rows, columns = _distinct(frame.index.tolist(), "row"), _distinct(frame.columns.tolist(), "column")
    if not rows.codes.keys() & columns.codes.keys() and (
        len(rows) == len(columns) or list(rows) == list(range(len(rows)))
    ):
        raise AmbleError(
            f"The frame's index ({listing(rows, 3)}) and columns ({listing(columns, 3)}) share no label. "
            "It is aligned by label: set the index to the states, in the same type as the columns."
        )
    labels, dense = _labels(list(rows), columns, named), frame.to_numpy()
    row_codes, column_codes = (np.array([labels.codes[state] for state in side]) for side in (rows, columns))
    i, j = np.nonzero(frame.isna().to_numpy() | (frame != 0).fillna(True).to_numpy(dtype=bool))
    return from_entries(labels, row_codes[i], column_codes[j], dense[i, j], mask_of(row_codes, len(labels)))


def _checked(labels: Labels, raw: Table, has_row: Array) -> Matrix:
    """Validates the entries, and leaves out the zeros."""
    if not len(labels):
        raise AmbleError("The matrix is empty: a chain needs at least one state.")
    values, scale = raw.weights, 1

    def weight(edge: int) -> Fraction:
        try:
            return as_weight(values[edge].item() if values.dtype.kind in "iU" else values[edge], "An entry")
        except (TypeError, AmbleError) as error:
            source, target = (show(labels.values[node[edge]]) for node in (raw.sources, raw.targets))
            raise AmbleError(f"{error} See row {source}, column {target}.") from None

    if values.dtype.kind in "fiub":
        least = values.min(initial=1)
        if not (least >= 0 and values.max(initial=0) < np.inf):
            weight(int(np.argmin((values >= 0) & (values < np.inf))))
        if values.dtype.kind != "f":
            weights = whole_array(values.tolist() if values.dtype == np.uint64 else values)
        elif values.itemsize < 8:  # read by their own spelling: float32(0.1) means 0.1
            weights = values.astype(str).astype(np.float64)
        else:
            weights = values.astype(np.float64, copy=False)
    else:
        whole, scale = over_common_denominator(map(weight, range(len(values))))
        weights, least = whole_array(whole), min(whole, default=1)
    table = Table(raw.offsets, raw.targets, weights)
    if not least:
        table = table.with_edges(weights != 0)
    with np.errstate(over="ignore"):
        overflows = table.is_float and table.totals.max() == np.inf
    if overflows:
        raise AmbleError("A row's total is too large for a float. Scale the weights down, or give them as ints.")
    return Matrix(labels, table, scale, has_row)
