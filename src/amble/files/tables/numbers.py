"""Numbers as they are typed in tables: `0.25`, `0,25`, `25%`, `1/4`, `1,250`, `$ 20`."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.options import DecimalMark
from amble.kernels.arrays import Array


class Typed(NamedTuple):
    value: int | float | Fraction
    rounding: float  # half a unit of its last printed digit; 0 for a fraction
    is_percent: bool = False


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' \u2019]\d{{3}})+"
    digits = rf"(?=[{mark}]?\d)({grouped}|\d{{0,300}})(?:[{mark}](\d{{0,400}}))?(?:e([+-]?\d{{1,3}}))?"
    return re.compile(rf"([+-]?)[$€£¥]? ?{digits} ?(?:(%)|[$€£¥])?", re.IGNORECASE)


_PATTERNS = {"point": _pattern(".", ","), "comma": _pattern(",", ".")}
_FRACTION = re.compile(r"([+-]?\d{1,4000}) ?[/\u2044] ?(0*[1-9]\d{0,4000})")
_LOSS = re.compile(r"\(([$€£¥]?[\d., ]+)\)|[$€£¥] ?-(\d.*)")  # as accountants write it
_PLAIN = re.compile(r"[0-9.eE+ -]*")
_DASHES = ("", "-", "\u2013", "\u2014", ".")


def _plain(cell: str) -> str:
    return (cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("\u2212", "-")).strip()


def parse(cell: str, mark: str) -> Typed | None:
    """The number in a cell, where a blank or a dash is 0; or None."""
    text = _plain(cell)
    if found := _PATTERNS[mark].fullmatch(text):
        sign, whole, decimals, exponent, percent = found.groups("")
        whole, power = whole if whole.isdigit() else re.sub(r"\D", "", whole), int(exponent or 0) - 2 * bool(percent)
        if not (decimals or exponent or percent):
            return Typed(int(sign + whole), 0.5 * (int(whole) != 0))
        value = float(f"{sign}{whole or 0}.{decimals}e{power}")
        return Typed(value, float(f"0.5e{power - len(decimals)}") if value or decimals else 0, bool(percent))
    if (found := _LOSS.fullmatch(text)) and (size := parse(found[1] or found[2], mark)):
        return size._replace(value=-size.value)
    if found := _FRACTION.fullmatch(text):
        return Typed(Fraction(int(found[1]), int(found[2])), 0)
    return Typed(0, 0) if text in _DASHES else None


def is_number(cell: str) -> bool:
    return any(parse(cell, mark) for mark in _PATTERNS)


def parse_all(
    cells: Iterable[str], mark: DecimalMark | None, separator: str, place: Callable[[str], str]
) -> dict[str, Typed]:
    """Each distinct cell's number, all with one decimal mark. Where both fit, the separator may tell."""
    distinct = list(dict.fromkeys(cells))
    marks: list[DecimalMark] = [mark] if mark else ["point", "comma"]
    readings: list[dict[str, Typed]] = []
    for each in marks:
        readings.append({})
        for cell in distinct:
            if (number := parse(cell, each)) is None:
                break
            readings[-1][cell] = number
        if len(readings[-1]) == len(distinct) and _suits(separator, distinct):
            return readings[-1]
    furthest = max(readings, key=len)
    if len(furthest) < len(distinct):
        cell = distinct[len(furthest)]
        problem = "has another decimal mark than the other numbers" if is_number(cell) else "is not a number"
        raise AmbleError(f"{place(cell)}: {show(cell)} {problem}.")
    if len(readings[0]) == len(readings[-1]):
        for cell in distinct:
            if (first := readings[0][cell].value) != (second := readings[-1][cell].value):
                raise AmbleError(
                    f"{place(cell)}: {show(cell)} may be {first} or {second}. "
                    'Name the decimal mark: decimal="point" or decimal="comma".'
                )
    return furthest


def parse_plain(cells: list[str], mark: DecimalMark | None, separator: str) -> Array | None:
    """The same values at once, if all are written as programs write them, are not negative, and fit a float."""
    if mark == "comma" or not (mark or _suits(separator, cells)) or not _PLAIN.fullmatch(" ".join(cells)):
        return None
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        return None
    return values if ((values >= 0) & (values < 2**53)).all() else None


def _suits(separator: str, cells: list[str]) -> bool:
    """Whether a decimal point goes without saying. Files with semicolons come from where it is a comma."""
    return separator == "," or (separator != ";" and not any("," in cell for cell in cells))
