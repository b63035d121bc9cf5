"""Works out what a sheet holds. Each recogniser gives a plan, or None where its layout does not fit."""

import re
from collections import Counter
from collections.abc import Callable, Iterable

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.files.tables.dialect import ONE_COLUMN
from amble.files.tables.formats import Delimited
from amble.files.tables.labels import words
from amble.files.tables.numbers import is_number
from amble.files.tables.options import NO_COLUMN, Options
from amble.files.tables.plan import Plan
from amble.files.tables.roles import plan_events, suggests
from amble.files.tables.sheet import HEAD_ROWS, Sheet
from amble.files.tables.times import is_date, is_time, readings

ARROW = re.compile(r"\s*(?:[-=]?>|→)\s*")
COUNT_WORDS = {"count", "counts", "n", "freq", "frequency", "number", "occurrences", "total", "users", "sessions"}
CHANCE_WORDS = {"p", "prob", "probability", "chance", "percent", "percentage", "pct", "share"}

_FROM_WORDS = {"from", "source", "src", "origin", "current", "previous", "prev", "start", "before"}
_TO_WORDS = {"to", "target", "dst", "dest", "destination", "next", "end", "after"}
_WEIGHT_WORDS = COUNT_WORDS | CHANCE_WORDS | {"weight", "value"}
_SAMPLED = 30


def plan(sheet: Sheet, options: Options) -> Plan:
    events = options.layout in ("log", "series") or (not options.layout and (options.time or options.state))
    if isinstance(sheet, Delimited) and sheet.separator == ONE_COLUMN and (spaced := _spaced(sheet, options)):
        return spaced
    if len(sheet.columns) == 1 and options.layout in (None, "series"):
        return (None if events else _paths(sheet, options) or _plain_text(sheet, options)) or _one_column(
            sheet, options
        )
    if events:
        return plan_events(sheet, options)
    if options.layout in ("lines", "letters"):
        return Plan(sheet, options.layout, bool(options.header))
    if options.layout:
        recognisers = [recognise for layout, recognise in _RECOGNISERS if layout == options.layout]
    else:
        recognisers = [_panel] if options.id else [recognise for _, recognise in _RECOGNISERS]
    for recognise in recognisers:
        if found := recognise(sheet, options):
            return found
    if options.layout:
        raise AmbleError(f"{sheet.name} lacks the layout {show(options.layout)}: its first row is {sheet.listed()}.")
    return plan_events(sheet, options)


def _spaced(sheet: Delimited, options: Options) -> Plan | None:
    """A table whose columns stand apart by spaces alone."""
    if options.layout in ("lines", "letters", "paths") or not sheet.is_free_text:
        return None
    if options.state and sheet.find(options.state) is not None:
        return None
    try:
        spaced = sheet.split_at_spaces()
        if spaced.width == 1 or spaced.is_ragged or any(map(ARROW.fullmatch, spaced.head[0][1:2])):
            return None
        found = plan(spaced, options)
    except AmbleError:
        if options.layout or options.state:
            raise
        return None
    is_named = found.has_header and found.layout in ("log", "series", "panel") and len(found.roles) > 0
    is_log = is_named and (found.layout == "panel" or bool(found.roles["time"] or options.state))
    return found if found.is_chain or is_log or options.layout else None


def _having(sheet: Sheet, vocabulary: set[str], among: Iterable[int]) -> list[int]:
    return [column for column in among if vocabulary & set(words(sheet.head[0][column]))]


def _is_numeric(sheet: Sheet, column: int, has_header: bool = True) -> bool:
    """Whether a column holds numbers, give or take a typing mistake, which the reader will name."""
    values = sheet.values(column, has_header)[:_SAMPLED]
    return 2 * sum(map(is_number, values)) >= len(values)


def _matrix(sheet: Sheet, options: Options) -> Plan | None:
    first, columns = sheet.head[0], sheet.columns
    header = {first[column].casefold(): column for column in columns}
    asked, texts = options.layout == "matrix", [column for column in columns if not is_number(first[column])]
    corners = [c for c in columns if (c in texts or not first[c]) and (asked or not suggests("id", first[c]))]
    for corner in dict.fromkeys(corners[:2] + corners[-2:]) if options.header is not False else ():
        labels = [label.casefold() for label in sheet.values(corner)]
        shared = [header[label] for label in set(labels) if header.get(label, corner) != corner]
        if shared and 2 * len(shared) >= len(labels) and all(_is_numeric(sheet, c) for c in shared[:_SAMPLED]):
            others = [c for c in columns if c != corner and first[c] and (c in shared or _is_numeric(sheet, c))]
            has_corner_label = first[corner] and _is_numeric(sheet, corner) and len(sheet.head) == len(columns) + 1
            if not (has_corner_label and set(labels) <= {"0", "1"} and len(set(labels)) < len(labels)):
                return Plan(sheet, "matrix", True, {"from": [corner]}, others)
    return None


