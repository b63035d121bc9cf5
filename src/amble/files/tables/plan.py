"""How a sheet is to be read, and the account of how that went."""

from collections import Counter
from dataclasses import dataclass, field

from amble.base.display import counting, printable
from amble.files.tables.options import Layout
from amble.files.tables.sheet import Sheet

_LAYOUT_NAMES = {
    "matrix": "a matrix",
    "edges": "an edge list",
    "series": "a series",
    "lines": "one sequence a line",
    "letters": "letters",
    "log": "an event log",
    "panel": "a panel",
    "paths": "paths",
}


@dataclass(frozen=True)
class Plan:
    """`roles` gives the columns that play each part, such as "state". `cells` are those of a matrix or panel."""

    sheet: Sheet
    layout: Layout
    has_header: bool
    roles: dict[str, list[int]] = field(default_factory=dict)
    cells: list[int] = field(default_factory=list)

    @property
    def is_chain(self) -> bool:
        return self.layout in ("matrix", "edges")

    def column(self, role: str) -> int | None:
        return self.roles[role][0] if self.roles.get(role) else None

    def describe(self) -> str:
        def title(column: int) -> str:
            return self.sheet.title(column, self.has_header)

        parts = [f"{role} {' + '.join(map(title, columns))}" for role, columns in self.roles.items() if columns]
        if self.layout == "panel":
            parts.append(f"states {title(self.cells[0])} to {title(self.cells[-1])}")
        used = {*self.cells, *(column for columns in self.roles.values() for column in columns)}
        if used and (unused := [column for column in self.sheet.columns if column not in used]):
            parts.append(f"not using {', '.join(map(title, unused[:5]))}{', ...' * (len(unused) > 5)}")
        return _LAYOUT_NAMES[self.layout] + (f" ({', '.join(parts)})" if parts else "")


@dataclass
class Account:
    """What was read, and all that was changed or left out on the way. Keys of `tally` take a count for {}."""

    paths: int = 0
    transitions: int = 0
    tally: Counter[str] = field(default_factory=Counter)
    remarks: list[str] = field(default_factory=list)

    def add(self, other: "Account") -> None:
        self.paths += other.paths
        self.transitions += other.transitions
        self.tally.update(other.tally)
        self.remarks = list(dict.fromkeys(self.remarks + other.remarks))

    def line(self, source: str, layout: str) -> str:
        counted = [f"{counting(self.paths, 'path')}, {counting(self.transitions, 'transition')}"] * bool(self.paths)
        tallied = [
            text.format(f"{count:,}").replace("(s)", "s" * (count != 1)) for text, count in self.tally.items() if count
        ]
        return printable(f"Read {source} as {layout}: {'; '.join([*counted, *self.remarks, *tallied])}.")


JOINED_IDS = "joined {} id(s) across files (separate_files=True keeps them apart)"
MISSING_STATES = "broke paths at {} missing state(s)"
OTHER_GROUPS = "left out {} row(s) of other groups or with no state"
SKIPPED_ROWS = "skipped {} row(s) without data"
TITLE_ROWS = "skipped {} title row(s)"
