"""From text to one array of codes, with the code 0 after each sentence."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice, repeat
from typing import Any, Literal, TypeAlias

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.kernels.arrays import Array, mask_of, offsets_of, renumbering, spans, with_gaps
from amble.kernels.scan import Vocabulary
from amble.markov.paths import Paths
from amble.markov.space import Labels
from amble.text.sentences import sentence_ends, spaced_after_wide_stops

Text: TypeAlias = str | Iterable[str]
Unit: TypeAlias = Literal["word", "char"]
Split: TypeAlias = Literal["sentence", "line"]

END = None
"""The state that closes every sentence. No word can be mistaken for it."""

CHUNK = 1 << 21
_OTHER_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def tokenise(text: Text, unit: Unit, split: Split) -> Paths[Any]:
    """The sentences, each closed by END, which has the code 0."""
    for name, value, allowed in (("unit", unit, ("word", "char")), ("split", split, ("sentence", "line"))):
        if value not in allowed:
            raise AmbleError(f'{name} must be "{allowed[0]}" or "{allowed[1]}", not {show(value)}.')
    vocabulary, parts, breaks = Vocabulary(), [], []
    with progress("Reading") as advance:
        for chunk in _whole_words(_pieces(text)):
            codes, line_ends = vocabulary.scan(_with_plain_spaces(chunk, split).encode("utf-8", "surrogatepass"))
            parts.append(codes.copy())
            breaks.append(line_ends >= (1 if split == "line" else 2))
            advance(len(chunk))
    words, codes = vocabulary.words(), np.concatenate(parts)
    del parts
    ends = np.append(np.concatenate(breaks)[1:], True)[: len(codes)]
    if split == "sentence":
        ends |= sentence_ends(vocabulary, words, codes)
    del vocabulary
    if unit == "char":
        return _spelled_out(words, codes, ends)
    stops = np.flatnonzero(ends) + 1
    offsets = np.append(0, stops + np.arange(1, len(stops) + 1))
    return Paths(Labels([END, *words[1:]]), with_gaps(codes, stops), offsets)


def sentences_of(labels: Labels, tokens: Array) -> Paths[Any]:
    return Paths(labels, tokens, np.append(0, np.flatnonzero(tokens == 0) + 1))


def _pieces(text: Any) -> Iterator[str]:
    if isinstance(text, str):
        yield from (text[first : first + CHUNK] for first in range(0, len(text), CHUNK))
        return
    if isinstance(text, bytes | os.PathLike) or not isinstance(text, Iterable):
        raise TypeError(f"Expected a string, or lines such as those of open(path), not {show(text)}.")
    remaining, count = iter(text), 1
    while lines := list(islice(remaining, count)):
        try:
            piece = "\n".join([*map(str.removesuffix, lines, repeat("\n")), ""])
        except TypeError:
            line = next(line for line in lines if not isinstance(line, str))
            raise TypeError(f"Expected lines of text, but got {show(line)}. Open a file in text mode.") from None
        yield piece
        count = min(64 * count, count * CHUNK // len(piece) + 1)


def _whole_words(pieces: Iterator[str]) -> Iterator[str]:
    """The same text, cut only where a run of spaces begins."""
    held = next(pieces, "").removeprefix("\ufeff")
    for piece in pieces:
        cut = len(held[: max(held.rfind(" "), held.rfind("\n"), 0)].rstrip())
        yield held[:cut]
        held = held[cut:] + piece
    yield held


def _with_plain_spaces(text: str, split: Split) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    for space in _OTHER_SPACES:
        text = text.replace(space, " ")
    return spaced_after_wide_stops(text) if split == "sentence" else text


def _spelled_out(words: list[str], codes: Array, ends: Array) -> Paths[Any]:
    """The characters of the words, with one space between those of a sentence."""
    points = np.frombuffer(" ".join([*words, ""]).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    seen = mask_of(points, int(points.max()) + 1)
    seen[ord(" ")] = not ends.all()
    letters, lengths = renumbering(seen)[points] + np.int32(1), np.array([len(word) + 1 for word in words])
    firsts, parts = offsets_of(lengths), [np.empty(0, np.int32)]
    for first in range(0, len(codes), CHUNK // 8):
        part = codes[first : first + CHUNK // 8]
        parts.append(letters[spans(firsts[part], lengths[part])])
        parts[-1][(np.cumsum(lengths[part]) - 1)[ends[first : first + len(part)]]] = 0
    return sentences_of(Labels([END, *map(chr, np.flatnonzero(seen).tolist())]), np.concatenate(parts))