def _bare_matrix(sheet: Sheet, options: Options) -> Plan | None:
    """A matrix with labels on one side or none, or with labels that do not match."""
    first, columns = sheet.head[0], list(range(sheet.columns[0], sheet.columns[-1] + 1))
    if not all(_is_numeric(sheet, column) for column in columns[1:_SAMPLED]):
        return None
    rows = (
        len(sheet.head)
        if len(sheet.head) < HEAD_ROWS or len(columns) < HEAD_ROWS - 2
        else sum(1 for _ in sheet.body(False))
    )
    sample = [cell for cells in sheet.head[1:_SAMPLED] for cell in cells[columns[0] + 1 :][:_SAMPLED]]
    has_chances = any(cell and not cell.isdecimal() for cell in sample)
    counted = [[str(number + start) for number in range(len(columns))] for start in (0, 1)]
    has_header = sheet.always_has_header or not all(map(is_number, first[columns[0] + 1 :]))
    has_header = has_header or (rows == len(columns) + 1 and [first[column] for column in columns] in counted)
    has_header = has_header if options.header is None else options.header
    labels = sheet.values(columns[0], has_header)
    has_labels = not _is_numeric(sheet, columns[0], has_header) or (
        has_chances and [*labels] in [c[:-1] for c in counted]
    )
    is_square = rows - has_header == len(columns) - has_labels and (not has_labels or len(set(labels)) == len(labels))
    if options.layout != "matrix":
        is_table = has_header and any(
            suggests(role, name) for role in ("id", "time") for name in first if len(name) > 1
        )
        if (is_table and not has_chances) or not (is_square or (has_chances and not has_labels and not has_header)):
            return None
    return Plan(sheet, "matrix", has_header, {"from": columns[:has_labels]}, columns[has_labels:])


def _edges(sheet: Sheet, options: Options) -> Plan | None:
    columns = sheet.columns
    sources, targets = _having(sheet, _FROM_WORDS, columns), _having(sheet, _TO_WORDS, columns)
    dated = any(len(value) > 7 and is_date(value) for column in sources for value in sheet.values(column)[:1])
    dated = dated and not (len(columns) == 3 and _having(sheet, COUNT_WORDS | CHANCE_WORDS, columns))
    if len(sources) == len(targets) == 1 and sources != targets and options.header is not False and not dated:
        has_header, others = True, [column for column in columns if column not in sources + targets]
        weights = _having(sheet, CHANCE_WORDS, others) or _having(sheet, _WEIGHT_WORDS, others)
        weights = weights or [column for column in others if len(others) == 1 and _is_numeric(sheet, column)]
        if weights and not _having(sheet, _WEIGHT_WORDS, weights):
            name = sheet.head[0][weights[0]]
            weights *= not (suggests("id", name) or suggests("time", name) or not name)
    elif len(columns) == 3 or (options.layout and len(columns) == 2):
        sources, targets, weights = columns[:1], columns[1:2], columns[2:]
        has_header = sheet.always_has_header or any(not is_number(sheet.head[0][column]) for column in weights)
        has_header = has_header if options.header is None else options.header
        if not options.layout and not _looks_like_edges(sheet, has_header):
            return None
    else:
        return None
    weights = sheet.named(options.weight) if options.weight else weights
    if len(weights) > 1:
        raise AmbleError(f"In {sheet.name}, the weight may be {' or '.join(map(sheet.title, weights))}. Give weight=.")
    return Plan(sheet, "edges", has_header, {"from": sources, "to": targets, "weight": weights})


def _looks_like_edges(sheet: Sheet, has_header: bool) -> bool:
    sources, targets, weights = (sheet.values(column, has_header) for column in sheet.columns)
    if not set(sources) & set(targets) or not weights or not all(map(is_number, weights[:_SAMPLED])):
        return False
    if has_header:
        return bool(_having(sheet, _WEIGHT_WORDS, sheet.columns[2:])) and not suggests(
            "id", sheet.head[0][sheet.columns[0]]
        )
    states = sources + targets
    if all(map(str.isdecimal, states)):  # otherwise three numbers a row are a sequence, or a matrix
        return len(sheet.head) != 3 and not all(map(str.isdecimal, weights))
    return not any(is_number(state) and not state.isdecimal() for state in states) and not all(map(is_number, targets))


