"""Where sentences end. Each distinct word is judged once, so the rules cost nothing on a large text."""

import re
from collections.abc import Sequence

import numpy as np

from amble.kernels.arrays import Array, mask_of
from amble.kernels.scan import Vocabulary

_STOPS = ".!?…‼⁇⁈⁉।॥؟۔։።。．！？｡"
_CLOSERS = "\"')]}”’»›“‘」』）】》〉_*"
_OPENERS = "\"'([{“‘«‹„_*"
_TITLES = "Mr Mrs Ms Mx Dr Prof St Mt Sr Jr Gen Col Capt Lt Sgt Rev Hon Gov Sen Messrs Mme Mlle Fig Vol vs cf viz pp"
_ABBREVIATIONS = {*_TITLES.split(), *["e.g", "i.e", "E.g", "I.e", "г", "ул", "им", "см", "т.е", "डॉ"]}
_MAY_GO_ON = {"etc", "Inc", "Ltd", "Co", "approx", "al"}
_DOTTED = re.compile(r"(\w\.)+[^\W\d]|.*\.\.")
_WIDE = r"\u3001-\u30ff\u3400-\u9fff\uff01-\uff65"
_WRAPPED_WIDE = re.compile(rf"\n(?<=[{_WIDE}]\n)(?=[{_WIDE}])")
_WIDE_STOPS = "。！？｡"
_WIDE_STOP = re.compile(rf"[{_WIDE_STOPS}]+[」』）】》〉”’]*")


def spaced_after_wide_stops(text: str) -> str:
    """Chinese and Japanese have no space after a sentence, and none where a line is wrapped."""
    text = _WRAPPED_WIDE.sub("", text)
    return _WIDE_STOP.sub(r"\g<0> ", text) if any(stop in text for stop in _WIDE_STOPS) else text


def sentence_ends(vocabulary: Vocabulary, words: Sequence[str], codes: Array) -> Array:
    """The mask of the places in `codes` whose word closes a sentence."""
    sure, doubtful = list[int](), list[int]()
    for code in np.append(vocabulary.ending_in(_STOPS), vocabulary.ending_in(_STOPS + _CLOSERS, _CLOSERS)).tolist():
        word = words[code]
        if not (bare := word.rstrip(_CLOSERS)) or (stop := bare[-1]) not in _STOPS:
            continue
        stem = bare[:-1].lstrip(_OPENERS)
        if bare != word or stop == "…":
            doubtful.append(code)
        elif stop != "." or not (stem in _ABBREVIATIONS or (len(stem) == 1 and stem.isupper() and stem != "I")):
            (doubtful if stem in _MAY_GO_ON or ("." in stem and _DOTTED.fullmatch(stem)) else sure).append(code)
    ends = mask_of(sure, len(words))[codes]
    if doubtful:  # after a quotation or an ellipsis, a small letter shows that the sentence goes on
        places = np.flatnonzero(mask_of(doubtful, len(words))[codes[:-1]])
        ends[places] = [not words[code][0].islower() for code in codes[places + 1].tolist()]
    return np.asarray(ends)
