"""Cells as labels: trimmed, normalised, and checked for clashes of case."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.options import Options
from amble.kernels.arrays import Array
from amble.markov.space import Labels

MISSING = -1
"""The code of a missing state."""

_EDGES = re.compile(r"^[\s\u200b\ufeff\u200e\u200f]+|[\s\u200b\ufeff\u200e\u200f]+$")
_FORMULA = re.compile(r"['\s]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NARROW = {point + 0xFEE0: point for point in range(128) if chr(point).isalnum()}  # from full-width letters and digits
_PLAIN_NUMBER = re.compile(r"[+-]?\d{1,30}(\.\d+)?", re.ASCII)


def tidy(cell: str) -> str:
    return cell.strip() if cell.isascii() else unicodedata.normalize("NFC", _EDGES.sub("", cell))


def guarded(label: str) -> str:
    """A label that no spreadsheet takes for a formula. Reading it takes the guard off again."""
    return f"'{label}" if _FORMULA.match(label) and not _PLAIN_NUMBER.fullmatch(label) else label


def label_of(cell: str) -> str:
    text = tidy(cell).translate(_NARROW)
    return text[1:] if text[:1] == "'" and guarded(text[1:]) == text else text


def words(name: str) -> list[str]:
    """The words of a column's name: `CustomerId` and `customer_id` have the same."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def natural_order(labels: Iterable[Any]) -> list[Any]:
    """Sorted as people would: 2 before 10."""

    def key(label: Any) -> tuple[Any, ...]:
        if not isinstance(label, str):
            return 0, label
        if _PLAIN_NUMBER.fullmatch(label):
            return 1, float(label), label
        return 2, re.sub(r"\d+", lambda digits: digits[0].zfill(20), label.casefold()), label

    return sorted(labels, key=key)


def coded(cells: Sequence[str], options: Options, restore: Callable[[str], Any]) -> tuple[Labels, Array]:
    """The states that some distinct cells name, and each cell's code."""
    missing = {"", *map(tidy, options.missing)}
    states = [
        None if text in missing else restore(text.casefold() if options.case == "fold" else text)
        for text in map(label_of, cells)
    ]
    labels = Labels(natural_order(set(states) - {None}))
    if options.case is None:
        refuse_case_clash(labels)
    return labels, np.array([labels.codes.get(state, MISSING) for state in states], dtype=np.int32)


def refuse_case_clash(states: Iterable[Any]) -> None:
    seen: dict[str, str] = {}
    for state in states:
        if isinstance(state, str) and (other := seen.setdefault(state.casefold(), state)) != state:
            raise AmbleError(
                f"The states {show(other)} and {show(state)} differ only in case. "
                'Give case="fold" if they are one state, or case="keep" if they are two.'
            )