def _paths(sheet: Sheet, options: Options) -> Plan | None:
    def has_arrows(column: int) -> bool:
        values, is_named = sheet.values(column, False), {"path", "paths", "journey"} & set(words(sheet.head[0][column]))
        spaced = any(re.search(r"\S( [-=]?> | ?→ ?)\S", value) for value in values[len(values) > 1 < sheet.width :])
        tight = sum(bool(re.fullmatch(r"[^<>]+(>[^<>=]+)+", value)) for value in values)
        return spaced or (tight > 0 and (bool(is_named) or 2 * tight > len(values)))

    found = [column for column in sheet.columns[:_SAMPLED] if has_arrows(column)]
    if not found and options.layout:
        found = _having(sheet, {"path", "paths", "journey"}, sheet.columns) or sheet.columns[:1]
    others, first = [column for column in sheet.columns if column not in found], sheet.head[0]
    is_log = sum(suggests("time", first[column]) or suggests("id", first[column]) for column in others) > 1
    if len(found) != 1 or (is_log and not options.layout):
        return None
    steps = {step for value in sheet.values(found[0]) for step in ARROW.split(value)}
    has_header = not ARROW.search(first[found[0]]) and first[found[0]] not in steps
    has_header = has_header and not any(first[column] and is_number(first[column]) for column in others)
    has_header = sheet.always_has_header or (has_header if options.header is None else options.header)
    numeric = [column for column in others if _is_numeric(sheet, column, has_header)]
    names = {column: "".join(words(first[column])) * has_header for column in numeric}
    nulls = [column for column in numeric if re.search("null|nonconv|noconv|notconv", names[column])]
    won = [c for c in numeric if "conv" in names[c] and not re.search("value|rate", names[c]) and c not in nulls]
    counts = [] if won or nulls else _having(sheet, _WEIGHT_WORDS, numeric) if has_header else []
    counts = sheet.named(options.weight) if options.weight else counts
    if not (won or nulls or counts):
        counts = [
            column for column in numeric if not has_header or (first[column] and not suggests("id", first[column]))
        ]
    if max(len(won), len(nulls), len(counts)) > 1:
        raise AmbleError(
            f"It is not clear which columns of {sheet.name} count its paths. Name them count, or conversions and "
            "nulls, or give weight=."
        )
    return Plan(sheet, "paths", has_header, {"path": found, "conversions": won, "nulls": nulls, "count": counts})


def _panel(sheet: Sheet, options: Options) -> Plan | None:
    first = sheet.head[0]
    ids = [] if options.id in (None, NO_COLUMN) else sheet.named(options.id)
    free = [column for column in sheet.columns if column not in ids]
    if options.header is not False and (timed := _timed_columns(sheet, free)):
        ids = ids or [column for column in free if suggests("id", first[column])]
        return Plan(sheet, "panel", True, {"id": ids}, timed)
    recurs = any(first[column] in sheet.values(other) for column in free[-3:] for other in free[-3:] if first[column])
    has_header = sheet.always_has_header or (not recurs if options.header is None else options.header)
    labels = {column: sheet.values(column, has_header) for column in free}
    for corner in [] if ids or options.id else (free[0], free[-1]):
        others = {label for column in free if column != corner for label in labels[column]}
        unique = len(set(labels[corner])) == len(sheet.head) - has_header > 1
        is_apart = not others & set(labels[corner]) or len(labels[corner]) > 2 * len(others)
        if not ids and ((has_header and suggests("id", first[corner])) or (unique and is_apart)):
            ids = [corner]
    cells = [column for column in free if column not in ids]
    if options.layout:
        return Plan(sheet, "panel", has_header, {"id": ids}, cells) if cells else None
    shared = Counter(label for column in cells for label in set(labels[column]))
    alike = all(2 * sum(shared[label] > 1 for label in labels[column]) >= len(labels[column]) for column in cells)
    is_log = has_header and any(suggests(role, first[c]) for role in ("time", "state") for c in sheet.columns)
    repeats = any(len(set(sheet.values(column))) < len(sheet.values(column)) for column in ids)
    if len(cells) < 2 or not alike or is_log or repeats or not (ids or has_header) or (sheet.is_ragged and not ids):
        return None
    return Plan(sheet, "panel", has_header, {"id": ids}, cells)


