"""The text that a model was trained on, and the test of whether a sentence copies it."""

from functools import cached_property
from typing import Any

import numpy as np

from amble.kernels.arrays import Array, offsets_of
from amble.kernels.compiler import Kernel
from amble.kernels.ranks import sorting
from amble.markov.paths import Paths

_FIRST, _SECOND = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)


class Source:
    """`tokens` has a 0 after each sentence. Unless `is_whole`, some text behind the counts is not in it."""

    def __init__(self, tokens: Array, is_whole: bool = True) -> None:
        self.tokens, self.is_whole = tokens, is_whole
        self._bits = min(max(1, len(tokens).bit_length() - 1), 26)
        self._digests: dict[int, set[int]] = {}

    def copies(self, sentences: Paths[Any], longest_runs: Array) -> Array:
        """For each sentence, whether it is one of the source, or repeats more words of one than its longest run."""
        codes, offsets, lengths = sentences.codes.astype(np.int32), sentences.offsets, sentences.lengths - 1
        copied = longest_runs < 1
        if (by_run := ~copied & (longest_runs < lengths)).any():
            search = _repeats_run.sized(8 * len(codes))
            runs = np.where(by_run, longest_runs + 1, len(codes) + 1)
            copied |= search(self.tokens, *self._pairs, codes, self._buckets(codes), offsets, runs)
        for number in np.flatnonzero(longest_runs >= lengths).tolist():
            sentence = codes[offsets[number] : offsets[number + 1]]
            copied[number] = hash(sentence.tobytes()) in self._sentences_of(len(sentence))
        return np.asarray(copied)

    def _buckets(self, codes: Array) -> Array:
        """A hash of each pair of neighbours."""
        unsigned = codes.view(np.uint32)
        return np.asarray((unsigned[:-1] * _FIRST + unsigned[1:]) * _SECOND >> np.uint32(32 - self._bits))

    @cached_property
    def _pairs(self) -> tuple[Array, Array]:
        """Where each bucket begins, and the positions in the source of its pairs."""
        positions, buckets = sorting(self._buckets(self.tokens).astype(np.int64))
        return offsets_of(np.bincount(buckets, minlength=1 << self._bits)), positions

    def _sentences_of(self, length: int) -> set[int]:
        if length not in self._digests:
            firsts = self._offsets[:-1][np.diff(self._offsets) == length].tolist()
            self._digests[length] = {hash(self.tokens[first : first + length].tobytes()) for first in firsts}
        return self._digests[length]

    @cached_property
    def _offsets(self) -> Array:
        return np.append(0, np.flatnonzero(self.tokens == 0) + 1)


@Kernel
def _repeats_run(
    tokens: Array, starts: Array, positions: Array, codes: Array, buckets: Array, offsets: Array, runs: Array
) -> Array:
    """For each sentence, whether so many of its words in a row stand in the source.

    Each window is looked up at its rarest pair, and every match there is followed both ways.
    """
    found = np.zeros(len(runs), np.bool_)
    sizes = starts[buckets + np.uint32(1)] - starts[buckets]
    for sentence in range(len(runs)):
        first, last, run, tried = offsets[sentence], offsets[sentence + 1] - 1, runs[sentence], -1
        for window in range(first, last - run + 1):
            anchor = window
            for place in range(window + 1, window + run - 1):
                if sizes[place] < sizes[anchor]:
                    anchor = place
            if anchor == tried or found[sentence]:
                continue
            tried = anchor
            for entry in range(starts[buckets[anchor]], starts[buckets[anchor]] + sizes[anchor]):
                shift, low, high = positions[entry] - anchor, anchor, anchor
                while high < last and tokens[high + shift] == codes[high]:
                    high += 1
                while low > first and low + shift > 0 and tokens[low - 1 + shift] == codes[low - 1]:
                    low -= 1
                if high - low >= run:
                    found[sentence] = True
                    break
    return found
