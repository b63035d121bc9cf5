"""Iteration with a bound on every entry, for well-mixed graphs, where elimination would fill in.

A = I - Q has a non-negative inverse. So if A v >= c g for some g > 0 and c > 0, an approximation with the
residual r is wrong by at most max(|r| / g) v / c, entry by entry. How x and v were found does not matter to
the bound. The residual is taken in double-double arithmetic, since the factor v / x can be large.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from amble.base.progress import progress
from amble.kernels.arithmetic import Unassured
from amble.kernels.arrays import Array
from amble.kernels.compiler import Kernel, helper
from amble.kernels.solve.system import FLOOR, TOLERANCE, System

_ROUNDS = 16
_STALLS = 3
_KRYLOV_STEPS = 400
_RESTART_SWEEPS = 200
_SMOOTHING_STEPS = 500
_EPSILON = float(np.finfo(float).eps)


def iterate(system: System, sources: Array, left: bool, tolerance: float = TOLERANCE) -> Array:
    """The solution for each row of `sources`, or Unassured."""
    with progress("Solving") as advance:
        problem = (_DenseProblem if isinstance(system.operator, np.ndarray) else _Problem)(system, left, advance)
        return np.array([problem.solve(source, tolerance) for source in sources])


class _Problem:
    def __init__(self, system: System, left: bool, advance: Callable[[float], None]) -> None:
        links = system.links
        self._system, self._left, self._advance = system, left, advance
        self._edges = links.offsets.view(np.uint64), links.targets.view(np.uint32), links.weights
        self._matrix = system.operator.T if left else system.operator
        self._inflow = np.ones(system.size)

    def solve(self, source: Array, tolerance: float) -> Array:
        if not source.any():
            return source
        system = self._system
        x = self._restarted(source, tolerance / 4 / system.size) if self._left else None
        if x is None or not (misfit := self._first_misfit(source, x)) < tolerance:
            return self._refined(source, self._smoothed(source, source / system.diagonal), tolerance)
        load = system.diagonal * (x + FLOOR)
        spread = self._restarted(load, 0.05 * (x @ system.leak) / load.sum())
        if spread is not None and misfit * self._growth(spread, x + FLOOR) <= tolerance:
            return x
        return self._refined(source, x, tolerance)

    def _refined(self, source: Array, high: Array, tolerance: float) -> Array:
        """Corrects x, held as the sum `high + low`, until the bound passes."""
        diagonal = self._system.diagonal
        low, growth, stalls, before = np.zeros_like(high), np.inf, 0, np.inf
        for _ in range(_ROUNDS):
            residual, scale = self._residual(source, high) - self._apply(low), high + FLOOR
            misfit = self._misfit(residual, high)
            if misfit < tolerance and growth == np.inf:
                growth = self._growth(self._krylov(diagonal * scale, scale, 0.2 / np.sqrt(len(scale))), scale)
            if misfit * growth <= tolerance:
                return high
            stalls += (not misfit < before / 2) + (misfit < tolerance and growth == np.inf)
            if stalls > _STALLS or np.isnan(misfit):
                break
            step, before = self._krylov(residual, scale, 1e-7), misfit
            if np.max(np.abs(step) / scale) < 1e-3:
                high, low = _two_sum(high, low + step)
            else:
                high = self._smoothed(source, np.maximum(high + step, high * 1e-7))
                low, growth = np.zeros_like(high), np.inf
        raise Unassured

    def _residual(self, source: Array, x: Array) -> Array:
        return np.asarray(_residual.compiled(*self._edges, self._system.leak, source, x, self._left))

    def _first_misfit(self, source: Array, x: Array) -> float:
        return self._misfit(self._residual(source, x), x)

    def _misfit(self, residual: Array, x: Array) -> float:
        """The largest relative residual, with room for the rounding left in double-double."""
        return float(np.max(np.abs(residual) / (self._system.diagonal * (x + FLOOR)))) + 1e-26

    def _growth(self, spread: Array, scale: Array) -> float:
        """What `spread`, as v, proves about the relative error for each unit of misfit; inf if nothing."""
        diagonal, links = self._system.diagonal, self._system.links
        growth = float(np.max(spread / scale))
        # Rounding in this check grows with the terms of each sum, which are counted only where it matters.
        terms: Any = 2.0 * links.size
        if growth * links.size > 1e13:
            terms = links.degrees + np.bincount(links.targets, minlength=links.size) + 4.0
        surplus = diagonal * spread * (1 - _EPSILON * terms) - self._matrix @ spread
        margin = float(np.min(surplus / (diagonal * scale)))
        return 1.1 * growth / margin if margin > 0 and spread.min() > 0 else np.inf

    def _apply(self, x: Array) -> Array:
        self._advance(1)
        return np.asarray(self._system.diagonal * x - self._matrix @ x)

    def _smoothed(self, source: Array, x: Array) -> Array:
        """Jacobi steps, which subtract nothing, until every entry has about the size that its neighbours imply."""
        for _ in range(_SMOOTHING_STEPS):
            before, x = x, (source + self._matrix @ x) / self._system.diagonal
            self._advance(1)
            if (np.abs(x - before) <= 0.3 * x + FLOOR).all():
                break
        return x

    def _krylov(self, source: Array, scale: Array, tolerance: float) -> Array:
        """An approximate solution, with each entry measured against its `scale`."""
        from scipy.sparse.linalg import LinearOperator, bicgstab

        load = self._system.diagonal * scale
        operator = LinearOperator(self._matrix.shape, lambda y: self._apply(scale * y) / load, dtype=float)
        goal = source / load
        norm = np.abs(goal).max() or 1.0
        return np.asarray(bicgstab(operator, goal / norm, rtol=tolerance, maxiter=_KRYLOV_STEPS)[0] * scale * norm)

    def _restarted(self, source: Array, tolerance: float) -> Array | None:
        """Gauss-Seidel sweeps for x A = source, in which whatever leaks enters again as the source does.

        They converge as fast as the graph mixes, however slowly it leaks. None where that is not fast.
        """
        system, total = self._system, source.sum()
        x, share, before = np.ones(system.size), source / total, np.inf
        leaked = max(float(self._inflow @ (system.leak / system.diagonal)), FLOOR)
        tolerance = max(tolerance, 8 * _EPSILON)
        for sweep in range(_RESTART_SWEEPS):
            change, leaked = self._sweep(share, leaked, x)
            self._advance(1)
            if change * min(1.0, 2 * change / before if sweep else 1) <= tolerance:
                return np.asarray(x * (total / leaked))
            if sweep >= 6 and not change < 0.9 * before:
                return np.asarray(x * (total / leaked)) if change < 1e-11 else None
            before = change
        return None

    def _sweep(self, share: Array, entering: float, x: Array) -> Any:
        system = self._system
        return _sweep.compiled(*self._edges, system.diagonal, system.leak, share, entering, self._inflow, x)


class _DenseProblem(_Problem):
    """A full matrix mixes in a few steps, and BLAS takes those faster than a loop does."""

    def _sweep(self, share: Array, entering: float, x: Array) -> Any:
        before = x.copy()
        x[:] = (self._inflow + share * entering) / self._system.diagonal
        self._inflow = self._matrix @ x
        return np.max(np.abs(x - before) / (x + FLOOR)), x @ self._system.leak

    def _first_misfit(self, source: Array, x: Array) -> float:
        """Plain floats will do, if the long sums are taken in blocks to keep their rounding small."""
        rates, block = self._system.operator, math.isqrt(len(x))
        inflow = sum(x[first : first + block] @ rates[first : first + block] for first in range(0, len(x), block))
        return self._misfit(source + inflow - self._system.diagonal * x, x) + _EPSILON * (block + 32)


@helper
def _two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded sum, and what the rounding lost (Knuth)."""
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


