"""Finite distributions with whole-number weights."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from amble.base.display import excerpt, html_table, show, text_table
from amble.base.errors import AmbleError, whole_number
from amble.base.randomness import Rng, bit_source, unseeded_bits
from amble.base.rationals import Number, as_weight, over_common_denominator
from amble.distributions import dice, summaries
from amble.distributions.sums import check_size

if TYPE_CHECKING:
    from amble.distributions.bulk import BulkSampler
    from amble.kernels.arrays import Array

T = TypeVar("T")
U = TypeVar("U")

_SHOWN_OUTCOMES = 12


class Discrete(Generic[T]):
    """A finite distribution. Its weights are ratios, kept as whole numbers in lowest terms.

    Takes a mapping or (outcome, weight) pairs. Equal outcomes merge, and zero weights leave the support.
    """

    __slots__ = ("_bulk", "_ladder", "_total", "_weights")
    _weights: dict[T, int]
    _total: int
    _ladder: tuple[tuple[T, ...], list[int], int] | None
    _bulk: BulkSampler | None

    def __init__(self, weights: Mapping[T, Number] | Iterable[tuple[T, Number]] = ()) -> None:
        merged: dict[T, Any] = {}
        whole = True
        for pair in weights.items() if hasattr(weights, "items") else weights:
            try:
                outcome, weight = pair
            except (TypeError, ValueError):
                raise TypeError(
                    f"Discrete takes a mapping or (outcome, weight) pairs, but got {show(pair)}. "
                    "For equally likely outcomes, use Discrete.uniform."
                ) from None
            if type(weight) is not int or weight < 0:
                weight, whole = _checked_weight(weight, outcome), False
            if weight:
                merged[outcome] = merged[outcome] + weight if outcome in merged else weight
        self._adopt(merged if whole else dict(zip(merged, over_common_denominator(merged.values())[0])))

    def _adopt(self, weights: dict[T, int]) -> None:
        divisor = math.gcd(*weights.values())
        if divisor > 1:
            weights = {outcome: weight // divisor for outcome, weight in weights.items()}
        self._weights, self._total = weights, sum(weights.values())
        self._ladder = self._bulk = None

    @staticmethod
    def _of(weights: dict[U, int]) -> Discrete[U]:
        """From positive whole weights, unchecked and uncopied."""
        made: Discrete[U] = Discrete.__new__(Discrete)
        made._adopt(weights)
        return made

    @staticmethod
    def uniform(outcomes: Iterable[U]) -> Discrete[U]:
        """Each listed outcome is equally likely; one that is listed twice counts twice."""
        weights: dict[U, int] = {}
        for outcome in outcomes:
            weights[outcome] = weights.get(outcome, 0) + 1
        return Discrete._of(weights)

    @staticmethod
    def tally(items: Iterable[U]) -> Discrete[U]:
        """Each item weighted by how often it occurs."""
        listed: Any = items
        return Discrete._of(dict(Counter(iter(listed.tolist() if hasattr(items, "tolist") else items))))

    @staticmethod
    def certain(outcome: U) -> Discrete[U]:
        """Always this outcome."""
        return Discrete._of({outcome: 1})

    @staticmethod
    def empty() -> Discrete[Any]:
        """No outcome at all. As a transition, it ends the path."""
        return Discrete._of({})

    @staticmethod
    def flip(p: Number, yes: Any = True, no: Any = False) -> Discrete[Any]:
        """`yes` with probability p, otherwise `no`."""
        top, bottom = as_weight(p, "A probability").as_integer_ratio()
        if top > bottom:
            raise AmbleError(f"A probability must lie from 0 to 1, not {show(p)}.")
        return Discrete([(yes, top), (no, bottom - top)])

    @staticmethod
    def mix(parts: Iterable[tuple[Discrete[U], Number]] | Mapping[Discrete[U], Number]) -> Discrete[U]:
        """A mixture of (distribution, share) pairs: each part gets that share of the whole."""
        return Discrete(parts).bind(lambda part: part)

    @staticmethod
    def product(*parts: Discrete[Any]) -> Discrete[tuple[Any, ...]]:
        """The tuples of one independent draw from each."""
        if not all(isinstance(part, Discrete) for part in parts):
            raise TypeError("product takes each Discrete as an argument. For a list, write product(*parts).")
        return Discrete._of(dice.product_weights(parts))

    @staticmethod
    def urn(contents: Mapping[U, int] | Iterable[U], draws: int, *, ordered: bool = False) -> Discrete[tuple[U, ...]]:
        """The hands drawn without replacement, each in the order of the urn or, if `ordered`, of the draws."""
        return Discrete._of(dice.urn_weights(contents, draws, ordered))

    def support(self) -> list[T]:
        """The possible outcomes, in first-seen order."""
        return list(self._weights)

    def items(self) -> list[tuple[T, int]]:
        """The (outcome, weight) pairs."""
        return list(self._weights.items())

    @property
    def total_weight(self) -> int:
        """The sum of the weights; 0 for the empty distribution."""
        return self._total

    def weight(self, outcome: Any) -> int:
        """The outcome's weight, or 0."""
        return self._weights.get(outcome, 0)

    def probability(self, outcome: object) -> Fraction:
        """The outcome's weight over the total."""
        return Fraction(self.weight(outcome), self._total or 1)

    def probability_that(self, predicate: Callable[[T], object]) -> Fraction:
        """The chance that one draw passes the test."""
        return Fraction(sum(w for outcome, w in self._weights.items() if predicate(outcome)), self._total or 1)

    def map(self, function: Callable[[T], U]) -> Discrete[U]:
        """The distribution of `function(outcome)`."""
        weights: dict[U, int] = {}
        for outcome, weight in self._weights.items():
            image = function(outcome)
            weights[image] = weights.get(image, 0) + weight
        return Discrete._of(weights)

    def filter(self, predicate: Callable[[T], object]) -> Discrete[T]:
        """The distribution given that the outcome passes the test."""
        return Discrete._of({outcome: w for outcome, w in self._weights.items() if predicate(outcome)})

    def joint(self, conditional: Callable[[T], Discrete[U]]) -> Discrete[tuple[T, U]]:
        """The pairs (x, y), with y drawn from `conditional(x)`. An x whose conditional is empty drops out."""
        branches = self._branches(conditional)
        check_size(sum(len(part) for _, _, part in branches), branches[0][1].bit_length() if branches else 0)
        return Discrete._of({(x, y): scale * w for x, scale, part in branches for y, w in part._weights.items()})

    def bind(self, conditional: Callable[[T], Discrete[U]]) -> Discrete[U]:
        """The distribution of y, drawn from `conditional(x)`."""
        weights: dict[U, int] = {}
        so_far = weights.get
        for _, scale, part in self._branches(conditional):
            for outcome, weight in part._weights.items():
                weights[outcome] = so_far(outcome, 0) + (scale if weight == 1 else scale * weight)
        return Discrete._of(weights)

    def posterior(self, likelihood: Callable[[T], Discrete[U]], observed: U) -> Discrete[T]:
        """The distribution of x, given that a draw from `likelihood(x)` was `observed`."""
        branches = self._branches(likelihood)
        return Discrete._of({x: scale * w for x, scale, part in branches if (w := part.weight(observed))})

    def _branches(self, conditional: Callable[[T], Discrete[U]]) -> list[tuple[T, int, Discrete[U]]]:
        """Each outcome with a non-empty conditional, and the factor that puts its weights on a common scale."""
        parts = []
        for outcome, weight in self._weights.items():
            part = conditional(outcome)
            if not isinstance(part, Discrete):
                raise TypeError(
                    f"Expected a Discrete for the outcome {show(outcome)}, but got {show(part)}. "
                    "For a plain value, use map or Discrete.certain."
                )
            if part._total:
                parts.append((outcome, weight, part))
        common = math.lcm(*{part._total for _, _, part in parts})
        return [(outcome, weight * (common // part._total), part) for outcome, weight, part in parts]

    # Operands are independent: `d6 + d6` is two dice, and `2 * d6` one die doubled.
    __add__ = __radd__ = dice.add
    __sub__, __rsub__ = dice.subtract, dice.subtract_from
    __mul__ = __rmul__ = dice.multiply
    __floordiv__, __rfloordiv__ = dice.divide, dice.divide_into
    __neg__ = dice.negate
    __lt__ = __le__ = __gt__ = __ge__ = dice.refuse_comparison
    __array_ufunc__ = None  # a NumPy number on the left leaves the operation to this class
    sum_of = dice.sum_of
    reroll = dice.reroll
    explode = dice.explode
    marginal = dice.marginal

    expectation = summaries.expectation
    mean = summaries.mean
    variance = summaries.variance
    std = summaries.std
    quantile = summaries.quantile
    median = summaries.median
    mode = summaries.mode
    cdf = summaries.cdf
    entropy = summaries.entropy

    def sample(self, rng: Rng = None) -> T:
        """One outcome, with exactly its chance."""
        outcomes, rungs, width = self._ladder or self._build_ladder()
        bits = unseeded_bits if rng is None else bit_source(rng)
        while True:
            try:
                return outcomes[bisect_right(rungs, bits(width))]
            except IndexError:  # the sliver above the top rung belongs to no outcome
                continue

    def _build_ladder(self) -> tuple[tuple[T, ...], list[int], int]:
        self._require_outcomes("sample")
        width = self._total.bit_length() + 8
        stretch = (1 << width) // self._total
        self._ladder = (
            tuple(self._weights),
            [rung * stretch for rung in accumulate(self._weights.values())],
            width,
        )
        return self._ladder

    def samples(self, count: int, rng: Rng = None) -> Array:
        """`count` independent outcomes in a NumPy array, which is numeric where the outcomes are."""
        from amble.distributions.bulk import BulkSampler

        self._require_outcomes("sample")
        if self._bulk is None:
            self._bulk = BulkSampler(self._weights)
        return self._bulk.draws(whole_number(count, "count"), bit_source(rng))

    def _require_outcomes(self, action: str) -> None:
        if not self._total:
            raise AmbleError(f"Cannot {action} the empty distribution: it has no outcomes.")

    def __len__(self) -> int:
        return len(self._weights)

    def __contains__(self, outcome: object) -> bool:
        return outcome in self._weights

    def __eq__(self, other: object) -> bool:
        return self._weights == other._weights if isinstance(other, Discrete) else NotImplemented

    def __hash__(self) -> int:
        return hash(frozenset(self._weights.items()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Discrete, (self._weights,)

    def __repr__(self) -> str:
        shown = [f"{show(x)}: {show(w)}" for _, (x, w) in zip(range(_SHOWN_OUTCOMES), self._weights.items())]
        if len(self) > _SHOWN_OUTCOMES:
            shown.append(f"... {len(self):,} outcomes in all")
        return f"Discrete({{{', '.join(shown)}}})"

    def __str__(self) -> str:
        return text_table(*self._table()) if self else repr(self)

    def _repr_html_(self) -> str:
        return html_table(*self._table(), caption=f"Discrete: {len(self):,} outcomes")

    def _table(self) -> tuple[list[str], list[list[str]]]:
        items = self.items()

        def row(i: int) -> list[object]:
            outcome, weight = items[i]
            return [outcome, weight, weight / self._total or Fraction(weight, self._total)]

        return ["outcome", "weight", "probability"], excerpt(len(items), row)


def _checked_weight(weight: Any, outcome: object) -> Fraction:
    try:
        return as_weight(weight, "A weight")
    except (TypeError, AmbleError) as error:
        raise type(error)(f"{error} It was given for the outcome {show(outcome)}.") from None
