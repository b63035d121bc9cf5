"""Where a question starts: `initial`, `start=` or `history=`, as weights on nodes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.randomness import Bits
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution
from amble.kernels.arithmetic import Arithmetic
from amble.kernels.arrays import Array, mask_of, whole_array
from amble.kernels.draw import Alias
from amble.kernels.table import Table
from amble.markov.space import Space

if TYPE_CHECKING:
    from amble.markov.chain import Chain


class _Unset:
    def __repr__(self) -> str:
        return "initial"


UNSET: Any = _Unset()
"""No `start` was given. None will not do for that, since it can be a state."""


@dataclass(frozen=True, eq=False)
class Start:
    """Positive whole weights on distinct nodes."""

    nodes: Array
    weights: Array

    @staticmethod
    def at(node: int) -> Start:
        return Start(np.array([node]), np.array([1]))

    @staticmethod
    def by_node(weights: Array) -> Start | None:
        nodes = np.flatnonzero(weights)
        return Start(nodes, weights[nodes]) if len(nodes) else None

    def mask(self, size: int) -> Array:
        return mask_of(self.nodes, size)

    def vector(self, size: int, numbers: Arithmetic) -> Array:
        """The chance of starting at each node."""
        chances = numbers.full(size)
        chances[self.nodes] = numbers.ratios(self.weights, int(self.weights.sum()))
        return chances

    def draws(self, count: int, bits: Bits) -> Array:
        if len(self.nodes) == 1:
            return np.full(count, self.nodes[0], dtype=np.int64)
        return self._alias.draws(count, self.nodes.astype(np.int64), bits)

    @cached_property
    def _alias(self) -> Alias:
        return Alias(Table.of_one_row(self.weights))


def resolve(chain: Chain[Any], start: Any, history: Iterable[Any] | None) -> Start:
    """The start that a question's arguments ask for."""
    if history is not None:
        refuse_both(start)
        return from_history(chain, chain.space.recent(history, "history"))
    if start is UNSET or (start is None and chain.space.symbols.find(None) is None):
        if chain.opening is None:
            raise missing_start()
        return chain.opening
    return from_states(chain.space, start, "start")


def from_states(space: Space, states: Any, where: str) -> Start:
    """From one state, a Discrete, or a mapping from states to weights."""
    if not isinstance(states, Discrete):
        if isinstance(states, list | set | np.ndarray):
            raise TypeError(f"{where} must be one state, a Discrete or a mapping, not {show(states)}.")
        states = (
            Discrete(states) if isinstance(states, Mapping) or hasattr(states, "iloc") else Discrete.certain(states)
        )
    if not states:
        raise AmbleError(f"{where} is empty: give it at least one state with a positive weight.")
    nodes = [space.find([space.symbols.code(state, where)]) for state in states.support()]
    if None in nodes:
        state = show(states.support()[nodes.index(None)])
        raise AmbleError(
            f"No path of this chain of order {space.order} opens with {state}. "
            f"To start there in the middle of a path, give history=[..., {state}]."
        )
    return Start(np.array(nodes), whole_array([weight for _, weight in states.items()]))


def from_history(chain: Chain[Any], codes: list[int]) -> Start:
    """The node with this history. A short one pools all that end with it, each by its count."""
    space = chain.space
    if not codes:
        raise AmbleError("history must hold at least one state.")
    if len(codes) < space.order and chain.counts is not None:
        nodes = space.ending_with(codes)
        weights = chain.table.totals[nodes]
        if weights.any():
            return Start(nodes[weights != 0], weights[weights != 0])
        if len(nodes):
            return Start.at(nodes[0])
    if (node := space.find(codes)) is None:
        raise space.unseen(codes)
    return Start.at(node)


def missing_start() -> AmbleError:
    return AmbleError("This question needs a start, and there is no initial distribution. Give start=.")


def refuse_both(start: Any) -> None:
    if start is not UNSET and start is not None:
        raise AmbleError("Give start or history, not both.")


@dataclass(frozen=True)
class _Point:
    value: Any

    def sample(self, rng: Any = None) -> Any:
        return self.value


def point_mass(state: Any) -> Distribution[Any]:
    """Certainly this state, even if it is a vector, which no Discrete can hold."""
    try:
        return Discrete.certain(state)
    except TypeError:
        return _Point(state)
