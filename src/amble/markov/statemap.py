"""Answers by state, and by time and state."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

import numpy as np

from amble.base.display import cell, excerpt, html_table, show, text_table
from amble.kernels.arrays import Array, sum_by
from amble.markov.space import Labels

T = TypeVar("T")

_SHOWN = 12


class StateMap(Mapping[T, Any]):
    """A read-only mapping from states to numbers, in the chain's order, zeros included.

    Where an answer has a row for each state, the values are StateMaps themselves.
    """

    def __init__(self, labels: Labels, values: Array, columns: Labels | None = None) -> None:
        self._labels, self._values, self._columns = labels, values, columns

    def __getitem__(self, state: T) -> Any:
        code = self._labels.code(state)
        return self._values.item(code) if self._columns is None else StateMap(self._columns, self._values[code])

    def __iter__(self) -> Iterator[T]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __contains__(self, state: object) -> bool:
        return self._labels.find(state) is not None

    def get(self, state: T, default: Any = None) -> Any:
        return default if self._labels.find(state) is None else self[state]

    def to_numpy(self) -> Array:
        """The values as a new array: of floats, or of Fractions for an exact answer."""
        return self._values.copy()

    def to_pandas(self) -> Any:
        """A Series by state, or a DataFrame where each state has a row."""
        import pandas as pd

        if self._columns is None:
            return pd.Series(self.to_numpy(), index=_pandas_index(self._labels))
        return pd.DataFrame(self.to_numpy(), index=_pandas_index(self._labels), columns=_pandas_index(self._columns))

    def group(self, key: Callable[[T], Any]) -> "StateMap[Any]":
        """The values summed over the states that share a `key(state)`."""
        codes: dict[Any, int] = {}
        groups = np.array([codes.setdefault(key(state), len(codes)) for state in self], dtype=np.int64)
        return StateMap(Labels(list(codes), codes), sum_by(groups, self._values, len(codes)), self._columns)

    def __repr__(self) -> str:
        shown = [f"{show(state)}: {show(self[state])}" for state in self._labels.values[:_SHOWN]]
        if len(self) > _SHOWN:
            shown.append(f"... {len(self):,} states in all")
        return f"StateMap({{{', '.join(shown)}}})"

    def __str__(self) -> str:
        return text_table(*grid("state", self._labels, self._values, self._columns))

    def _repr_html_(self) -> str:
        return html_table(*grid("state", self._labels, self._values, self._columns), caption=f"{len(self):,} states")


class Forecast(Sequence[StateMap[T]]):
    """The distribution at each time from 0 on: `forecast[t]` is a StateMap."""

    def __init__(self, states: Labels, values: Array) -> None:
        self._by_time: StateMap[int] = StateMap(Labels(range(len(values))), values, states)

    @overload
    def __getitem__(self, time: int) -> StateMap[T]: ...
    @overload
    def __getitem__(self, time: slice) -> list[StateMap[T]]: ...
    def __getitem__(self, time: int | slice) -> Any:
        times = range(len(self))[time]
        return [self._by_time[t] for t in times] if isinstance(times, range) else self._by_time[times]

    def __len__(self) -> int:
        return len(self._by_time)

    def to_numpy(self) -> Array:
        """A row for each time, and a column for each state."""
        return self._by_time.to_numpy()

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each time."""
        return self._by_time.to_pandas().rename_axis("time")

    def _grid(self) -> tuple[list[str], list[list[str]]]:
        return grid("time", self._by_time._labels, self._by_time._values, self._by_time._columns)

    def __repr__(self) -> str:
        return text_table(*self._grid())

    def _repr_html_(self) -> str:
        return html_table(*self._grid(), caption=f"Times 0 to {len(self) - 1:,}")


def grid(corner: str, rows: Labels, values: Array, columns: Labels | None) -> tuple[list[str], list[list[str]]]:
    """The header and cells of a table, cut down to what fits on a screen."""
    if columns is None:
        return [corner, "value"], excerpt(len(rows), lambda i: [rows.values[i], values.item(i)])
    more = ["..."] * (len(columns) > _SHOWN)
    header = [corner, *map(cell, columns.values[:_SHOWN]), *more]
    return header, excerpt(len(rows), lambda i: [rows.values[i], *values[i, :_SHOWN].tolist(), *more])


def _pandas_index(labels: Labels) -> Any:
    import pandas as pd

    return pd.Index(labels.values, tupleize_cols=False)
