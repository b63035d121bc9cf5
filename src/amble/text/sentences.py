"""Where sentences end. Each distinct word is judged once, so the rules cost nothing on a large text."""

import re
from collections.abc import Sequence

import numpy as np

from amble.kernels.arrays import Array, mask_of

_STOPS = ".!?…‼⁇⁈⁉।॥؟۔։።。．！？｡"
_CLOSERS = "\"')]}”’»›“‘」』）】》〉_*"
_OPENERS = "\"'([{“‘«‹„_*"
_FINALS = frozenset(_STOPS + _CLOSERS)
_TITLES = "Mr Mrs Ms Mx Dr Prof St Mt Sr Jr Gen Col Capt Lt Sgt Rev Hon Gov Sen Messrs Mme Mlle Fig Vol vs cf viz pp"
_ABBREVIATIONS = {*_TITLES.split(), *["e.g", "i.e", "E.g", "I.e", "г", "ул", "им", "см", "т.е", "डॉ"]}
_DOUBTFUL = re.compile(r"etc|Inc|Ltd|Co|approx|al|(\w\.)+[^\W\d]|.*\.\.")
_WIDE = r"\u3001-\u30ff\u3400-\u9fff\uff01-\uff65"
_WRAPPED_WIDE = re.compile(rf"\n(?<=[{_WIDE}]\n)(?=[{_WIDE}])")
_WIDE_STOP = re.compile(r"[。！？｡]+[」』）】》〉”’]*")


def spaced_after_wide_stops(text: str) -> str:
    """Chinese and Japanese have no space after a sentence, and none where a line is wrapped."""
    return _WIDE_STOP.sub(r"\g<0> ", _WRAPPED_WIDE.sub("", text))


def sentence_ends(words: Sequence[str], codes: Array) -> Array:
    """The mask of the places in `codes` whose word closes a sentence."""
    sure, doubtful = [], []
    for code, word in enumerate(words):
        if word[-1:] in _FINALS and (bare := word.rstrip(_CLOSERS)) and bare[-1] in _STOPS:
            stem = bare[:-1].lstrip(_OPENERS)
            is_initial = len(stem) == 1 and stem.isupper() and stem != "I"
            if bare[-1] == "." and (stem in _ABBREVIATIONS or is_initial) and bare == word:
                continue
            if bare != word or bare[-1] == "…" or (("." in stem or len(stem) < 7) and _DOUBTFUL.fullmatch(stem)):
                doubtful.append(code)
            else:
                sure.append(code)
    ends = mask_of(sure, len(words))[codes]
    if doubtful:  # after a quotation or an ellipsis, a small letter shows that the sentence goes on
        places = np.flatnonzero(mask_of(doubtful, len(words))[codes[:-1]])
        ends[places] = [not words[code][0].islower() for code in codes[places + 1].tolist()]
    return np.asarray(ends)
