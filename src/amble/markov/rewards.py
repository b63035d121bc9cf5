"""Expected visits, and the rewards that they earn."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import repeat
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.base.rationals import Number, as_fraction, as_weight
from amble.kernels.arithmetic import EXACT, Arithmetic
from amble.kernels.arrays import Array, mask_of
from amble.kernels.solve import solve
from amble.markov.flows import Flows
from amble.markov.horizon import evolve
from amble.markov.longrun import shares
from amble.markov.start import Start
from amble.markov.statemap import StateMap

if TYPE_CHECKING:
    from amble.markov.chain import Chain

Rewards: TypeAlias = Mapping[Any, Number] | Callable[..., Number] | None


def visits(flows: Flows, start: Start) -> StateMap[Any]:
    passing, endless = _reached(flows, start)
    space = flows.chain.space
    values = flows.numbers.finish(flows.by_symbol(flows.visits(start, passing)))
    values[space.last[endless]] = math.inf
    return StateMap(space.symbols, values)


def _reached(flows: Flows, start: Start) -> tuple[Array, Array]:
    """The masks of nodes that a path visits finitely often, and that it may visit for ever."""
    reached = flows.chain.graph.reachable(start.mask(flows.size))
    endless = flows.chain.graph.recurrent & (flows.table.degrees > 0)
    return reached & ~endless, reached & endless


@dataclass(frozen=True)
class _Amounts:
    """Item i has the amount `distinct[which[i]]`."""

    distinct: list[Fraction | int]
    which: Array

    @staticmethod
    def of(values: Iterable[Number], what: str) -> _Amounts:
        seen: dict[Number, int] = {}
        which = np.array([seen.setdefault(value, len(seen)) for value in values], dtype=np.int64)
        return _Amounts([value if type(value) is int else as_fraction(value, what) for value in seen], which)

    def part(self, sign: int, numbers: Arithmetic) -> Array:
        """The size of each amount with this sign, and 0 for the others."""
        return np.asarray(numbers.of([sign * x if sign * x.numerator > 0 else 0 for x in self.distinct])[self.which])

    def has(self, sign: int) -> Array:
        return np.asarray(np.array([sign * x.numerator > 0 for x in self.distinct], dtype=bool)[self.which])


class Earnings:
    """Rewards by node and by edge. Gains and losses are kept apart, and subtracted only at the very end."""

    def __init__(self, chain: Chain[Any], by_state: Rewards, by_transition: Rewards) -> None:
        symbols, last, table = chain.space.symbols, chain.space.last, chain.table
        lookup = _lookup(by_state, "rewards", lambda state: symbols.code(state, "rewards"))
        amounts = _Amounts.of(map(lookup, symbols), "A reward")
        self._nodes = _Amounts(amounts.distinct, amounts.which[last])
        self._edges = None
        if by_transition is not None:

            def check(pair: Any) -> None:
                if not isinstance(pair, tuple) or len(pair) != 2:
                    raise AmbleError(f"The keys of transition_rewards are (from, to) pairs, not {show(pair)}.")
                for state in pair:
                    symbols.code(state, "transition_rewards")

            ends = symbols.at(last[table.sources]), symbols.at(last[table.targets])
            self._edges = _Amounts.of(map(_lookup(by_transition, "transition_rewards", check), *ends), "A reward")

    def total(self, flows: Flows, present: Array, moving: Array, sign: int) -> Any:
        """What is earned with this sign, for the weight of being at each node and of moving on from it."""
        earned = present * self._nodes.part(sign, flows.numbers)
        if self._edges is not None:
            earned = earned + moving * flows.expected(self._edges.part(sign, flows.numbers))
        return earned

    def earning(self, flows: Flows, sign: int) -> Array:
        """The mask of nodes that can earn with this sign."""
        by_edge: Any = [] if self._edges is None else flows.table.sources[self._edges.has(sign)]
        return np.asarray(self._nodes.has(sign) | mask_of(by_edge, flows.size))


def _lookup(rewards: Rewards, name: str, check: Callable[[Any], object]) -> Callable[..., Number]:
    if callable(rewards):
        return rewards
    if rewards is not None and not hasattr(rewards, "items"):
        raise TypeError(f"{name} must be a mapping or a function, not {show(rewards)}.")
    given = {} if rewards is None else dict(rewards.items())
    for key in given:
        check(key)
    return lambda *key: given.get(key[0] if len(key) == 1 else key, 0)


def checked_discount(discount_factor: Number) -> Fraction:
    discount = as_weight(discount_factor, "discount_factor")
    if discount > 1:
        raise AmbleError(
            f"discount_factor must lie from 0 to 1, not {show(discount_factor)}. For 3% a step, give 1 / 1.03."
        )
    return discount


def checked_time_weights(time_weights: Iterable[Number] | None, steps: int | None) -> list[Fraction] | None:
    if time_weights is None:
        return None
    weights = [as_weight(weight, "A time weight") for weight in time_weights]
    if steps is None or len(weights) != steps + 1:
        raise AmbleError(
            f"time_weights needs one weight for each time from 0 to steps, but has {len(weights)} for steps={steps}."
        )
    return weights


def over_horizon(
    flows: Flows,
    start: Start,
    earnings: Earnings,
    steps: int,
    discount: Fraction,
    weights: list[Fraction] | None,
) -> Any:
    numbers = flows.numbers
    present, moving, factor, [kept] = (
        numbers.full(flows.size),
        numbers.full(flows.size),
        flows.one,
        numbers.of([discount]),
    )
    for mass, weight in zip(evolve(flows, start, steps, hold=False), numbers.of(weights) if weights else repeat(1)):
        present, moving, factor = present + mass * (factor * weight), present, factor * kept
    return _net(flows, earnings, present, moving)


def for_ever(flows: Flows, start: Start, earnings: Earnings, discount: Fraction) -> Any:
    passing, endless = _reached(flows, start)
    if discount == 1:
        if direction := _drift(flows, earnings, endless):
            return direction * math.inf
        present = flows.visits(start, passing)
    else:
        reached, (kept, lost) = passing | endless, flows.numbers.of([discount, 1 - discount])
        system = flows.system(reached).discounted(kept, lost, flows.table.degrees[reached] == 0)
        present = flows.spread(solve(system, start.vector(flows.size, flows.numbers)[reached], left=True), reached)
    return _net(flows, earnings, present, present)


def _net(flows: Flows, earnings: Earnings, present: Array, moving: Array) -> Any:
    gains, losses = (earnings.total(flows, present, moving, sign).sum(keepdims=True) for sign in (1, -1))
    return flows.numbers.finish(gains - losses).item()


def _drift(flows: Flows, earnings: Earnings, endless: Array) -> int:
    """1 or -1 where the total grows or falls without end, and 0 where it is finite."""
    graph, label = flows.chain.graph, flows.chain.space.label
    gaining, losing = (mask_of(graph.classes[endless & earnings.earning(flows, s)], graph.class_count) for s in (1, -1))
    if (mixed := gaining & losing).any():
        weights = shares(flows, mixed[graph.classes])
        gains, losses = (
            flows.numbers.sum_by(graph.classes, earnings.total(flows, weights, weights, sign), graph.class_count)
            for sign in (1, -1)
        )
        if flows.numbers is not EXACT and (abs(gains - losses) * 10**7 <= gains)[mixed].any():
            return _drift(Flows(flows.chain, EXACT), earnings, endless)
        gaining[mixed], losing[mixed] = (gains >= losses)[mixed], (gains <= losses)[mixed]
    if gaining.any() and losing.any():
        raise AmbleError(
            f"The total has no value: both gains and losses go on for ever, in the classes of "
            f"{listing(map(label, graph.first_members[gaining | losing]))}. Give steps or a discount_factor below 1."
        )
    return int(gaining.any()) - int(losing.any())
