"""What a user can say about how a table is to be read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, TypeAlias, get_args

from amble.base.display import show
from amble.base.errors import AmbleError

Layout: TypeAlias = Literal["matrix", "edges", "series", "lines", "letters", "log", "panel", "paths"]
Case: TypeAlias = Literal["keep", "fold"]
Dates: TypeAlias = Literal["day-first", "month-first", "year-first"]
DecimalMark: TypeAlias = Literal["point", "comma"]
Values: TypeAlias = Literal["probabilities", "percents", "counts"]
BlankLines: TypeAlias = Literal["skip", "break"]

NO_COLUMN = "none"


@dataclass(frozen=True)
class Options:
    """Whatever is left as None is worked out from the table, or asked for. docs/data-files.md explains each."""

    layout: Layout | None = None
    id: str | None = None
    time: str | None = None
    state: str | None = None
    weight: str | None = None
    gap: str | float | timedelta | None = None
    separate_files: bool = False
    case: Case | None = None
    dates: Dates | None = None
    decimal: DecimalMark | None = None
    values: Values | None = None
    missing: Sequence[str] = ()
    blank_lines: BlankLines | None = None
    header: bool | None = None
    sheet: str | None = None
    where: tuple[str, str] | None = None

    def __post_init__(self) -> None:
        kinds = {"layout": Layout, "case": Case, "dates": Dates, "decimal": DecimalMark, "values": Values}
        for name, kind in (kinds | {"blank_lines": BlankLines}).items():
            if (given := getattr(self, name)) not in (None, *get_args(kind)):
                raise AmbleError(f"{name} must be one of {', '.join(get_args(kind))}, not {show(given)}.")
        if isinstance(self.missing, str):
            object.__setattr__(self, "missing", [self.missing])
