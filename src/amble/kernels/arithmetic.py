"""The three kinds of number that a question can be computed in. Each analysis is written once, for all.

FLOAT is tried first. Where its digits cannot be assured, which comes down to numbers beyond a float's range,
the question is asked again in WIDE decimals, whose exponent is all but unlimited. EXACT is FLINT's fractions.
"""

import decimal
from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, TypeVar

import numpy as np

from amble.base.errors import AmbleError
from amble.kernels.arrays import Array, object_array
from amble.kernels.table import Table

Answer = TypeVar("Answer")


class Unassured(Exception):
    """A float computation whose digits cannot be vouched for."""

    def __init__(self, estimate: Array | None = None) -> None:
        self.estimate = estimate


class Arithmetic:
    """Floats. The other kinds keep Python objects in arrays, which NumPy adds and multiplies alike."""

    dtype: type = np.float64

    def ratios(self, tops: Array, bottoms: Any) -> Array:
        """Whole numbers divided by whole numbers."""
        return np.asarray(tops / bottoms, dtype=np.float64)

    def chances(self, table: Table) -> Array:
        """Each edge's probability."""
        return table.chances

    def finish(self, values: Array) -> Array:
        """The numbers as users get them: floats, or Fractions."""
        if not np.isfinite(values).all():
            raise Unassured
        return values

    def of(self, fractions: Sequence[Fraction | int]) -> Array:
        tops, bottoms = [f.numerator for f in fractions], [f.denominator for f in fractions]
        return self.ratios(object_array(tops), object_array(bottoms))

    def full(self, shape: int | tuple[int, ...], value: int | Fraction = 0) -> Array:
        return np.full(shape, self.of([Fraction(value)])[0], dtype=self.dtype)

    def sum_by(self, groups: Array, values: Array, size: int) -> Array:
        """The sum of the values in each of `size` groups."""
        sums = self.full((size, *values.shape[1:]))
        np.add.at(sums, groups, values)
        return sums


class _Wide(Arithmetic):
    dtype = object

    def _divider(self) -> Callable[[int, int], Any]:
        return lambda top, bottom: Decimal(top) / bottom

    def ratios(self, tops: Array, bottoms: Any) -> Array:
        divisors = np.broadcast_to(np.asarray(bottoms, dtype=object), tops.shape)
        return object_array(list(map(self._divider(), tops.tolist(), divisors.tolist())))

    def chances(self, table: Table) -> Array:
        whole = table.whole
        return self.ratios(whole.weights, np.repeat(whole.totals, whole.degrees))

    def finish(self, values: Array) -> Array:
        floats = values.astype(np.float64)
        if np.isinf(floats).any():
            largest = max(map(abs, values.flat))
            raise AmbleError(f"The answer reaches {largest:.3e}, which is too large for a float. Use exact=True.")
        return floats


class _Exact(_Wide):
    def _divider(self) -> Callable[[int, int], Any]:
        from flint import fmpq

        return fmpq  # type: ignore[no-any-return]

    def finish(self, values: Array) -> Array:
        lowest: Any = _LowestTerms
        fractions = [Fraction(lowest(int(value.numerator), int(value.denominator))) for value in values.flat]
        return object_array(fractions).reshape(values.shape)


@Rational.register
class _LowestTerms:
    """Spares Fraction a second, slow search for common factors."""

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator, self.denominator = numerator, denominator


FLOAT, WIDE, EXACT = Arithmetic(), _Wide(), _Exact()


def answer(question: Callable[[Arithmetic], Answer], exact: bool) -> Answer:
    """Asks `question` in exact numbers, or in the cheapest kind whose digits are assured."""
    if exact:
        return question(EXACT)
    try:
        with np.errstate(all="ignore"):
            return question(FLOAT)
    except (Unassured, OverflowError):
        pass
    try:
        with decimal.localcontext(decimal.Context(prec=57, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)):
            return question(WIDE)
    except Unassured:
        raise AmbleError("This answer cannot be assured to 8 digits in floats. Use exact=True.") from None