@helper
def _halves(a: Any) -> tuple[Any, Any]:
    spread = 134217729.0 * a
    high = spread - (spread - a)
    return high, a - high


@helper
def _two_product(a: Any, b: Any) -> tuple[Any, Any]:
    """The rounded product, and what the rounding lost (Dekker)."""
    product, (a_high, a_low), (b_high, b_low) = a * b, _halves(a), _halves(b)
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


@Kernel
def _residual(offsets: Array, targets: Array, rates: Array, leak: Array, source: Array, x: Array, left: bool) -> Any:
    sums = np.zeros((len(x), 2))
    for node in range(len(x)):
        out, out_error = _two_product(x[node], leak[node])
        for edge in range(offsets[node], offsets[node + 1]):
            flow, flow_error = _two_product(x[node], rates[edge])
            out, error = _two_sum(out, flow)
            out_error += error + flow_error
            receiver = targets[edge] if left else np.uint32(node)
            if not left:
                flow, flow_error = _two_product(x[targets[edge]], rates[edge])
            sums[receiver, 0], error = _two_sum(sums[receiver, 0], flow)
            sums[receiver, 1] += error + flow_error
        for term in (source[node], -out):
            sums[node, 0], error = _two_sum(sums[node, 0], term)
            sums[node, 1] += error
        sums[node, 1] -= out_error
    residual = np.empty(len(x))
    for node in range(len(x)):
        residual[node] = sums[node, 0] + sums[node, 1]
    return residual


@Kernel
def _sweep(
    offsets: Array,
    targets: Array,
    rates: Array,
    diagonal: Array,
    leak: Array,
    share: Array,
    entering: float,
    inflow: Array,
    x: Array,
) -> tuple[float, float]:
    """Each node in turn passes on what has reached it. Returns the largest relative change, and the leak."""
    change, leaked = 0.0, 0.0
    for node in range(len(x)):
        value = (inflow[node] + share[node] * entering) / diagonal[node]
        change = max(change, abs(value - x[node]) / (value + FLOOR))
        inflow[node], x[node] = 0.0, value
        leaked += value * leak[node]
        for edge in range(offsets[node], offsets[node + 1]):
            inflow[targets[edge]] += value * rates[edge]
    return change, leaked
