"""Labels, turned into integer codes once.

A *symbol* is a single state. A *node* is a row of the table: a symbol at order 1, a history at order n.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, LimitError, UnknownStateError, unknown_state, whole_number
from amble.kernels.arrays import Array, mask_of, renumbering
from amble.kernels.ranks import row_keys

Targets: TypeAlias = Iterable[Any] | Callable[[Any], object]


class Labels:
    """Distinct labels in order, each with its position as its code."""

    def __init__(self, values: Sequence[Any], codes: dict[Any, int] | None = None) -> None:
        self.values = values
        if codes is not None:
            self.codes = codes

    @cached_property
    def codes(self) -> dict[Any, int]:
        return dict(zip(self.values, range(len(self.values))))

    def find(self, label: Any) -> int | None:
        if isinstance(self.values, range) and type(label) is int:  # spares a million-entry dict
            return self.values.index(label) if label in self.values else None
        return self.codes.get(label)

    def code(self, label: Any, where: str = "") -> int:
        """The label's code, or an error that suggests the nearest label."""
        if (code := self.find(label)) is None:
            raise unknown_state(label, self.values, where)
        return code

    def mask(self, chosen: Targets, where: str) -> Array:
        """True for the labels in a collection, or for those that pass a predicate."""
        if callable(chosen):
            return np.fromiter(map(bool, map(chosen, self.values)), dtype=bool, count=len(self))
        bare = isinstance(chosen, str | bytes) or not isinstance(chosen, Iterable)
        if bare or (isinstance(chosen, tuple) and _is_hashable(chosen) and self.find(chosen) is not None):
            raise AmbleError(
                f"{where} must be a collection of states or a predicate, not one state. Write [{show(chosen)}]."
            )
        return mask_of([self.code(label, where) for label in chosen], len(self))

    def at(self, codes: Array) -> list[Any]:
        return list(map(self.values.__getitem__, codes.tolist()))

    def subset(self, kept: Array) -> "Labels":
        return self if kept.all() else Labels(self.at(np.flatnonzero(kept)))

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values)


class Space:
    """The nodes of a chain. At order n, `histories` has a row of symbols for each, padded in front with -1."""

    def __init__(self, symbols: Labels, histories: Array | None = None) -> None:
        self.symbols = symbols
        self.histories = np.arange(len(symbols), dtype=np.int32)[:, np.newaxis] if histories is None else histories
        self.size, self.order = self.histories.shape

    @cached_property
    def last(self) -> Array:
        """Each node's current symbol."""
        return np.ascontiguousarray(self.histories[:, -1])

    @cached_property
    def full(self) -> Array:
        """The mask of nodes that are not the shorter histories at the start of a path."""
        return np.asarray(self.histories[:, 0] >= 0)

    @cached_property
    def nodes(self) -> Labels:
        """Each node's label: its symbol at order 1, and a tuple of symbols at order n."""
        return self.symbols if self.order == 1 else Labels([self.history(row) for row in self.histories.tolist()])

    def history(self, codes: Iterable[int]) -> tuple[Any, ...]:
        return tuple(self.symbols.values[code] for code in codes if code >= 0)

    def label(self, node: Any) -> Any:
        return self.symbols.values[node] if self.order == 1 else self.history(self.histories[node].tolist())

    def node(self, label: Any, where: str = "") -> int:
        """The node of a state at order 1, or of a history at order n."""
        if self.order == 1:
            return self.symbols.code(label, where)
        codes = self.recent(label, where or "the history")
        if (node := self.find(codes)) is None:
            raise self.unseen(codes)
        return node

    def recent(self, history: Iterable[Any], where: str) -> list[int]:
        """The codes of as many of the latest states as the chain remembers."""
        return [self.symbols.code(state, where) for state in as_sequence(history, where)[-self.order :]]

    def find(self, codes: Sequence[int]) -> int | None:
        """The node with exactly this history, if there is one."""
        if self.order == 1:
            return codes[0] if codes else None
        wanted, ranking = [-1] * (self.order - len(codes)) + list(codes), self._ranking
        place = bisect_left(ranking, wanted, key=lambda node: self.histories[node].tolist())
        found = place < self.size and self.histories[ranking[place]].tolist() == wanted
        return int(ranking[place]) if found else None

    @cached_property
    def _ranking(self) -> Any:
        return np.argsort(row_keys(self.histories.T + 1, len(self.symbols) + 1), kind="stable")

    def ending_with(self, codes: Sequence[int]) -> Array:
        """The nodes whose history ends with these symbols."""
        nodes = np.flatnonzero(self.last == codes[-1])
        return np.asarray(nodes[(self.histories[nodes, -len(codes) :] == codes).all(axis=1)])

    def unseen(self, codes: Sequence[int]) -> UnknownStateError:
        return UnknownStateError(
            f"The history {show(self.history(codes))} does not occur in this chain of order {self.order}. "
            "Give another, or fit a lower order."
        )

    def within(self, nodes: Array, symbols: Array | None = None) -> "Space":
        """The nodes of a mask and, at order n, the symbols of a mask or all."""
        if self.order == 1:
            return Space(self.symbols.subset(nodes))
        histories = self.histories[nodes]
        if symbols is None:
            return Space(self.symbols, histories)
        return Space(self.symbols.subset(symbols), np.where(histories < 0, -1, renumbering(symbols)[histories]))


def as_sequence(states: Any, what: str) -> list[Any]:
    """A sequence of states as a list of plain Python values. A string or a lone state is refused."""
    if isinstance(states, str | bytes) or not isinstance(states, Iterable):
        raise AmbleError(f"{what[:1].upper()}{what[1:]} must be a sequence of states, such as [{show(states)}].")
    return list(states.tolist() if hasattr(states, "tolist") else states)


def checked_order(order: int) -> int:
    """The number of states that a process remembers."""
    if whole_number(order, "order", least=1) > limits.ORDER:
        raise LimitError(f"The order can be at most {limits.ORDER}, not {order}.")
    return int(order)


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
