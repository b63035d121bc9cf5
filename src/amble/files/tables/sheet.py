"""A table from any format, as rows of text cells and as a SQL relation."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.files.tables.dialect import Row, first_row, has_content
from amble.files.tables.labels import tidy, words

HEAD_ROWS = 200


class Sheet:
    """`head` is the table's first rows, tidied and of one width. Whether the first is a header is decided later."""

    separator = ","
    always_has_header = False
    is_free_text = False  # plain text, in which nothing suggests a header
    row_word = "line"

    def __init__(self, name: str) -> None:
        self.name = name

    def all_rows(self) -> Iterator[Row]:
        """Every row as it stands, titles and empty rows included."""
        raise NotImplementedError

    def relations(self, has_header: bool) -> Iterator[str]:
        """SQL for the rows below any header, as the text columns c0, c1 and so on: each way to try, in turn."""
        raise NotImplementedError

    def restorer(self, columns: Sequence[int]) -> Callable[[str], Any]:
        """What turns a label of these columns back into the type that the source had for it."""
        return str

    @cached_property
    def _top(self) -> list[Row]:
        top = list(islice((row for row in self.all_rows() if has_content(row[1])), HEAD_ROWS))
        if not top:
            raise AmbleError(f"{self.name} is empty.")
        return top

    @cached_property
    def titles(self) -> int:
        """How many rows with content stand above the table."""
        return 0 if self.always_has_header else first_row(self._top)

    @property
    def first_line(self) -> int:
        return self._top[self.titles][0]

    @cached_property
    def width(self) -> int:
        return max(len(cells) for _, cells in self._top[self.titles :])

    @cached_property
    def is_ragged(self) -> bool:
        return len({len(cells) for _, cells in self._top[self.titles + 1 :]}) > 1

    @cached_property
    def head(self) -> list[list[str]]:
        rows = [cells for _, cells in self._top[self.titles :]]
        # R writes no cell above its row names.
        if len(rows) > 1 and all(len(cells) == len(rows[0]) + 1 and cells[-1].strip() for cells in rows[1:]):
            firsts = [cells[0] for cells in rows[1:]]
            if firsts == list(map(str, range(1, len(rows)))) or set(firsts) & set(rows[0]):
                rows[0] = ["", *rows[0]]
        return [[*map(tidy, cells), *[""] * (self.width - len(cells))] for cells in rows]

    @cached_property
    def columns(self) -> list[int]:
        """The columns that hold anything."""
        return [column for column in range(self.width) if any(cells[column] for cells in self.head)]

    def body(self, has_header: bool) -> Iterator[Row]:
        """The rows with content below any header, padded to the table's width."""
        first, width = self.first_line + has_header, self.width
        for line, cells in self.all_rows():
            if line >= first and has_content(cells):
                if len(cells) != width:
                    if has_content(cells[width:]):
                        raise self.too_wide(line)
                    cells = [*cells, *[""] * width][:width]
                yield line, cells

    def too_wide(self, line: int) -> AmbleError:
        return AmbleError(
            f"{self.at(line)} has more cells than the table has columns. Put a label that holds the separator in "
            'quotes. For one sequence a line, give layout="lines".'
        )

    def values(self, column: int, has_header: bool = True) -> list[str]:
        """The filled cells of a column in the head."""
        return [cells[column] for cells in self.head[has_header:] if cells[column]]

    def find(self, name: Any) -> int | None:
        """The column with this name, in any case."""
        header, wanted = self.head[0], tidy(str(name))
        found = [i for i, text in enumerate(header) if text == wanted] or [
            i for i, text in enumerate(header) if text and "".join(words(text)) == "".join(words(wanted))
        ]
        if len(found) > 1:
            raise AmbleError(f"{self.name} has {len(found)} columns named {show(name)}. Rename all but one.")
        return found[0] if found else None

    def named(self, names: Any) -> list[int]:
        """The columns with these names, or else these numbers from 1, given with commas between them."""
        if (found := self.find(names)) is not None:
            return [found]
        if str(names).strip().isdecimal() and 1 <= int(names) <= self.width:
            return [int(names) - 1]
        if "," in str(names):
            return [column for name in names.split(",") for column in self.named(name)]
        raise AmbleError(f"{self.name} has no column {show(names)}. Its columns are {self.listed()}.")

    def listed(self) -> str:
        return listing((self.head[0][column] for column in self.columns), 12)

    def title(self, column: int, has_header: bool = True) -> str:
        return show(self.head[0][column]) if has_header and self.head[0][column] else f"column {column + 1}"

    def at(self, line: int) -> str:
        return f"{self.name}, {self.row_word} {line:,}"

    def place(self, is_meant: Callable[[list[str]], object], has_header: bool = True) -> str:
        """Where the first row that passes a test is, for an error."""
        return next((self.at(line) for line, cells in self.body(has_header) if is_meant(cells)), self.name)
