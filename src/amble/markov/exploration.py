"""Lists the states that a rule can reach, breadth first."""

from __future__ import annotations

import sys
from array import array
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base import limits
from amble.base.display import show
from amble.base.errors import AmbleError, LimitError
from amble.base.progress import progress
from amble.distributions.discrete import Discrete
from amble.distributions.protocol import Distribution
from amble.kernels.arrays import Array, whole_array
from amble.kernels.table import Table
from amble.markov.space import Labels, Space
from amble.markov.start import Start

if TYPE_CHECKING:
    from amble.markov.chain import Chain
    from amble.markov.process import Markov

_BATCH = 256


class NotFinite(AmbleError):
    """The states cannot be listed."""


class _TooManyStates(NotFinite, LimitError):
    pass


class _Numbering(dict[Any, int]):
    """Gives each new key the next number, and lists the keys in that order."""

    def __init__(self) -> None:
        self.listed: list[Any] = []

    def __missing__(self, key: Any) -> int:
        self[key] = number = len(self)
        self.listed.append(key)
        return number


def explore(
    process: Markov[Any],
    first: Distribution[Any],
    earlier: tuple[Any, ...],
    max_states: int,
    depth: int | None = None,
) -> Chain[Any]:
    """The chain of the states within `depth` steps. Those at that depth are left as dead ends."""
    from amble.markov.chain import Chain

    order, nodes = process.order, _Numbering()
    opening = _weights(first, "The first state")
    if not opening:
        raise AmbleError("The initial distribution is empty, so there is no path to follow.")
    starts = [nodes[state if order == 1 else (*earlier, state)] for state in opening]
    offsets, targets, weights = array("q", [0]), array("i"), list[int]()
    rule, number_of, waiting = process._rule, nodes.__getitem__, iter(nodes.listed)
    level, level_end, allowance = 0, len(nodes), max(max_states, limits.EXPLORED_STATES)
    with progress("Exploring") as advance:
        while (done := len(offsets) - 1) < len(nodes) and level != depth:
            batch = _BATCH if depth is None else min(_BATCH, level_end - done)
            for node in islice(waiting, batch):
                following = rule(node)
                if type(following) is Discrete:
                    row = following._weights
                else:
                    row = _weights(process._checked(node, following), f"The state after {show(node)}")
                targets.extend(map(number_of, row if order == 1 else [(*node, state)[-order:] for state in row]))
                weights += row.values()
                offsets.append(len(targets))
                if len(nodes) > max_states:
                    break
            _check_size(nodes.listed, len(targets), max_states, allowance)
            if len(offsets) - 1 == level_end:
                level, level_end = level + 1, len(nodes)
            advance(batch)
    _check_size(nodes.listed, len(targets), max_states, allowance)
    offsets.extend([len(targets)] * (len(nodes) + 1 - len(offsets)))
    table = Table(np.array(offsets, dtype=np.int64), np.array(targets, dtype=np.int32), whole_array(weights))
    space = Space(Labels(nodes.listed, dict(nodes))) if order == 1 else _history_space(nodes.listed, order)
    return Chain(space, table, Start(np.array(starts), whole_array(list(opening.values()))))


def _weights(distribution: Distribution[Any], what: str) -> dict[Any, int]:
    if not isinstance(distribution, Discrete):
        raise NotFinite(f"{what} is drawn from {show(distribution)}, whose outcomes cannot be listed. Use simulate.")
    return distribution._weights


def _check_size(states: list[Any], transitions: int, max_states: int, allowance: int) -> None:
    latest = states[-1]
    size = sys.getsizeof(latest) + (sum(map(sys.getsizeof, latest[:8])) if isinstance(latest, tuple) else 0)
    if len(states) > max_states:
        found = f"more than {max_states:,} states"
    elif transitions > allowance * limits.EXPLORED_TRANSITIONS_PER_STATE:
        found = f"{transitions:,} transitions among its first {len(states):,} states"
    elif size * len(states) > allowance * limits.EXPLORED_BYTES_PER_STATE:
        found = f"{len(states):,} ever larger states"
    else:
        return
    raise _TooManyStates(
        f"The rule reaches {found}, such as {show(latest)}, and may never stop. "
        "Bound the states in the rule, raise max_states in explore, or use simulate."
    )


def _history_space(histories: list[tuple[Any, ...]], order: int) -> Space:
    symbols = _Numbering()
    rows: Array = np.array([[-1] * (order - len(h)) + [symbols[x] for x in h] for h in histories], dtype=np.int32)
    return Space(Labels(symbols.listed), rows)
