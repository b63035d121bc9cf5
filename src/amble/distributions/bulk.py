"""Many draws from a Discrete at once."""

from collections.abc import Collection
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.base.randomness import Bits
from amble.kernels.arrays import Array, object_array, whole_array
from amble.kernels.draw import Alias
from amble.kernels.table import Table


class BulkSampler:
    """The alias table of one distribution, beside its outcomes."""

    def __init__(self, weights: dict[Any, int]) -> None:
        self._outcomes = value_array(weights)
        self._alias = Alias(Table.of_one_row(whole_array(list(weights.values()))))

    def draws(self, count: int, bits: Bits) -> Array:
        if count > limits.SAMPLED_VALUES:
            raise LimitError(f"{count:,} draws pass the limit of {limits.SAMPLED_VALUES:,}. Draw them in batches.")
        return self._alias.draws(count, self._outcomes, bits)


def value_array(values: Collection[Any]) -> Array:
    """A numeric array where that changes no value, and otherwise an array of the objects themselves."""
    kinds = set(map(type, values))
    if all(issubclass(kind, int | float | complex | np.number | np.bool_) for kind in kinds):
        listed = list(values)
        numbers = np.array(listed)
        plain = all(kind.__module__ in ("builtins", "numpy") for kind in kinds)  # an IntEnum keeps its name
        if plain and (kinds == {float} or numbers.dtype.kind in "bi" or numbers.tolist() == listed):
            return numbers
    return object_array(values)
