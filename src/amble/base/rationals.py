"""Numbers as users write them, turned into exact ratios."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Rational, Real
from typing import Any, TypeAlias

from amble.base.display import show
from amble.base.errors import AmbleError

Number: TypeAlias = int | float | Fraction | Decimal

_LARGEST_DENOMINATOR = 10**6
_LARGEST_EXPONENT = 100_000


def as_fraction(value: Any, what: str = "A number") -> Fraction:
    """The ratio that the writer of `value` meant.

    For a float, that is the fraction with the smallest denominator, up to a million, that rounds to it,
    or else its shortest decimal spelling.
    """
    if type(value) is float and math.isfinite(value):
        return _meant_by(value)
    if isinstance(value, Fraction):
        return value
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, Decimal):
        if not value.is_finite() or abs(value.adjusted()) > _LARGEST_EXPONENT:
            raise AmbleError(f"{what} must be finite, with an exponent within {_LARGEST_EXPONENT:,}, not {value}.")
        return Fraction(value)
    if getattr(value, "dtype", None) == "bool":
        return Fraction(int(value))
    if not isinstance(value, Real):
        raise TypeError(f"{what} must be an int, float, Fraction or Decimal, not {show(value)}.")
    # A narrow NumPy float is read by its own spelling: float32(0.1) means 1/10.
    number = float(value) if isinstance(value, float) else float(str(value))
    if not math.isfinite(number):
        raise AmbleError(f"{what} must be finite, not {number}.")
    return _meant_by(number)


def as_weight(value: Any, what: str) -> Fraction:
    """Like `as_fraction`, for a number that must not be negative."""
    weight = as_fraction(value, what)
    if weight.numerator < 0:
        raise AmbleError(f"{what} must not be negative, but is {show(value)}.")
    return weight


def over_common_denominator(fractions: Iterable[Fraction | int]) -> tuple[list[int], int]:
    """The numerators over the least common denominator, and that denominator."""
    ratios = [fraction.as_integer_ratio() for fraction in fractions]
    common = math.lcm(*{denominator for _, denominator in ratios})
    return [numerator * (common // denominator) for numerator, denominator in ratios], common


def logarithm(ratio: Fraction) -> float:
    """The natural logarithm of a ratio of any size; -inf for 0."""
    if not ratio:
        return -math.inf
    if 0.5 < ratio < 2:
        return math.log1p(ratio - 1)
    return math.log(ratio.numerator) - math.log(ratio.denominator)


@lru_cache(maxsize=1024)  # a rule gives the same few chances again and again
def _meant_by(number: float) -> Fraction:
    return _simple_fraction(number) or Fraction(Decimal(repr(number)))


def _simple_fraction(number: float) -> Fraction | None:
    """Walks the continued fraction of `number` to the first ratio that rounds to it."""
    if number.is_integer():
        return Fraction(int(number)) if abs(number) <= 2**53 else None
    size = abs(number)
    top, bottom = size.as_integer_ratio()
    p_before, q_before, p, q = 0, 1, 1, 0
    while q <= _LARGEST_DENOMINATOR:
        term, rest = divmod(top, bottom)
        if (p_before + term * p) / (q_before + term * q) == size:
            # A smaller last term may round to the same float, and has a smaller denominator.
            low = 1
            while low < term:
                middle = (low + term) // 2
                if (p_before + middle * p) / (q_before + middle * q) == size:
                    term = middle
                else:
                    low = middle + 1
            p, q = p_before + term * p, q_before + term * q
            return Fraction(p if number > 0 else -p, q) if q <= _LARGEST_DENOMINATOR else None
        p_before, q_before, p, q = p, q, p_before + term * p, q_before + term * q
        top, bottom = bottom, rest
    return None
