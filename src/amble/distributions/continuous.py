"""Continuous distributions. With arrays for parameters, they give vectors of independent parts."""

import math
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, whole_number
from amble.base.randomness import Rng, generator
from amble.kernels.arrays import Array

_LOG_ROOT_TAU = math.log(math.tau) / 2


class Normal:
    """The Gaussian with this mean and standard deviation."""

    __slots__ = ("mean", "sd")

    def __init__(self, mean: Any = 0.0, sd: Any = 1.0) -> None:
        self.mean, self.sd = _parameters(mean, sd)
        if not _everywhere((self.sd > 0) & (self.sd < math.inf) & (abs(self.mean) < math.inf)):
            raise AmbleError(f"A Normal needs a finite mean and a finite sd above 0, not {show(mean)} and {show(sd)}.")

    def sample(self, rng: Rng = None) -> Any:
        """One draw: a float, or an array."""
        return self.mean + self.sd * generator(rng).standard_normal(getattr(self.mean, "shape", None))

    def samples(self, count: int, rng: Rng = None) -> Array:
        """Independent draws along the first axis."""
        return generator(rng).normal(self.mean, self.sd, (whole_number(count, "count"), *np.shape(self.mean)))

    def log_density(self, value: Any) -> float:
        """The logarithm of the density; for a vector, or several values, of their joint density."""
        if type(self.mean) is float and isinstance(value, float | int):
            distance = (value - self.mean) / self.sd
            return float(-0.5 * distance * distance - math.log(self.sd) - _LOG_ROOT_TAU)
        distances = (np.asarray(value) - self.mean) / self.sd
        return float((-0.5 * distances * distances - (np.log(self.sd) + _LOG_ROOT_TAU)).sum())

    def __repr__(self) -> str:
        return f"Normal({show(self.mean)}, {show(self.sd)})"


class Uniform:
    """Even between two bounds."""

    __slots__ = ("high", "low")

    def __init__(self, low: Any = 0.0, high: Any = 1.0) -> None:
        self.low, self.high = _parameters(low, high)
        if not _everywhere((self.low < self.high) & (self.high - self.low < math.inf)):
            raise AmbleError(f"A Uniform needs finite bounds with low below high, not {show(low)} and {show(high)}.")

    def sample(self, rng: Rng = None) -> Any:
        """One draw: a float, or an array."""
        return self.low + (self.high - self.low) * generator(rng).random(getattr(self.low, "shape", None))

    def samples(self, count: int, rng: Rng = None) -> Array:
        """Independent draws along the first axis."""
        return generator(rng).uniform(self.low, self.high, (whole_number(count, "count"), *np.shape(self.low)))

    def log_density(self, value: Any) -> float:
        """The logarithm of the density; for a vector, or several values, of their joint density."""
        if type(self.low) is float and isinstance(value, float | int):
            return -math.log(self.high - self.low) if self.low <= value <= self.high else -math.inf
        inside = (self.low <= np.asarray(value)) & (np.asarray(value) <= self.high)
        return float(np.where(inside, -np.log(self.high - self.low), -np.inf).sum())

    def __repr__(self) -> str:
        return f"Uniform({show(self.low)}, {show(self.high)})"


def _parameters(first: Any, second: Any) -> tuple[Any, Any]:
    """Two floats, or two arrays of one shape."""
    if isinstance(first, float | int) and isinstance(second, float | int):
        return float(first), float(second)
    first, second = np.array(first, dtype=np.float64), np.array(second, dtype=np.float64)
    try:
        zeros = np.zeros(np.broadcast(first, second).shape)
    except ValueError:
        raise AmbleError(f"Parameters of the shapes {first.shape} and {second.shape} do not go together.") from None
    return (first + zeros, second + zeros) if zeros.ndim else (float(first), float(second))


def _everywhere(holds: Any) -> bool:
    return holds if type(holds) is bool else bool(holds.all())
