"""The algebra of independent distributions. These are methods of `Discrete`."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate
from numbers import Number
from typing import TYPE_CHECKING, Any, TypeAlias

from amble.base.display import show
from amble.base.errors import AmbleError, whole_number
from amble.distributions import sums
from amble.distributions.sums import Lattice, Weights, bits_of, check_size, combined

if TYPE_CHECKING:
    from amble.distributions.discrete import Discrete

Which: TypeAlias = Collection[Any] | Callable[[Any], object]


def _added(first: Weights, second: Weights) -> Weights:
    if first and second and Lattice.holds(first, second):
        return sums.sum_of_two(first, second)
    return _pairwise(first, second, operator.add)


def _pairwise(first: Weights, second: Weights, operation: Callable[[Any, Any], Any]) -> Weights:
    pairs = len(first) * len(second)
    check_size(
        min(pairs, len(first) * 2) if operation is operator.floordiv else pairs, bits_of(first) + bits_of(second), pairs
    )
    try:
        weights = combined(first, second, operation)
    except ZeroDivisionError:
        raise AmbleError("The divisor can be 0. Leave that outcome out with filter.") from None
    return dict(sorted(weights.items())) if Lattice.holds(weights) else weights


def _negated(weights: Weights) -> Weights:
    return {-outcome: weight for outcome, weight in reversed(weights.items())}


def _operator(combine: Callable[[Weights, Weights], Weights]) -> Callable[[Discrete[Any], Any], Discrete[Any]]:
    def method(self: Discrete[Any], other: Any) -> Discrete[Any]:
        if isinstance(other, Number):
            return self._of(combine(self._weights, {other.item() if hasattr(other, "item") else other: 1}))
        return self._of(combine(self._weights, other._weights)) if isinstance(other, type(self)) else NotImplemented

    return method


add = _operator(_added)
subtract = _operator(lambda ours, theirs: _added(ours, _negated(theirs)))
subtract_from = _operator(lambda ours, theirs: _added(theirs, _negated(ours)))
multiply = _operator(lambda ours, theirs: _pairwise(ours, theirs, operator.mul))
divide = _operator(lambda ours, theirs: _pairwise(ours, theirs, operator.floordiv))
divide_into = _operator(lambda ours, theirs: _pairwise(theirs, ours, operator.floordiv))


def negate(self: Discrete[Any]) -> Discrete[Any]:
    return self._of(_negated(self._weights))


def refuse_comparison(self: Discrete[Any], other: Any) -> bool:
    raise TypeError("A distribution is not above or below anything. Write .probability_that(lambda x: x >= 15).")


def sum_of(self: Discrete[Any], count: int, *, highest: int | None = None, lowest: int | None = None) -> Discrete[Any]:
    """The sum of `count` independent draws, or of only the `highest` or `lowest` so many of them."""
    kept = count = whole_number(count, "count")
    if highest is not None and lowest is not None:
        raise AmbleError("Give highest or lowest, not both.")
    for name, given in (("highest", highest), ("lowest", lowest)):
        if given is not None and (kept := whole_number(given, name)) > count:
            raise AmbleError(f"{name}={given} keeps more than the {count} that are drawn.")
    if not self or not kept:
        return self if count and not self else self.certain(0)
    if not Lattice.holds(weights := self._weights):
        odd = next(outcome for outcome in weights if not Lattice.holds({outcome: 1}))
        raise TypeError(f"sum_of needs finite numbers as outcomes, not {show(odd)}. For other values, use product.")
    if kept == count or len(self) == 1:
        return self._of(sums.sum_of_many(weights, kept))
    if lowest is None:
        return self._of(sums.sum_of_highest(weights, count, kept))
    return self._of(_negated(sums.sum_of_highest(_negated(weights), count, kept)))


def _chosen(self: Discrete[Any], which: Which) -> Weights:
    if not callable(which) and (isinstance(which, str) or not isinstance(which, Collection)):
        raise TypeError(f"Give a collection of outcomes or a predicate, such as [{show(which)}].")
    return {x: w for x, w in self._weights.items() if (which(x) if callable(which) else x in which)}


def reroll(self: Discrete[Any], which: Which, depth: int = 1) -> Discrete[Any]:
    """Draws again after some outcomes, up to `depth` times. The last draw stands."""
    chosen, total = _chosen(self, which), self._total
    check_size(len(self), bits_of(self._weights, whole_number(depth, "depth") + 1))
    if (again := sum(chosen.values())) == total:
        return self
    sooner = (total ** (depth + 1) - again ** (depth + 1)) // (total - again)  # a geometric series
    return self._of(
        {x: w * ways for x, w in self._weights.items() if (ways := again**depth if x in chosen else sooner)}
    )


def explode(self: Discrete[Any], which: Which | None = None, *, depth: int) -> Discrete[Any]:
    """Adds a further draw after some outcomes, by default the largest, up to `depth` times."""
    self._require_outcomes("explode")
    chosen, depth = _chosen(self, [max(self._weights)] if which is None else which), whole_number(depth, "depth")
    outcomes = len(self) * sums.multisets(len(chosen) + 1, depth)
    if set(map(type, self._weights)) == {int}:
        outcomes = min(outcomes, (max(0, *self._weights) - min(0, *self._weights)) * (depth + 1) + 1)
    check_size(outcomes, bits_of(self._weights, depth + 1), outcomes * depth * 10 * bool(chosen))
    weights = self._weights
    for level in range(1, depth + 1 if chosen else 0):
        stops = {x: w * self._total**level for x, w in self._weights.items() if x not in chosen}
        weights = Counter(stops) + Counter(_added(chosen, weights))
    return self._of(dict(sorted(weights.items())))


def product_weights(parts: Iterable[Discrete[Any]]) -> Weights:
    factors = [part._weights for part in parts]
    check_size(math.prod(map(len, factors)), sum(map(bits_of, factors)) + 64 * len(factors))
    weights: Weights = {(): 1}
    for factor in factors:
        weights = {(*earlier, x): so_far * w for earlier, so_far in weights.items() for x, w in factor.items()}
    return weights


def marginal(self: Discrete[Any], *places: int) -> Discrete[Any]:
    """Of outcomes that are tuples: the distribution of one place, or of the tuple of several."""
    return self.map(operator.itemgetter(*places))


def urn_weights(contents: Mapping[Any, int] | Iterable[Any], draws: int, ordered: bool) -> Weights:
    if hasattr(contents, "total_weight"):
        raise TypeError("An urn needs counts, and a Discrete keeps only their ratios. Give a mapping or a list.")
    counts = {x: n for x, given in Counter(contents).items() if (n := whole_number(given, f"The count of {show(x)}"))}
    if whole_number(draws, "draws") > (left := sum(counts.values())):
        raise AmbleError(f"{draws:,} draws are more than the {left:,} that the urn holds.")
    bits = draws * (left.bit_length() + 64)
    weights: Weights = {(): 1}
    if ordered:
        check_size(min(len(counts) ** min(draws, 64), math.perm(left, min(draws, 64))), bits)
        for _ in range(draws):
            weights = {
                (*hand, x): w * rest
                for hand, w in weights.items()
                for x, n in counts.items()
                if (rest := n - hand.count(x))
            }
        return weights
    check_size(_hands(counts.values(), min(draws, left - draws)), bits)
    for x, n in counts.items():
        left -= n
        weights = {
            hand + (x,) * taken: w * math.comb(n, taken)
            for hand, w in weights.items()
            for taken in range(min(n, draws - len(hand)), max(0, draws - len(hand) - left) - 1, -1)
        }
    return weights


def _hands(counts: Iterable[int], draws: int) -> int:
    """How many different hands there are, or enough of them to show that they are too many."""
    check_size(draws, 1)
    ways = [1] + [0] * draws
    for count in counts:
        running = [0, *accumulate(ways)]
        ways = [running[size + 1] - running[max(0, size - count)] for size in range(draws + 1)]
        if max(ways) > 10**12:
            return max(ways)
    return ways[draws]
