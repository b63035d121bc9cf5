"""From lines of text to rows of cells: the separator, and where the table begins."""

import csv
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from amble.base.errors import AmbleError
from amble.files.tables.labels import tidy
from amble.files.tables.numbers import is_number

Row: TypeAlias = tuple[int, list[str]]
"""A line number, and the cells that begin on it."""

SPACES = " "
ONE_COLUMN = "\x1f"

_SEPARATORS = "\t;|,"  # a comma comes last, since it also stands in numbers and in prose
_RULE = re.compile(r"[-=_:+|\s]*[-=_]{3}[-=_:+|\s]*|```\w*|sep=.?", re.IGNORECASE)
_MOST_TITLE_ROWS = 30


def separator_of(lines: Sequence[str]) -> str:
    """The character that splits most lines, and splits them most alike."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else "", re.IGNORECASE):
        return declared[1]
    bare = [re.sub(r'"[^"]*"', "", line) for line in lines if line.strip() and not _RULE.fullmatch(line.strip())]

    def score(separator: str) -> int:
        counts = [count for line in bare if (count := line.count(separator))]
        # A title may lack it, and so may a sequence of one state.
        common = len(counts) >= max(len(bare) / 5, min(2, len(bare)), 1)
        return counts.count(statistics.mode(counts)) + len(counts) if common else 0

    return best if score(best := max(_SEPARATORS, key=score)) else ONE_COLUMN


def rows_of(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    """Every row, with its cells as they stand."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip() for line in lines)
    elif separator == ONE_COLUMN:  # otherwise a line of spaces would pass for an empty cell
        lines = ("" if line.isspace() else line for line in lines)
    csv.field_size_limit(2**31 - 1)  # a whole genome may stand on one line
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise AmbleError(f"{name}, line {line}: its quotes do not pair up ({error}).") from None


def has_content(cells: Sequence[str]) -> bool:
    """False for a row that is empty, or that only rules off a table."""
    text = "".join(cells).strip()
    return bool(text) and not (text[0] in "-=_:+|`sS" and _RULE.fullmatch(text))


def first_row(head: Sequence[Row]) -> int:
    """The position in `head` of the table's first row, below any titles and remarks."""
    filled = [[text for cell in cells if (text := tidy(cell))] for _, cells in head]
    for position, texts in enumerate(filled[: min(_MOST_TITLE_ROWS, len(filled) - 1)]):
        cells, below = head[position][1], filled[position + 1 :]
        usual = statistics.median_high(map(len, below[len(below) // 3 :]))
        if all(map(is_number, texts)) and (position == 0 or len(texts) >= usual):
            return position
        if texts[0].endswith(":") or (texts[0].startswith(("# ", "//")) and (len(texts) != usual or ": " in texts[0])):
            continue
        names_rows = len(texts) > 1 and len({row[0].casefold() for row in below} & set(map(str.casefold, texts))) > 1
        lacks_corner = len(texts) == usual - 1 > 0 and not tidy(cells[0]) and (usual > 2 or len(cells) == 2)
        if (len(texts) >= usual or names_rows or lacks_corner) and not _is_preamble(head, filled, position):
            return position
    return 0


def _is_preamble(head: Sequence[Row], filled: list[list[str]], position: int) -> bool:
    """Whether a few rows stand apart, above an empty row and what looks like a header."""
    for below in range(position + 1, min(position + 8, len(head) - 2)):
        if head[below][0] > head[below - 1][0] + 1:
            later = {text for texts in filled[below + 1 :] for text in texts}
            above = {text for texts in filled[position:below] for text in texts}
            is_header = not any(text in later or re.search(r"\d", text) for text in filled[below])
            goes_on = head[below + 2][0] == head[below + 1][0] + 1 == head[below][0] + 2
            return is_header and goes_on and not above & later and len(filled[below]) >= len(filled[below + 1])
    return False
