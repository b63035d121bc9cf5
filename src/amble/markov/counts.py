"""The raw counts behind a chain."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.kernels.arrays import Array, object_array, sum_by
from amble.kernels.table import Table
from amble.markov.space import Space
from amble.markov.statemap import StateMap


class _Row(dict[Any, Any]):
    def __missing__(self, state: Any) -> int:
        return 0


@dataclass(frozen=True, eq=False, repr=False)
class Counts(Mapping[Any, dict[Any, Any]]):
    """`counts[a][b]` is how often b followed a, which at order n is a history. A pair never seen counts 0.

    The arrays hold each count times `scale`, so that fractional weights stay whole numbers.
    """

    space: Space
    table: Table
    opened: Array | None = None  # by node; None where only a table of counts was given
    stopped: Array | None = None
    scale: int = 1

    @property
    def openings(self) -> dict[Any, Any]:
        """How many sequences began with each state."""
        return self._by_symbol(self.opened)

    @property
    def stops(self) -> dict[Any, Any]:
        """How many sequences stopped at each state."""
        return self._by_symbol(self.stopped)

    @property
    def total(self) -> Any:
        """The number of transitions."""
        return self.unscaled(self.table.weights.sum(keepdims=True)).item()

    def unscaled(self, values: Array) -> Array:
        """Counts in their own units: ints, or Fractions where weights made them so."""
        if self.scale == 1:
            return values
        return object_array([Fraction(value, self.scale) for value in values.ravel().tolist()]).reshape(values.shape)

    def to_numpy(self) -> Array:
        """A dense array with a row for each key and a column for each single state."""
        shape = self.space.size, len(self.space.symbols)
        if shape[0] * shape[1] > limits.DENSE_CELLS:
            raise LimitError(f"A dense table of {shape[0]:,} by {shape[1]:,} counts is too large. Read it by row.")
        dense = np.zeros(shape, dtype=self.table.weights.dtype)
        dense[self.table.sources, self.space.last[self.table.targets]] = self.table.weights
        return self.unscaled(dense)

    def to_pandas(self) -> Any:
        """The same as a DataFrame."""
        return StateMap(self.space.nodes, self.to_numpy(), self.space.symbols).to_pandas()

    def within(self, nodes: Array, space: Space) -> "Counts":
        """The counts among the nodes of a mask."""
        opened, stopped = (None if values is None else values[nodes] for values in (self.opened, self.stopped))
        return Counts(space, self.table.within(nodes), opened, stopped, self.scale)

    def __getitem__(self, state: Any) -> dict[Any, Any]:
        node = self.space.node(state)
        edges = slice(self.table.offsets[node], self.table.offsets[node + 1])
        following = self.space.symbols.at(self.space.last[self.table.targets[edges]])
        return _Row(zip(following, self.unscaled(self.table.weights[edges]).tolist()))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.space.nodes)

    def __len__(self) -> int:
        return int(self.space.size)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Counts) and (self.openings, self.stops) != (other.openings, other.stops):
            return False
        return Mapping.__eq__(self, other)

    def __repr__(self) -> str:
        return f"<Counts: {self.total} transitions of {len(self.table.targets):,} kinds>"

    def _by_symbol(self, values: Array | None) -> dict[Any, Any]:
        if values is None:
            return _Row()
        totals = sum_by(self.space.last, values, len(self.space.symbols))
        seen = np.flatnonzero(totals)
        return _Row(zip(self.space.symbols.at(seen), self.unscaled(totals[seen]).tolist()))
