"""Sums of independent draws, as products of polynomials: the weight of outcome i is the coefficient of x**i."""

import math
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Rational, Real
from typing import Any, TypeAlias

from amble.base import limits
from amble.base.display import show
from amble.base.errors import LimitError
from amble.base.progress import progress
from amble.base.rationals import as_fraction, over_common_denominator

Weights: TypeAlias = dict[Any, int]

_PLAIN_WORK = 3_000  # products below which FLINT is not worth importing
_SPARSEST = 16  # FLINT stores every coefficient, so it needs this share of them to be used


def check_size(outcomes: float, bits: float, pairs: float = 0) -> None:
    """Refuses a result of so many outcomes, with weights of so many bits, that takes so many steps."""
    if outcomes > limits.OUTCOMES or outcomes * bits > limits.WEIGHT_BITS or pairs > limits.OUTCOME_PAIRS:
        raise LimitError(
            f"The result would be too large: up to {show(int(outcomes))} outcomes, with weights of "
            f"{show(int(bits) * 3 // 10 + 1)} digits{f', from {show(int(pairs))} pairs' * (pairs > outcomes)}. "
            "Use fewer or smaller dice, or draw samples instead."
        )


def bits_of(weights: Weights, times: int = 1) -> int:
    """About the length of the total weight of so many draws."""
    return int(Fraction(math.log2(sum(weights.values()) or 1)) * times) + 1


def combined(first: Weights, second: Weights, operation: Callable[[Any, Any], Any]) -> Weights:
    """The weights of `operation(x, y)`, pair by pair."""
    weights: Weights = {}
    so_far = weights.get
    for x, x_weight in first.items():
        for y, y_weight in second.items():
            outcome = operation(x, y)
            weights[outcome] = so_far(outcome, 0) + x_weight * y_weight
    return weights


