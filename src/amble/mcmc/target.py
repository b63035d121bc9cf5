"""The density that a sampler aims at, and the densities of users' distributions."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.rationals import as_fraction, logarithm
from amble.distributions.discrete import Discrete
from amble.kernels.arrays import Array
from amble.kernels.compiler import dispatcher
from amble.kernels.metropolis import copy_into


class DensityError(AmbleError):
    """A density that is no number at `point`. `draws` holds the draws before it, if there are any."""

    def __init__(self, message: str, point: Any = None) -> None:
        super().__init__(message)
        self.point = point
        self.draws: Any = None


def shown_point(point: Any) -> str:
    return show(point.tolist() if isinstance(point, np.ndarray | np.generic) else point)


class Target:
    def __init__(self, function: Callable[[Any], Any], *, is_log: bool) -> None:
        self.function, self.is_log = function, is_log
        self.is_compiled = type(function).__module__.startswith("numba.") and hasattr(function, "py_func")

    def unchecked(self, state: Any) -> float:
        """The log density, which is NaN where the density is negative."""
        value = self.function(state.copy() if isinstance(state, np.ndarray) else state)
        if type(value) is not float:
            if not self.is_log and isinstance(value, int | Fraction):
                return logarithm(Fraction(value)) if value >= 0 else math.nan
            try:
                value = float(value.item() if isinstance(value, np.ndarray) else value)
            except (TypeError, ValueError):
                raise DensityError(
                    f"The density at {shown_point(state)} must be one number, not {show(value)}.", state
                ) from None
        return value if self.is_log else math.log(value) if value > 0 else -math.inf if value == 0 else math.nan

    def __call__(self, state: Any) -> float:
        if not (height := self.unchecked(state)) < math.inf:
            raise self.no_number(state, height)
        return height

    def no_number(self, state: Any, height: float) -> DensityError:
        name, outside = ("log density", "-inf") if self.is_log else ("density", "0")
        value = "+inf" if height == math.inf else "NaN" if self.is_log else "NaN or negative"
        return DensityError(
            f"The {name} is {value} at {shown_point(state)}. Return {outside} where a state is impossible.", state
        )

    def at_start(self, state: Any) -> float:
        if (height := self(state)) == -math.inf:
            underflow = "" if self.is_log else ", or give log_density= if it has only underflowed"
            raise DensityError(
                f"The density is 0 at the start, {shown_point(state)}. Start where it is positive{underflow}.", state
            )
        return height

    def ratio(self, state: Any, other: Any) -> Fraction:
        """The density at `state` over that at `other`: exact if the density was given as such."""
        if (height := self(state)) == -math.inf:
            return Fraction(0)
        if self.is_log:
            return Fraction(math.exp(max(min(height - self(other), 700), -700)))
        return as_fraction(self.function(state)) / as_fraction(self.function(other))

    def of_vectors(self, *, is_scalar: bool) -> Callable[[Array, Array], float]:
        """The log density as the tuned loop calls it. The user's function only ever gets a copy of the point."""
        if self.is_compiled:
            return _compiled(self.function, self.is_log, is_scalar)  # type: ignore[no-any-return]
        unchecked = self.unchecked
        return (lambda point, _: unchecked(point.item())) if is_scalar else (lambda point, _: unchecked(point))


@lru_cache(maxsize=32)
def _compiled(function: Any, is_log: bool, is_scalar: bool) -> Any:
    def of_number(point: Array, scratch: Array) -> Any:
        return np.float64(function(point[0])) if is_log else np.log(np.float64(function(point[0])))

    def of_vector(point: Array, scratch: Array) -> Any:
        copy_into(point, scratch)
        return np.float64(function(scratch)) if is_log else np.log(np.float64(function(scratch)))

    return dispatcher(of_number if is_scalar else of_vector, cached=False)


class FromScipy:
    """A frozen SciPy distribution, with amble's names."""

    def __init__(self, frozen: Any) -> None:
        self.frozen = frozen

    def sample(self, rng: Any = None) -> Any:
        value = self.frozen.rvs(random_state=rng)
        return value.item() if isinstance(value, np.generic) else value

    def __repr__(self) -> str:
        return "a SciPy distribution"


def adopted(distribution: Any) -> Any:
    return FromScipy(distribution) if hasattr(distribution, "rvs") else distribution


def log_chance(distribution: Any, value: Any) -> float | None:
    """The log density or log probability of a value, or None where the distribution cannot tell."""
    if isinstance(distribution, Discrete):
        weight = distribution.weight(value)
        return math.log(weight) - math.log(distribution.total_weight) if weight else -math.inf
    source = distribution.frozen if isinstance(distribution, FromScipy) else distribution
    # Some SciPy classes have both: a pmf that is 0 everywhere, or a pdf that is infinite at each outcome.
    has_masses = hasattr(getattr(source, "dist", source), "logpmf")
    for name in ("log_density", *["logpmf"] * has_masses, "logpdf"):
        if callable(method := getattr(source, name, None)):
            result = method(value)
            result = result if type(result) is float else float(np.sum(result))
            if name != "logpmf" or result > -math.inf or not hasattr(getattr(source, "dist", source), "logpdf"):
                return result
    for name in ("density", "pdf", "pmf", "probability"):
        if callable(method := getattr(source, name, None)):
            with np.errstate(divide="ignore"):
                return float(np.log(np.asarray(method(value), dtype=np.float64)).sum())
    return None
