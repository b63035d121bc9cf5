"""A table of rewards: a column of states, or of from and to, and a column for each kind of reward."""

from typing import Any

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.database import Database
from amble.files.tables.formats import open_sheets
from amble.files.tables.labels import label_of, words
from amble.files.tables.numbers import is_number, parse_all
from amble.files.tables.options import DecimalMark, Options
from amble.files.tables.roles import suggests


def read_rewards(source: Any, decimal: DecimalMark | None = None) -> dict[str, dict[tuple[str, ...], Any]]:
    """For each named column, the reward of each state, or of each pair of states."""
    with Database() as database:
        sheet, *more = open_sheets(source, Options(), database)
        first, columns = sheet.head[0], sheet.columns
        pair = [column for word in ("from", "to") for column in columns if word in words(first[column])[:1]]
        keys = pair if len(pair) == 2 else [column for column in columns if suggests("state", first[column])][:1]
        if len(pair) != 2 and (not keys or first[keys[0]].lower() == "value"):
            keys = [column for column in columns if not all(map(is_number, sheet.values(column)))][:1] or columns[:1]
        amounts = [c for c in columns if c not in keys and any(map(is_number, sheet.values(c, len(sheet.head) > 1)))]
        if more or not amounts:
            raise AmbleError(f"{sheet.name} must be one table, with a column of states and a column of rewards.")
        has_header = sheet.always_has_header or not all(first[c] and is_number(first[c]) for c in amounts)
        rows = [cells for _, cells in sheet.body(has_header)]

        def place(cell: str) -> str:
            return sheet.place(lambda cells: cell in cells, has_header)

        numbers = parse_all((cells[c] for cells in rows for c in amounts), decimal, sheet.separator, place)
    by_key: dict[tuple[str, ...], list[str]] = {}
    for cells in rows:
        if by_key.setdefault(key := tuple(label_of(cells[column]) for column in keys), cells) is not cells:
            raise AmbleError(f"{sheet.name} has more than one row for {' to '.join(map(show, key))}.")
    return {
        (has_header and first[column]) or f"column {column + 1}": {
            key: numbers[cells[column]].value for key, cells in by_key.items()
        }
        for column in amounts
    }
