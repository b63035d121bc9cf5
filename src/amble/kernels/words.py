"""Random 64-bit words for kernels: SplitMix64 (Steele, Lea and Flood, 2014).

A stream is one word, advanced by adding STRIDE and read through `scramble`. So every path or block can have
a stream of its own, and results do not depend on how the work is spread over threads.
"""

from typing import Any

import numpy as np

from amble.kernels.compiler import helper

STRIDE = np.uint64(0x9E3779B97F4A7C15)


@helper
def scramble(stream: Any) -> Any:
    """The random word at this position of a stream."""
    word = (stream ^ (stream >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@helper
def substream(seed: Any, number: Any) -> Any:
    """The start of the stream with this number."""
    return scramble(seed + np.uint64(number) * STRIDE)
