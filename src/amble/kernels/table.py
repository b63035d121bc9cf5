"""The sparse table that every chain ends in: weighted edges between numbered nodes, row by row."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from amble.base.rationals import as_fraction, over_common_denominator
from amble.kernels.arrays import Array, offsets_of, renumbering, run_sums, whole_array
from amble.kernels.ranks import ranks


@dataclass(frozen=True, eq=False)
class Table:
    """Row i holds the edges offsets[i] to offsets[i + 1]. An edge's chance is its weight over its row's total.

    Weights are positive: int64, Python ints where a sum might overflow, or floats. A row names no target twice.
    """

    offsets: Array
    targets: Array
    weights: Array

    @classmethod
    def from_edges(cls, size: int, sources: Array, targets: Array, weights: Array) -> "Table":
        """From edges in any order. The weights of repeated edges add."""
        edge, examples = ranks(sources.astype(np.int64) * size + targets)
        totals = np.zeros(len(examples), dtype=weights.dtype)
        np.add.at(totals, edge, weights)
        return cls.from_sorted_edges(size, sources[examples], targets[examples], totals)

    @classmethod
    def from_sorted_edges(cls, size: int, sources: Array, targets: Array, weights: Array) -> "Table":
        """From distinct edges in the order of their sources."""
        return cls(offsets_of(np.bincount(sources, minlength=size)), targets.astype(np.int32, copy=False), weights)

    @classmethod
    def of_one_row(cls, weights: Array) -> "Table":
        """A single row, whose targets are the positions of the weights."""
        return cls(np.array([0, len(weights)]), np.arange(len(weights), dtype=np.int32), weights)

    @property
    def size(self) -> int:
        return len(self.offsets) - 1

    @property
    def is_float(self) -> bool:
        return bool(self.weights.dtype.kind == "f")

    @property
    def is_full(self) -> bool:
        """Whether every node leads to every node."""
        return 0 < len(self.targets) == self.size**2

    @cached_property
    def degrees(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def sources(self) -> Array:
        return np.repeat(np.arange(self.size, dtype=np.int32), self.degrees)

    @cached_property
    def totals(self) -> Array:
        return run_sums(self.weights, self.offsets)

    @cached_property
    def chances(self) -> Array:
        """Each edge's probability as a float, which is 0 where it underflows."""
        return self.new_chances()

    def new_chances(self) -> Array:
        """The same, in an array that the caller may change."""
        if self.is_full:
            return np.asarray(
                self.weights.reshape(self.size, self.size) / self.totals[:, None], dtype=np.float64
            ).ravel()
        return np.asarray(self.weights / np.repeat(self.totals, self.degrees), dtype=np.float64)

    @cached_property
    def loops(self) -> Array:
        """The edges from a node to itself."""
        diagonal = np.arange(self.size) * (self.size + 1)
        if self.is_full and (self.targets[diagonal] == np.arange(self.size)).all():
            return diagonal
        return np.flatnonzero(self.sources == self.targets)

    @cached_property
    def whole(self) -> "Table":
        """The same table with whole weights."""
        if not self.is_float:
            return self
        distinct, which = np.unique(self.weights, return_inverse=True)
        fractions = [as_fraction(weight) for weight in distinct.tolist()]
        weights: list[int] = []
        for first, last in zip(self.offsets[:-1].tolist(), self.offsets[1:].tolist()):
            weights += over_common_denominator(fractions[i] for i in which[first:last].tolist())[0]
        return Table(self.offsets, self.targets, whole_array(weights))

    def is_identical(self, other: "Table") -> bool:
        """Whether both list the same edges in the same order, with the same weights."""
        pairs = (self.offsets, other.offsets), (self.targets, other.targets), (self.weights, other.weights)
        return self is other or (self.is_float == other.is_float and all(np.array_equal(*pair) for pair in pairs))

    def row(self, node: int) -> tuple[list[int], list[int]]:
        """The targets of one node, and their whole weights in lowest terms."""
        edges = slice(self.offsets[node], self.offsets[node + 1])
        weights = self.weights[edges].tolist()
        if self.is_float:
            weights = over_common_denominator(map(as_fraction, weights))[0]
        divisor = math.gcd(*weights)
        return self.targets[edges].tolist(), [weight // divisor for weight in weights]

    def sparse(self, values: Array) -> Any:
        """A SciPy CSR array with one value for each edge. It shares this table's memory."""
        from scipy.sparse import csr_array

        return csr_array((values, self.targets, self.offsets.astype(np.int32)), shape=(self.size, self.size))

    def operator(self, values: Array) -> Any:
        """The same, but a plain array if the table is full and in order, since that multiplies far faster."""
        if self.is_full and (self.targets.reshape(self.size, -1) == np.arange(self.size, dtype=np.int32)).all():
            return values.reshape(self.size, self.size)
        return self.sparse(values)

    def with_edges(self, kept: Array) -> "Table":
        """The same nodes, with only the edges of a mask."""
        return Table(offsets_of(kept)[self.offsets], self.targets[kept], self.weights[kept])

    def without_rows(self, emptied: Array) -> "Table":
        """The same nodes, with those of a mask turned into dead ends."""
        return self.with_edges(~emptied[self.sources])

    def within(self, kept: Array) -> "Table":
        """The nodes of a mask, renumbered, and the edges among them."""
        if kept.all():
            return self
        inner = self.with_edges(kept[self.sources] & kept[self.targets])
        return Table(offsets_of(inner.degrees[kept]), renumbering(kept)[inner.targets], inner.weights)
