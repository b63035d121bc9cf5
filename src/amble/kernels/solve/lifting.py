"""Exact solutions of whole-number systems, by lifting from one float factorisation (Wan, 2006).

Each round solves for the residual in floats, keeps the leading bits of the result, and updates the residual
exactly. Once enough bits are known, continued fractions recover the answer, which is then checked exactly.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from amble.base.progress import progress
from amble.kernels.arrays import Array, object_array, run_sums
from amble.kernels.table import Table

_DIGIT_BITS = 48
_LEAST_GAIN = 6
_ROUNDS_PER_FOLD = 24


class Lifter:
    """Solves M x = b, for a table whose weights are the entries of M, as Python ints of either sign."""

    def __init__(self, matrix: Table, determinant_bits: float) -> None:
        from scipy.sparse.linalg import splu

        self._matrix, self._determinant_bits = matrix, determinant_bits
        self._factors = splu(matrix.sparse(matrix.weights.astype(float)).tocsc(), permc_spec="MMD_AT_PLUS_A")

    def solve(self, source: Array) -> tuple[Array, int] | None:
        """The numerators and their common denominator, or None if the floats are too rough to gain on it."""
        # Throughout, x * 2^shift = known * 2^pending + recent + M^-1 residual.
        known = recent = np.zeros(len(source), dtype=object)
        residual, shift, pending, rounds, attempt_at, before = source, 0, 0, 0, 128.0, math.inf
        with progress("Solving exactly", 2 * self._determinant_bits) as advance:
            while True:
                digits, exponent = self._leading_digits(residual)
                error_bits = exponent + _DIGIT_BITS - shift  # the error in x is about 2 to this power
                finished = not digits.any()
                if not finished and error_bits > before - _LEAST_GAIN:
                    return None
                if finished or rounds % _ROUNDS_PER_FOLD == 0 or -error_bits >= attempt_at:
                    known, recent, pending = (known << pending) + recent, np.zeros_like(known), 0
                if finished or -error_bits >= attempt_at:
                    found = (known, 1 << shift) if finished else _reconstruct(known, shift, -error_bits - 4)
                    if found and (self._times(found[0]) == source * found[1]).all():
                        return found
                    if finished or -error_bits > 2 * self._determinant_bits + 64:
                        return None
                    attempt_at = min(-1.4 * error_bits, 2 * self._determinant_bits + 65)
                if exponent > 0:
                    residual, recent = (
                        residual - (self._times(digits) << exponent),
                        recent + (digits << exponent),
                    )
                else:
                    residual, recent = (
                        (residual << -exponent) - self._times(digits),
                        (recent << -exponent) + digits,
                    )
                    shift, pending = shift - exponent, pending - exponent
                    advance(-exponent)
                rounds, before = rounds + 1, error_bits

    def _times(self, x: Array) -> Array:
        return run_sums(self._matrix.weights * x[self._matrix.targets], self._matrix.offsets)

    def _leading_digits(self, residual: Array) -> tuple[Array, int]:
        """Whole numbers that, times 2 to the exponent, are close to M^-1 residual."""
        dropped = max(0, max(residual.max(), -residual.min()).bit_length() - 500)
        estimate = np.nan_to_num(self._factors.solve((residual >> dropped if dropped else residual).astype(float)))
        exponent = math.frexp(np.abs(estimate).max())[1] - _DIGIT_BITS
        return np.rint(np.ldexp(estimate, -exponent)).astype(np.int64).astype(object), exponent + dropped


def _reconstruct(approximations: Array, shift: int, good_bits: int) -> tuple[Array, int] | None:
    """The fractions with the least common denominator that lie within 2^-good_bits of approximations / 2^shift."""
    from flint import fmpz

    denominator, largest, half = 1, 1 << (good_bits // 2 - 1), (1 << shift) >> 1
    numerators: list[tuple[Any, int]] = []
    for value in map(fmpz, approximations.tolist()):
        for retried in (False, True):
            scaled = value * denominator
            nearest = (scaled + half) >> shift
            if abs(scaled - (nearest << shift)) << good_bits <= fmpz(denominator) << shift:
                break
            if retried:
                return None
            denominator *= Fraction(int(scaled), 1 << shift).limit_denominator(largest // denominator).denominator
        numerators.append((nearest, denominator))
    return object_array([int(top * (denominator // bottom)) for top, bottom in numerators]), denominator
