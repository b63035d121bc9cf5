"""A matrix or an edge list, as a chain."""

import re
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from amble.base.display import counting, show
from amble.base.errors import AmbleError, listing
from amble.files.tables.labels import label_of, refuse_case_clash, tidy, words
from amble.files.tables.layouts import CHANCE_WORDS, COUNT_WORDS
from amble.files.tables.numbers import Typed, parse, parse_all, parse_plain
from amble.files.tables.options import Options, Values
from amble.files.tables.plan import Account, Plan
from amble.files.tables.sheet import Sheet
from amble.kernels.arrays import Array, mask_of, object_array
from amble.markov.chain import Chain, of_matrix
from amble.markov.matrices import ROW_TOLERANCE, from_entries
from amble.markov.space import Labels

_MOST_ROUNDING = 0.02
_TOTAL = re.compile(r"((row|col|column|grand)[ _.]?)?(total|sum)s?|all|n", re.IGNORECASE)


@dataclass
class _Entries:
    """Entry i leads from `rows[sources[i]]` to `columns[targets[i]]`, and has the text `cells[i]`."""

    rows: list[Any]  # the states that have a row; an edge list repeats one for each of its spellings
    columns: list[Any]
    sources: list[int]
    targets: list[int]
    cells: list[str]


def read_table(plan: Plan, options: Options, account: Account) -> Chain[Any]:
    sheet = plan.sheet
    entries = _of_matrix(plan, options, account) if plan.layout == "matrix" else _of_edges(plan, options)
    if not entries.rows:
        raise AmbleError(f"{sheet.name} has a header but no rows.")
    in_order = entries.columns if plan.layout == "matrix" and set(entries.rows) <= set(entries.columns) else []
    labels = Labels(list(dict.fromkeys([*in_order, *entries.rows, *entries.columns])))
    rows, columns = (
        np.fromiter(map(labels.codes.__getitem__, side), np.int32) for side in (entries.rows, entries.columns)
    )
    sources, targets = rows[entries.sources], columns[entries.targets]
    numbers = _Numbers(entries, sheet, options)
    has_row = mask_of(rows, len(labels))
    sums = _Sums(numbers, sources, targets, has_row)
    kind = options.values or sums.kind(plan)
    if kind != "counts":
        sums.check(1 if kind == "probabilities" or numbers.has_signs else 100, labels, sheet.name, account)
    if plan.layout == "edges" and options.case is None:
        refuse_case_clash(labels if kind == "counts" else _unless_told_apart(labels, has_row))
    chain = of_matrix(from_entries(labels, sources, targets, numbers.weights, has_row), None, counted=kind == "counts")
    account.remarks.insert(
        0, f"{counting(len(labels), 'state')}, {counting(len(chain.table.targets), 'transition')} as {kind}"
    )
    if (dead := chain.table.degrees == 0).any():
        account.remarks.append(f"paths end at {listing(labels.subset(dead))}, with no row")
    return chain


def _unless_told_apart(labels: Labels, has_row: Array) -> list[Any]:
    """The states to check for a clash of case. Two that each have a whole row of probabilities are two."""
    without = {str(state).casefold() for state in labels.subset(~has_row)}
    return [state for state in labels if str(state).casefold() in without]


class _Numbers:
    """The number of each entry. Only where the plain form will not do are the cells parsed one by one."""

    def __init__(self, entries: _Entries, sheet: Sheet, options: Options) -> None:
        self._entries, self._sheet, self._mark = entries, sheet, options.decimal
        plain = parse_plain(entries.cells, self._mark, sheet.separator)
        typed = self.typed if plain is None else []
        self.floats = np.array([min(x.value, 1e300) for x in typed], dtype=np.float64) if plain is None else plain
        self.has_signs = any(number.is_percent for number in typed)
        self.is_whole = not self.has_signs and bool((self.floats == np.round(self.floats)).all())
        if any(type(number.value) is Fraction or number.value > 2**53 for number in typed):
            self.weights = object_array([number.value for number in typed])
        else:
            self.weights = self.floats.astype(np.int64) if self.is_whole else self.floats

    @cached_property
    def typed(self) -> list[Typed]:
        parsed = parse_all(self._entries.cells, self._mark, self._sheet.separator, self._place)
        for cell, number in parsed.items():
            if not 0 <= number.value < np.inf:
                problem = "negative" if number.value < 0 else "too large"
                raise AmbleError(f"{self._place(cell)}: {show(cell)} is {problem}.")
        return list(map(parsed.__getitem__, self._entries.cells))

    def _place(self, cell: str) -> str:
        entries, entry = self._entries, self._entries.cells.index(cell)
        source, target = entries.rows[entries.sources[entry]], entries.columns[entries.targets[entry]]
        return f"{self._sheet.name}, from {show(source)} to {show(target)}"


