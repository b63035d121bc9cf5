"""Numbers that describe a distribution, exact wherever they are rational. These are methods of `Discrete`."""

from __future__ import annotations

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.rationals import Number, as_fraction, logarithm, over_common_denominator

if TYPE_CHECKING:
    from amble.distributions.discrete import Discrete


def expectation(self: Discrete[Any], function: Callable[[Any], Number]) -> Fraction:
    """The mean of `function(outcome)`."""
    self._require_outcomes("take the mean of")
    values = [x if type(x) is int else as_fraction(x, "A value to average") for x in map(function, self._weights)]
    whole, scale = over_common_denominator(values)
    return Fraction(sum(map(int.__mul__, whole, self._weights.values())), scale * self._total)


def mean(self: Discrete[Any]) -> Fraction:
    """The expected outcome."""
    return expectation(self, lambda outcome: outcome)


def variance(self: Discrete[Any]) -> Fraction:
    """The expected square of the distance from the mean."""
    return expectation(self, lambda x: (x if type(x) is int else as_fraction(x, "An outcome")) ** 2) - mean(self) ** 2


def std(self: Discrete[Any]) -> float:
    """The standard deviation."""
    squared = variance(self)
    return float((Decimal(squared.numerator) / squared.denominator).sqrt())


def quantile(self: Discrete[Any], share: Number) -> Any:
    """The smallest outcome with at least this share of the chance at or below it."""
    self._require_outcomes("take a quantile of")
    if not 0 <= (level := as_fraction(share, "A quantile's share")) <= 1:
        raise AmbleError(f"A quantile's share must lie from 0 to 1, not {show(share)}.")
    outcomes, needed = sorted(self._weights), math.ceil(level * self._total)
    return next(
        x for x, so_far in zip(outcomes, accumulate(map(self._weights.__getitem__, outcomes))) if so_far >= needed
    )


def median(self: Discrete[Any]) -> Any:
    """The quantile at one half."""
    return quantile(self, Fraction(1, 2))


def mode(self: Discrete[Any]) -> Any:
    """The likeliest outcome; of several, the first in the support."""
    self._require_outcomes("take the mode of")
    return max(self._weights, key=self._weights.__getitem__)


def cdf(self: Discrete[Any], value: Any) -> Fraction:
    """The cumulative probability: the chance of this value or less."""
    return self.probability_that(lambda outcome: outcome <= value)


def entropy(self: Discrete[Any], base: float = 2) -> float:
    """In bits, unless `base` says otherwise."""
    self._require_outcomes("take the entropy of")
    if not base > 1:
        raise AmbleError(f"The base of the logarithm must be above 1, not {show(base)}.")
    total, whole = self._total, math.log(self._total)

    def surprise(weight: int) -> float:
        return -logarithm(Fraction(weight, total)) if 2 * weight > total else whole - math.log(weight)

    return math.fsum(weight / total * surprise(weight) for weight in self._weights.values()) / math.log(base) + 0.0