def _timed_columns(sheet: Sheet, free: list[int]) -> list[int]:
    """The columns whose names are distinct times of one kind, as in `time1, time2` or `2020, 2021`."""
    first = sheet.head[0]
    timed = [column for column in free if is_time(first[column])]
    kinds = {
        column: "date" if is_date(first[column]) else re.sub(r"\d+", "0", first[column].lower()) for column in timed
    }
    ranked = Counter(kinds.values()).most_common(2)
    if not ranked or ranked[0][1] < 2:
        return []
    timed = [column for column in timed if kinds[column] == ranked[0][0]]
    names = {first[column] for column in timed}
    has_words = any(first[column] and not is_number(first[column]) for column in sheet.columns)
    recurs = any(value in names for column in timed[:_SAMPLED] for value in sheet.values(column))
    is_header = (has_words and suggests("id", first[sheet.columns[0]])) or not recurs
    if len(names) < len(timed) or not is_header or not readings(names, Options()):
        return []
    if len(ranked) > 1 and ranked[1][1] > 1:
        raise AmbleError(f"{sheet.name} has several runs of columns over time: {sheet.listed()}. Keep one run.")
    return timed


def _lines(sheet: Sheet, options: Options) -> Plan | None:
    first = sheet.head[0]
    if (
        sheet.always_has_header
        or options.header
        or sum(suggests("id", x) + suggests("time", x) for x in first if len(x) > 2)
    ):
        return None
    places: dict[str, set[int]] = {}
    for cells in sheet.head:
        for column, cell in enumerate(cells):
            places.setdefault(cell, set()).add(column)
    roams = {cell for cell, columns in places.items() if len(columns) > 1} - {""}
    filled = [cell for cells in sheet.head for cell in cells if cell]
    has_dates = any(is_date(cell) and len(cell) > 5 for cell in sheet.head[-1][:_SAMPLED])
    return (
        Plan(sheet, "lines", False)
        if (sheet.is_ragged or 2 * sum(c in roams for c in filled) > len(filled)) and not has_dates
        else None
    )


def _plain_text(sheet: Sheet, options: Options) -> Plan | None:
    """Letters or sequences in what is, to a CSV reader, one column."""
    if not isinstance(sheet, Delimited) or options.header:
        return None
    lines = sheet.values(sheet.columns[0], False)
    letters = [line for line in lines if line[0] not in ">;"]
    if letters and all(re.fullmatch(r"[A-Za-z*-]+", line) for line in letters):
        is_wrapped = (
            len(letters[0]) >= 20 and len(set(map(len, letters[:-1]))) <= 1 and len(set(letters)) > len(letters) / 2
        )
        is_one_run = len(lines) == 1 and (lines[0].isupper() or 2 * len(set(lines[0])) <= len(lines[0]))
        if lines[0][0] == ">" or is_wrapped or is_one_run:
            return Plan(sheet, "letters", False)
    longest = max(len(line.split()) for line in lines)
    if longest == 1 or any(suggests("state", line) for line in lines[:3]):
        return None
    tokens = [line.split() for line in set(lines)]
    roams = {token for each in tokens for token in each[1:]} & {each[0] for each in tokens}
    if (sheet.is_free_text and longest > 2) or (roams and longest > 2) or len(lines) == 1:
        return Plan(sheet, "lines", False)
    if sheet.is_free_text:
        raise AmbleError(
            f"Each line of {sheet.name} may be one state, or a sequence of words. "
            'Give layout="series" or layout="lines".'
        )
    return None


def _one_column(sheet: Sheet, options: Options) -> Plan:
    if options.state:
        sheet.named(options.state)
    first, *rest = sheet.values(sheet.columns[0], False) or [""]
    is_named = sheet.always_has_header or (options.state and not options.state.isdecimal())
    has_header = bool(is_named) or options.header
    if has_header is None:
        if first.casefold() in map(str.casefold, rest) or is_number(first):
            has_header = False
        elif suggests("state", first) or not sheet.is_free_text or all(map(is_number, rest)):
            has_header = True
        else:
            raise AmbleError(
                f"The first line of {sheet.name}, {show(first)}, may be a header or a state. "
                "Give header=True or header=False."
            )
    return Plan(sheet, "series", has_header, {"state": sheet.columns})


# From the most telling signs to the least.
_RECOGNISERS: list[tuple[str, Callable[[Sheet, Options], Plan | None]]] = [
    ("matrix", _matrix),
    ("edges", _edges),
    ("paths", _paths),
    ("matrix", _bare_matrix),
    ("panel", _panel),
    ("lines", _lines),
]
