"""The layouts whose states already stand in order: a column, lines, letters, a panel and paths."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Any

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.files.tables.cutting import cut
from amble.files.tables.database import Database, quoted
from amble.files.tables.dialect import ONE_COLUMN, has_content
from amble.files.tables.formats import Delimited
from amble.files.tables.labels import MISSING, coded, tidy
from amble.files.tables.layouts import ARROW
from amble.files.tables.numbers import parse_all
from amble.files.tables.options import Options
from amble.files.tables.plan import MISSING_STATES, Account, Plan
from amble.files.tables.roles import grouping_columns
from amble.files.tables.times import readings
from amble.kernels.arrays import mask_of, object_array
from amble.markov.paths import Paths

CONVERSION, NULL = "conversion", "null"

Weighted = Iterator[tuple[Iterable[str], Any]]


def read_sequences(plans: list[Plan], options: Options, database: Database, account: Account) -> Paths[Any]:
    numbering: defaultdict[str, int] = defaultdict(count().__next__)
    cells, starts, weights = array("i"), array("q"), []
    with progress("Reading") as advance:
        for plan in plans:
            for sequence, weight in _sequences(plan, options, database, account):
                starts.append(len(cells))
                weights.append(weight)
                remaining = map(numbering.__getitem__, sequence)
                while batch := list(islice(remaining, 1 << 18)):
                    cells.fromlist(batch)
                    advance(len(batch))
    restore = plans[0].sheet.restorer(plans[0].cells or plans[0].roles.get("state") or [])
    labels, code_of = coded(list(numbering), options, restore)
    codes, opens = code_of[np.frombuffer(cells, dtype=np.int32)], mask_of(np.array(starts), len(cells) + 1)[:-1]
    paths, firsts = cut(labels, codes, opens)
    sequence_of = np.searchsorted(starts, firsts, side="right") - 1
    if (codes == MISSING).any():  # blanks before a subject's first state or after its last break nothing
        ends, same = firsts + paths.lengths, np.diff(sequence_of) == 0
        account.tally[MISSING_STATES] += int((firsts[1:] - ends[:-1])[same].sum())
    if any(weight != 1 for weight in weights):
        whole = all(type(weight) is int and weight < 2**53 for weight in weights)
        paths.weights = (np.array(weights) if whole else object_array(weights))[sequence_of]
    return paths


def _sequences(plan: Plan, options: Options, database: Database, account: Account) -> Weighted:
    if plan.layout == "series":
        yield _column(plan, options, account), 1
    elif plan.layout == "paths":
        yield from _paths(plan, options)
    elif plan.layout == "panel":
        columns = _in_time_order(plan, options, database)
        yield from (([cells[column] for column in columns], 1) for cells in _rows(plan, options))
    else:
        yield from ((sequence, 1) for sequence in (_letters if plan.layout == "letters" else _lines)(plan))


def _rows(plan: Plan, options: Options) -> Iterator[list[str]]:
    """The rows of the chosen group, without repeats of the header or a row of totals."""
    sheet, groups = plan.sheet, grouping_columns(plan.sheet, options)
    header, key = sheet.head[0] if plan.has_header else None, plan.column("id" if plan.layout == "panel" else "path")
    for _, cells in sheet.body(plan.has_header):
        is_total = key is not None and cells[key].strip().lower() in ("total", "totals", "grand total", "sum")
        if (
            cells != header
            and not is_total
            and all(options.where and tidy(cells[c]) == options.where[1] for c in groups)
        ):
            yield cells


def _column(plan: Plan, options: Options, account: Account) -> Iterator[str]:
    sheet, [column] = plan.sheet, plan.roles["state"]
    first, blanks, first_blank, filled, gaps = sheet.first_line + plan.has_header, 0, 0, 0, 0
    for line, cells in sheet.all_rows():
        if line < first:
            continue
        if not has_content(cells):
            if sheet.always_has_header or (cells == [""] and isinstance(sheet, Delimited)):
                yield ""  # a null, or the "" that pandas writes for one
            else:
                blanks += 1
            continue
        if blanks and filled:
            gaps, first_blank = gaps + 1, first_blank or line - 1
            if options.blank_lines == "break":
                yield ""
        if len(cells) > sheet.width and has_content(cells[sheet.width :]):
            raise sheet.too_wide(line)
        blanks, filled = 0, filled + 1
        yield cells[column] if column < len(cells) else ""
    if options.blank_lines is None and 0 < gaps < filled - 1:
        raise AmbleError(
            f"{sheet.at(first_blank)} is blank, which in a single column may be a missing state or only spacing. "
            'Give blank_lines="break" to end the path there, or blank_lines="skip".'
        )
    account.tally["skipped {} blank line(s)"] += gaps * (options.blank_lines != "break")


def _text_lines(plan: Plan) -> Iterator[str]:
    sheet = plan.sheet
    if isinstance(sheet, Delimited):
        return islice(sheet.lines(), sheet.first_line if plan.has_header else 0, None)
    return (" ".join(cells) for _, cells in sheet.body(plan.has_header or sheet.always_has_header))


def _lines(plan: Plan) -> Iterator[list[str]]:
    sheet = plan.sheet
    if sheet.separator == ONE_COLUMN or (len(sheet.columns) == 1 and not isinstance(sheet, Delimited)):
        rows = (line.split() for line in _text_lines(plan))
    else:
        below = sheet.first_line if plan.has_header or sheet.always_has_header else -1
        rows = (cells for line, cells in sheet.all_rows() if line > below)
    return (cells for cells in rows if has_content(cells) and cells[0].strip() != "#")


def _letters(plan: Plan) -> Iterator[str]:
    """One sequence across wrapped lines. A FASTA heading or an empty line begins the next."""
    lines: list[str] = []
    for line in map(tidy, _text_lines(plan)):
        if line and line[0] not in ">;#":
            lines.append(re.sub(r"\s+", "", line))
        elif lines and (line[:1] == ">" or (not line and len(lines[-1]) != len(lines[0]))):
            yield "".join(lines)
            lines = []
    yield "".join(lines)


def _paths(plan: Plan, options: Options) -> Weighted:
    sheet, [path], rows = plan.sheet, plan.roles["path"], list(_rows(plan, options))
    ends = {"count": [], "conversions": [CONVERSION], "nulls": [NULL]}
    counted = [(column, ends[role]) for role in ends for column in plan.roles[role]]

    def place(cell: str) -> str:
        return sheet.place(lambda cells: any(cells[column] == cell for column, _ in counted), plan.has_header)

    numbers = parse_all((cells[c] for cells in rows for c, _ in counted), options.decimal, sheet.separator, place)
    if negative := [cell for cell, number in numbers.items() if not 0 <= number.value < np.inf]:
        raise AmbleError(f"{place(negative[0])}: {show(negative[0])} cannot be a count.")
    for cells in rows:
        steps = ARROW.split(cells[path].strip())
        if not counted:
            yield steps, 1
        for column, end in counted:
            if end and (CONVERSION in steps or NULL in steps):
                raise AmbleError(
                    f"{sheet.place(cells.__eq__, plan.has_header)} has a step named {CONVERSION} or {NULL}, which "
                    "are the names of the two endings. Rename or remove that step."
                )
            if weight := numbers[cells[column]].value:
                yield steps + end, int(weight) if weight == int(weight) else weight


def _in_time_order(plan: Plan, options: Options, database: Database) -> list[int]:
    """A panel's columns by the times that name them, or as they stand where the names are no times."""
    names = [plan.sheet.head[0][column] for column in plan.cells]
    rows = ", ".join(f"({column}, {quoted(name)})" for column, name in zip(plan.cells, names))
    orders = []
    for sql in {each.sql for each in readings(names, options) if plan.has_header and not each.wraps_around}:
        timed = database.rows(f"SELECT {sql} AS time, position FROM (VALUES {rows}) v(position, t) ORDER BY ALL")
        if all(time is not None for time, _ in timed):
            orders.append([column for _, column in timed])
    if not orders or plan.cells in orders:
        return plan.cells
    if any(order != orders[0] for order in orders):
        raise AmbleError(
            f"The columns of {plan.sheet.name}, such as {show(names[0])}, can be put in order in more than one way. "
            'Give dates="day-first" or dates="month-first".'
        )
    return orders[0]
