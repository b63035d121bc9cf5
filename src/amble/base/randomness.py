"""What `rng=` accepts, turned into what each sampler needs."""

import os
import random
from collections.abc import Callable
from operator import index
from typing import TYPE_CHECKING, Any, TypeAlias

from amble.base.display import show
from amble.base.errors import AmbleError

if TYPE_CHECKING:
    import numpy as np

Rng: TypeAlias = "int | np.random.Generator | random.Random | None"
Bits: TypeAlias = Callable[[int], int]

_unseeded = random.Random()
unseeded_bits = _unseeded.getrandbits
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unseeded.seed)

_FLOAT_BITS = 53
_FLOAT_SCALE = float(1 << _FLOAT_BITS)


def bit_source(rng: Any) -> Bits:
    """A function that gives a whole number of so many random bits. Imports no NumPy."""
    if rng is None:
        return unseeded_bits
    if isinstance(rng, random.Random):
        return rng.getrandbits
    if not hasattr(rng, "bit_generator"):
        return random.Random(_seed(rng)).getrandbits

    def bits(count: int) -> int:
        if count <= _FLOAT_BITS:
            return int(rng.random() * _FLOAT_SCALE) >> (_FLOAT_BITS - count)
        return int.from_bytes(rng.bytes((count + 7) // 8)) >> (-count % 8)

    return bits


def generator(rng: Any) -> "np.random.Generator":
    """A NumPy generator: the given one, or a new one seeded from `rng`."""
    import numpy as np

    if isinstance(rng, np.random.Generator):
        return rng
    if rng is None or isinstance(rng, random.Random):
        return np.random.default_rng(bit_source(rng)(128))
    return np.random.default_rng(_seed(rng))


def below(bound: int, bits: Bits) -> int:
    """A uniform whole number from 0 to bound - 1."""
    width = (bound - 1).bit_length()
    while (value := bits(width)) >= bound:
        pass
    return value


def _seed(rng: Any) -> int:
    try:
        seed = index(rng)
    except TypeError:
        raise TypeError(
            f"rng must be an int, a numpy.random.Generator, a random.Random or None, not {show(rng)}."
        ) from None
    if seed < 0:
        raise AmbleError(f"A seed must be 0 or more, not {show(seed)}.")
    return seed