class Lattice:
    """Numbers as `low + step * i`, for whole i from 0, so that even floats add exactly."""

    def __init__(self, *parts: Weights) -> None:
        self._kinds = {type(outcome) for part in parts for outcome in part}
        outcomes = [outcome for part in parts for outcome in part]
        whole, self._scale = (
            (outcomes, 1) if self._kinds == {int} else over_common_denominator(map(as_fraction, outcomes))
        )
        remaining = iter(whole)
        scaled = [dict(zip([next(remaining) for _ in part], part.values())) for part in parts]
        self.lows = [min(part) for part in scaled]
        self._step = math.gcd(*(outcome - low for part, low in zip(scaled, self.lows) for outcome in part)) or 1
        self.parts = [{(x - low) // self._step: w for x, w in part.items()} for part, low in zip(scaled, self.lows)]

    @staticmethod
    def holds(*parts: Weights) -> bool:
        outcomes = (outcome for part in parts for outcome in part if type(outcome) is not int)
        return all(isinstance(x, Rational) or (isinstance(x, Real | Decimal) and math.isfinite(x)) for x in outcomes)

    def outcomes(self, terms: Iterable[tuple[int, int]], low: int) -> Weights:
        """Terms as the weights of numbers, which have the type that plain arithmetic would give."""
        step, scale = self._step, self._scale
        if all(issubclass(kind, Integral) for kind in self._kinds):
            return {low + step * i: weight for i, weight in terms if weight}
        number: Any = Decimal if Decimal in self._kinds else Fraction if self._kinds <= {Fraction, int, bool} else int
        weights: Weights = {}
        for i, weight in terms:
            if weight:  # two exact sums may round to one float
                outcome = number(low + step * i) / scale
                weights[outcome] = weights.get(outcome, 0) + weight
        return weights


class _Sparse:
    """A polynomial in plain Python, with as much of FLINT's interface as is used here."""

    def __init__(self, terms: dict[int, int]) -> None:
        self.terms = terms

    def __mul__(self, other: "_Sparse") -> "_Sparse":
        return _Sparse(combined(self.terms, other.terms, int.__add__))

    def __add__(self, other: "_Sparse") -> "_Sparse":
        return _Sparse(self.terms | {i: self.terms.get(i, 0) + weight for i, weight in other.terms.items()})

    def __pow__(self, times: int) -> "_Sparse":
        result = _Sparse({0: 1})
        for _ in range(times if len(self.terms) > 1 else 0):  # a single term is always {0: 1}
            result *= self
        return result

    def left_shift(self, places: int) -> "_Sparse":
        return _Sparse({i + places: weight for i, weight in self.terms.items()})


def _polynomials(span: int, outcomes: int, bits: int, pairs: int) -> Callable[[dict[int, int]], Any]:
    """What makes the kind of polynomial that suits a job, unless the job is too large."""
    if pairs <= _PLAIN_WORK or span > _SPARSEST * outcomes or (span > outcomes and span * bits > limits.WEIGHT_BITS):
        check_size(outcomes, bits, pairs)
        return _Sparse
    check_size(outcomes, bits)
    from flint import fmpz_poly

    return lambda terms: fmpz_poly([terms.get(i, 0) for i in range(max(terms, default=-1) + 1)])


def _terms(polynomial: Any) -> Iterable[tuple[int, int]]:
    return (
        sorted(polynomial.terms.items())
        if isinstance(polynomial, _Sparse)
        else enumerate(map(int, polynomial.coeffs()))
    )


def multisets(kinds: int, size: int) -> int:
    """How many ways there are to pick `size` of some kinds, or a huge number if there are far too many."""
    return math.comb(size + kinds - 1, size) if min(size, kinds) < 200 and size < 10**30 else 10**100


def sum_of_two(first: Weights, second: Weights) -> Weights:
    lattice, pairs = Lattice(first, second), len(first) * len(second)
    span = sum(map(max, lattice.parts)) + 1
    make = _polynomials(span, min(span, pairs), bits_of(first) + bits_of(second), pairs)
    return lattice.outcomes(_terms(make(lattice.parts[0]) * make(lattice.parts[1])), sum(lattice.lows))


def sum_of_many(weights: Weights, count: int) -> Weights:
    lattice = Lattice(weights)
    span = max(lattice.parts[0]) * count + 1
    outcomes = min(span, multisets(len(weights), count))
    make = _polynomials(span, outcomes, bits_of(weights, count), outcomes * (len(weights) - 1) * count // 2)
    return lattice.outcomes(_terms(make(lattice.parts[0]) ** count), lattice.lows[0] * count)


def sum_of_highest(weights: Weights, count: int, kept: int) -> Weights:
    """Goes through the faces that the lowest kept die may show, not through the rolls.

    With that face fixed, each of the j dice above it adds its excess. That is a polynomial to the power j.
    """
    lattice = Lattice(weights)
    [faces], below, bits = lattice.parts, 0, bits_of(weights, count)
    span = max(faces) * kept + 1
    outcomes = min(span, multisets(len(faces), kept))
    make = _polynomials(span, outcomes, bits, outcomes * len(faces) ** 2 * kept // 4)
    if len(faces) * kept * (outcomes + kept) * (bits + 1000) > limits.POOL_WORK:
        check_size(outcomes, bits, limits.OUTCOME_PAIRS * 10)
    total = make({})
    with progress("Summing", len(faces) * kept) as advance:
        for face, weight in sorted(faces.items()):
            excess, part = make({i - face: w for i, w in faces.items() if i > face}), make({})
            # `ways` counts the rolls of the dice that are not above the face, with at most count - kept below it.
            ways, boundary = (below + weight) ** (count - kept), below ** (count - kept + 1)
            for above in range(kept - 1, -1, -1):
                ways = ways * (below + weight) - math.comb(count - above - 1, count - kept) * boundary
                boundary *= weight
                part = part * excess + make({0: math.comb(count, above) * ways})
                advance(1)
            total += part.left_shift(face * kept)
            below += weight
    return lattice.outcomes(_terms(total), lattice.lows[0] * kept)
