"""From UTF-8 bytes to numbered words."""

from typing import Any

import numpy as np

from amble.kernels.arrays import Array, mask_of
from amble.kernels.compiler import Kernel

_BASE = np.uint64(257)
_LONGEST_EXACT = np.uint64(7)  # no two words of up to so many bytes share a digest
_SPREAD = np.uint64(0x9E3779B97F4A7C15)


class Vocabulary:
    """Numbers distinct words from 1 as they first occur, in a hash table over their bytes."""

    def __init__(self) -> None:
        self._size, self._spelled = 0, np.empty(0, np.uint8)
        self._slots, self._ends = np.zeros((16, 2), np.uint64), np.zeros(8, np.uint64)

    def scan(self, text: bytes) -> tuple[Array, Array]:
        """Each word's code, and the line ends before it (up to 2)."""
        data, used = np.frombuffer(text + b" ", dtype=np.uint8), int(self._ends[self._size])
        if used + len(data) > len(self._spelled):
            earlier, self._spelled = self._spelled[:used], np.empty(2 * used + len(data), np.uint8)
            self._spelled[:used] = earlier
        codes, breaks = np.empty(len(data) // 2, np.int32), np.empty(len(data) // 2, np.uint8)
        while (words := self._scan(data, codes, breaks)) < 0:
            self._grow(len(data) >> 2)
        return codes[:words], breaks[:words]

    def words(self) -> list[str]:
        """The word of each code. Code 0 has the empty one."""
        return f" {self._spelled[: self._ends[self._size]].tobytes().decode('utf-8', 'surrogatepass')}".split(" ")[:-1]

    def ending_in(self, *places: str) -> Array:
        """The codes of the words that may end in one character from each string, to judge by last bytes alone."""
        ends, fitting = self._ends[1 : self._size + 1].astype(np.int64), np.ones(self._size, dtype=bool)
        for back, characters in enumerate(reversed(places), start=2):
            allowed = mask_of(list(characters.encode()), 256)
            fitting &= allowed[self._spelled[ends - back]] | (self._spelled[ends - 2] > 127)
        return np.flatnonzero(fitting) + 1

    def _scan(self, data: Array, codes: Array, breaks: Array) -> int:
        shift = np.uint64(65 - len(self._slots).bit_length())
        table = self._slots, shift, self._ends, self._spelled, self._size
        words, self._size = _scan.sized(len(data))(data, *table, codes, breaks)
        return int(words)

    def _grow(self, least: int) -> None:
        """Scanning the known words again, in their order, gives them the same codes in a larger table."""
        known, size = self._spelled[: self._ends[self._size]].copy(), self._size
        known.flags.writeable = False  # as text is, so that one compiled form serves both
        slots = max(2 * len(self._slots), 1 << least.bit_length())
        self._slots, self._ends, self._size = np.zeros((slots, 2), np.uint64), np.zeros(slots // 2, np.uint64), 0
        self._scan(known, np.empty(size, np.int32), np.empty(size, np.uint8))


@Kernel
def _scan(
    data: Array, slots: Array, shift: Any, ends: Array, spelled: Array, distinct: int, codes: Array, breaks: Array
) -> tuple[int, int]:
    """Returns the number of words, or -1 where the table is full, and the number of distinct ones.

    A slot holds a digest and a code. Word c stands in `spelled` from ends[c - 1] to ends[c], with a space after it.
    """
    one, mask = np.uint64(1), np.uint64(len(slots) - 1)
    words, line_ends, place, size = 0, 0, np.uint64(0), np.uint64(len(data))
    while place < size:
        byte = data[place]
        if byte <= 32 and (byte >= 28 or 9 <= byte <= 13):
            line_ends += int(byte == 10)
            place += one
            continue
        first, digest = place, np.uint64(0)
        while byte > 32 or not (byte >= 28 or 9 <= byte <= 13):
            digest = digest * _BASE + np.uint64(byte) + one
            place += one
            byte = data[place]
        length = place - first
        digest = digest << one | np.uint64(length > _LONGEST_EXACT)
        slot = (digest * _SPREAD) >> shift
        while slots[slot, 1]:
            if slots[slot, 0] == digest:
                if length <= _LONGEST_EXACT:
                    break
                start, same = ends[slots[slot, 1] - one], np.uint64(0)
                while same < length and spelled[start + same] == data[first + same]:
                    same += one
                if same == length and spelled[start + same] == 32:
                    break
            slot = (slot + one) & mask
        if not slots[slot, 1]:
            if distinct + 1 == len(ends):
                return -1, distinct
            start = ends[distinct]
            for offset in range(length):
                spelled[start + np.uint64(offset)] = data[first + np.uint64(offset)]
            spelled[start + length] = 32
            distinct += 1
            slots[slot, 0], slots[slot, 1], ends[distinct] = digest, distinct, start + length + one
        codes[words], breaks[words] = slots[slot, 1], min(line_ends, 2)
        words, line_ends = words + 1, 0
    return words, distinct