class _Sums:
    """The totals of the rows and columns, which tell probabilities from percents and counts."""

    def __init__(self, numbers: _Numbers, sources: Array, targets: Array, has_row: Array) -> None:
        self.rows, self.columns = (np.bincount(side, numbers.floats, len(has_row)) for side in (sources, targets))
        self.has_row, self._numbers, self._sources = has_row, numbers, sources

    def kind(self, plan: Plan) -> Values:
        weight = plan.column("weight" if plan.layout == "edges" else "from")  # a matrix may say in its corner
        name = plan.sheet.head[0][weight] if weight is not None and plan.has_header else ""
        if self._numbers.has_signs:
            return "percents"
        if (plan.layout == "edges" and weight is None) or COUNT_WORDS & set(words(name)):
            return "counts"
        rows, is_whole = self.rows[self.has_row], self._numbers.is_whole
        for sums in (rows, self.columns[self.columns > 0]):
            for unit, kind in ((1, "probabilities"), (100, "percents")):
                # Whole counts come near 100 by chance, so most rows must hit it.
                near = np.abs(sums / unit - 1) <= (0 if is_whole else _MOST_ROUNDING)
                enough = near.all() if is_whole and (unit == 1 or sums is not rows) else 2 * near.sum() >= len(sums)
                if (
                    enough
                    and (near.sum() > 1 or not is_whole or unit == 1)
                    and (sums is rows or unit == 100 or not is_whole)
                ):
                    return kind  # type: ignore[return-value]
        is_named = bool(CHANCE_WORDS & set(words(name))) or "%" in name
        if not is_named and (is_whole or "weight" in words(name)):
            return "counts"
        return "percents" if np.median(rows) > 10 else "probabilities"

    def check(self, unit: int, labels: Labels, name: str, account: Account) -> None:
        """Refuses a row that misses `unit` by more than the rounding of its cells."""
        misses = np.abs(self.rows / unit - 1) * self.has_row
        if (misses <= ROW_TOLERANCE).all():
            return
        roundings = [x.rounding * (unit == 100 or type(x.value) is float) for x in self._numbers.typed]
        allowed = np.minimum(np.bincount(self._sources, roundings, len(misses)) / unit, _MOST_ROUNDING) + ROW_TOLERANCE
        if (misses > allowed).any():
            row, sign = int((misses > allowed).argmax()), "%" * self._numbers.has_signs
            if (np.abs(self.columns[self.columns > 0] / unit - 1) <= _MOST_ROUNDING).all():
                remedy = "The columns do, so the matrix looks transposed: row is from, column is to."
            elif not self.rows[row]:
                remedy = "For a state where paths end, delete its row."
            else:
                remedy = 'Correct it, or give values="counts" to divide each row by its total.'
            shown = 100 if self._numbers.has_signs else 1
            raise AmbleError(
                f"{name}: the row of {show(labels.values[row])} sums to {self.rows[row] * shown:.12g}{sign}, "
                f"not {unit * shown}{sign}. {remedy}"
            )
        rescaled = counting(int((misses > ROW_TOLERANCE).sum()), "rounded row")
        account.remarks.append(f"rescaled {rescaled}, off by up to {misses.max():.2g}")


def _label(cell: str, options: Options) -> str:
    return label_of(cell).casefold() if options.case == "fold" else label_of(cell)


def _of_edges(plan: Plan, options: Options) -> _Entries:
    sheet, [source], [target], weight = plan.sheet, plan.roles["from"], plan.roles["to"], plan.column("weight")
    restore = sheet.restorer([source, target])
    entries, header = _Entries([], [], [], [], []), sheet.head[0] if plan.has_header else None
    sides = [
        (source, entries.rows, entries.sources, dict[str, int]()),
        (target, entries.columns, entries.targets, dict[str, int]()),
    ]
    for line, cells in sheet.body(plan.has_header):
        if cells == header or (
            not tidy(cells[target]) and (_TOTAL.fullmatch(tidy(cells[source])) or _is_remark(cells))
        ):
            continue
        for column, states, positions, known in sides:
            if (position := known.get(cell := cells[column])) is None:
                if not (label := _label(cell, options)):
                    raise AmbleError(f"{sheet.at(line)} lacks a state. An edge needs both its from and its to.")
                position = known[cell] = len(states)
                states.append(restore(label))
            positions.append(position)
        if weight is not None and not cells[weight].strip():
            raise AmbleError(f"{sheet.at(line)} has no weight. Give it one, or delete the row.")
        entries.cells.append("1" if weight is None else cells[weight])
    return entries


