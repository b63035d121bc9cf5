"""What it takes to be a distribution."""

from typing import Any, Protocol, TypeVar, runtime_checkable

T_co = TypeVar("T_co", covariant=True)


@runtime_checkable
class Distribution(Protocol[T_co]):
    """Anything with `sample(rng=None)`. amble calls a user's own with a NumPy `Generator`."""

    def sample(self, rng: Any = None) -> T_co:
        """One draw."""
        ...


def is_distribution(value: object) -> bool:
    """Whether `value` can be sampled. A class cannot, nor a data frame, whose `sample` picks rows."""
    return callable(getattr(value, "sample", None)) and not isinstance(value, type) and not hasattr(value, "iloc")
