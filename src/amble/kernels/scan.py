"""From UTF-8 bytes to numbered words."""

from typing import Any

import numpy as np

from amble.kernels.arrays import Array
from amble.kernels.compiler import Kernel

_FNV_START, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


def scan(text: bytes) -> tuple[Array, Array, bytes]:
    """Each word's code, the line ends before it (up to 2), and the distinct words, each followed by a space."""
    data = np.frombuffer(text + b" ", dtype=np.uint8)
    most = len(data) // 2 + 1
    codes, breaks, spelled = np.empty(most, np.int32), np.empty(most, np.uint8), np.empty(len(data) + 1, np.uint8)
    bits = max(4, len(data).bit_length() - 6)
    while (found := _scan.sized(len(data))(data, bits, codes, breaks, spelled))[0] < 0:
        bits += 2
    return codes[: found[0]], breaks[: found[0]].copy(), spelled[: found[1]].tobytes()


@Kernel
def _scan(data: Array, bits: int, codes: Array, breaks: Array, spelled: Array) -> tuple[int, Any]:
    """Returns the number of words and the bytes spelled, or -1 where 2**bits slots are too few."""
    slots, starts = np.zeros(1 << bits, np.int32), np.zeros((1 << bits) // 2 + 2, np.uint64)
    one, mask = np.uint64(1), np.uint64((1 << bits) - 1)
    words, distinct, line_ends, place, size = 0, 0, 0, np.uint64(0), np.uint64(len(data))
    while place < size:
        byte = data[place]
        if byte <= 32 and (byte >= 28 or 9 <= byte <= 13):
            line_ends += int(byte == 10)
            place += one
            continue
        first, digest = place, _FNV_START
        while byte > 32 or not (byte >= 28 or 9 <= byte <= 13):
            digest = (digest ^ np.uint64(byte)) * _FNV_PRIME
            place += one
            byte = data[place]
        length, slot = place - first, (digest * _SPREAD) >> np.uint64(64 - bits)
        while slots[slot]:
            number = np.uint64(slots[slot])
            start, same = starts[number - one], np.uint64(0)
            if starts[number] - start == length + one:
                while same < length and spelled[start + same] == data[first + same]:
                    same += one
                if same == length:
                    break
            slot = (slot + one) & mask
        if not slots[slot]:
            if distinct + 2 == len(starts):
                return -1, 0
            start = starts[distinct]
            for offset in range(length):
                spelled[start + np.uint64(offset)] = data[first + np.uint64(offset)]
            spelled[start + length] = 32
            distinct += 1
            slots[slot], starts[distinct] = distinct, start + length + one
        codes[words], breaks[words] = slots[slot] - 1, min(line_ends, 2)
        words, line_ends = words + 1, 0
    return words, np.int64(starts[distinct])
