"""A result as titled tables, which can be shown as text, JSON, CSV or HTML."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from amble.base.display import in_full, printable, text_table
from amble.files.export import csv_line
from amble.files.tables.labels import guarded


@dataclass(frozen=True)
class Section:
    """A cell is a label, a number, or None where nothing applies."""

    title: str = ""
    text: str = ""
    header: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()

    @property
    def label_columns(self) -> int:
        """How many columns hold labels, before the numbers begin."""
        first = self.rows[0] if self.rows else self.header
        return next((column for column, value in enumerate(first) if not isinstance(value, str)), len(first))

    def as_text(self) -> str:
        import textwrap

        parts = [self.title, *(textwrap.fill(printable(line), 100) for line in self.text.splitlines())]
        if self.rows:
            cells = [list(map(shown, row)) for row in self.rows]
            parts.append(text_table(list(map(printable, self.header)), cells, self.label_columns))
        return "\n".join(filter(None, parts))

    def as_records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, map(for_json, row))) for row in self.rows]

    def as_csv(self) -> Iterator[str]:
        for row in (self.header, *self.rows):
            yield csv_line(guarded(x) if isinstance(x, str) else "" if x is None else str(for_json(x)) for x in row)


def shown(value: Any) -> str:
    """A cell for reading. A float has the 8 digits that are assured."""
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, float):
        return f"{value:.8g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else in_full(value)


def rounded(value: Any) -> str:
    """A cell for a reader who wants the gist."""
    if not isinstance(value, float):
        return shown(value)
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.4g}"


def for_json(value: Any) -> Any:
    """Fractions and infinities are strings, since JSON has neither."""
    if isinstance(value, Fraction):
        return in_full(value)
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