def _is_remark(cells: list[str]) -> bool:
    """Whether a row is a note below the table: one cell of several words."""
    filled = list(islice(filter(None, map(tidy, cells)), 2))
    return len(filled) == 1 and (len(filled[0].split()) > 2 or ":" in filled[0] or filled[0][0] == "#")


def _of_matrix(plan: Plan, options: Options, account: Account) -> _Entries:
    sheet, corner = plan.sheet, plan.column("from")
    lines = [(line, cells) for line, cells in sheet.body(plan.has_header) if not _is_remark(cells)]
    grid = [[cells[column] for column in plan.cells] for _, cells in lines]
    columns = [_label(sheet.head[0][column], options) for column in plan.cells] if plan.has_header else None
    rows = None if corner is None else [_label(cells[corner], options) for _, cells in lines]
    if rows is not None and "" in rows:
        raise AmbleError(f"{sheet.at(lines[rows.index('')][0])} has no label. Name the state that it leads from.")
    if rows is not None and columns is not None:
        columns = columns if options.case == "keep" else _in_the_case_of(rows, columns)
        if words(sheet.head[0][plan.roles["from"][0]])[1:] != ["from", "to"]:  # an export has no totals
            grid, rows, columns = _without_totals(grid, rows, columns, sheet.name, account)
        if not set(rows) & set(columns):
            raise AmbleError(
                f"{sheet.name}: the rows ({listing(rows, 4)}) and columns ({listing(columns, 4)}) share no label. "
                "A matrix is aligned by label, so spell each state the same on both sides."
            )
    else:
        if len(grid) != len(plan.cells):
            raise AmbleError(
                f"{sheet.name} has {counting(len(grid), 'row')} of {counting(len(plan.cells), 'number')}. "
                "A matrix must be square, unless both its rows and its columns have labels."
            )
        rows = columns = rows or columns or list(map(str, range(len(grid))))
    for side, names in (("row", rows), ("column", columns)):
        if len(set(names)) < len(names):
            repeated = next(name for i, name in enumerate(names) if name in names[:i])
            raise AmbleError(f"{sheet.name} has more than one {side} for {show(repeated)}. Give each state once.")
    restore: Any = sheet.restorer([corner] if corner is not None else plan.cells)
    with suppress(ValueError):  # a frame's labels need not all be numbers
        rows, columns = ([*map(restore, names)] for names in (rows, columns))
    entries = _Entries(rows, columns, [], [], [])
    for row, cells in enumerate(grid):
        filled = [i for i, cell in enumerate(cells) if cell not in ("", "0")]
        entries.sources += [row] * len(filled)
        entries.targets += filled
        entries.cells += map(cells.__getitem__, filled)
    return entries


def _in_the_case_of(rows: list[str], columns: list[str]) -> list[str]:
    """Headers match in any case."""
    spellings = {row.casefold(): row for row in set(rows) - set(columns)}
    exact = set(rows)
    return [name if name in exact else spellings.get(name.casefold(), name) for name in columns]


def _without_totals(
    grid: list[list[str]], rows: list[str], columns: list[str], name: str, account: Account
) -> tuple[list[list[str]], list[str], list[str]]:
    """Leaves out a column, and a row, that is named as a total and adds up the others."""
    for side in ("column", "row"):
        for i in [i for i, label in enumerate(columns) if _TOTAL.fullmatch(label)][-1:]:
            if any(all(_adds_up(cells, i, mark) for cells in grid) for mark in ("point", "comma")):
                if len(columns[i]) > 1 or columns[i] not in rows:
                    account.remarks.append(f"left out the {side} {show(columns[i])}")
                    grid, columns = [cells[:i] + cells[i + 1 :] for cells in grid], columns[:i] + columns[i + 1 :]
            elif len(columns[i]) > 3 and columns[i] not in rows:
                raise AmbleError(f"{name}: the {side} {show(columns[i])} is not the sum of the others. Delete it.")
        grid, rows, columns = list(map(list, zip(*grid))), columns, rows
    return grid, rows, columns


def _adds_up(cells: list[str], total: int, mark: str) -> bool:
    numbers = [number for cell in cells if (number := parse(cell, mark))]
    if len(numbers) < len(cells):
        return False
    slack = sum(number.rounding for number in numbers if type(number.value) is float) + ROW_TOLERANCE
    return not cells[total].strip() or abs(sum(number.value for number in numbers) - 2 * numbers[total].value) <= slack
