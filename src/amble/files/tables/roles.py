"""Which columns of a log or series hold the id, the time and the state."""

import re
from collections.abc import Collection
from itertools import pairwise

from amble.base.errors import AmbleError
from amble.files.tables.labels import words
from amble.files.tables.options import NO_COLUMN, Options
from amble.files.tables.plan import Plan
from amble.files.tables.sheet import Sheet
from amble.files.tables.times import is_date, is_time

_WHO = (
    "user customer session visitor visit patient subject person case client account player participant member "
    "respondent individual entity unit device order loan obligor company firm student employee path sequence trace run"
)
_WHEN = "time timestamp ts t at when date datetime day week month quarter year step period wave turn"
_WHAT = (
    "state status page event action activity location rating stage channel weather category grade label "
    "eventname eventtype pagename screen url outcome condition phase regime symbol value observation"
)
_NAMES = {
    "id": {"id", "uid", "cid", *(who + tag for who in _WHO.split() for tag in ("", "id", "no", "number"))},
    "time": set(_WHEN.split()),
    "state": set(_WHAT.split()),
}
_ASIDES = {"remark", "remarks", "note", "notes", "comment", "comments"}
_LOOSE_NAMES = _NAMES | {"id": {"id", "uid"}, "time": _NAMES["time"] - {"t"}, "state": _NAMES["state"] - {"value"}}


def suggests(role: str, name: str) -> bool:
    """Whether a column's whole name is a usual one for a role."""
    return "".join(words(name)) in _NAMES[role]


def plan_events(sheet: Sheet, options: Options) -> Plan:
    given = {role: name for role in ("id", "time", "state") if (name := getattr(options, role)) is not None}
    declined = {role for role, name in given.items() if name == NO_COLUMN and sheet.find(name) is None}
    roles = {role: [] if role in declined else sheet.named(name) for role, name in given.items()}
    if options.layout == "series":
        roles.setdefault("id", [])
    has_header = _has_header(sheet, options, [name for role, name in given.items() if role not in declined])
    taken = {*(column for columns in roles.values() for column in columns), *grouping_columns(sheet, options)}
    free = [column for column in sheet.columns if column not in taken]
    for role in ("time", "id", "state"):
        if role not in roles:
            spare = free if role == "state" or "state" in roles or len(free) > 1 else []
            roles[role] = _guess(sheet, role, spare, has_header)
            free = [column for column in free if column not in roles[role]]
    names = {column: sheet.head[0][column] * has_header for column in free}
    free = [column for column in free if not _ASIDES & set(words(names[column]))] or free * (not roles["state"])
    free = [c for c in free if not _counts_rows(sheet.values(c, has_header))] or free * (not roles["state"])
    if not roles["state"] and len(free) == 1 and not suggests("id", names[free[0]]):
        roles["state"], free = free, []
    has_no_id = not roles["id"] and (options.layout == "log" or (free and "id" not in given and not options.layout))
    if len(roles["state"]) != 1 or (has_no_id and (options.layout or "state" not in given)):
        raise AmbleError(
            f"It is not clear how to read {sheet.name}, whose {'columns are' if has_header else 'first row is'} "
            f"{sheet.listed()}. For a log, name or number its columns with id=, time= and state=; for one series, "
            "give state= alone; otherwise give layout=."
        )
    ordered = {role: roles[role] for role in ("id", "time", "state")}
    return Plan(sheet, "log" if roles["id"] else "series", has_header, ordered)


def grouping_columns(sheet: Sheet, options: Options) -> list[int]:
    return sheet.named(options.where[0])[:1] if options.where else []


def _has_header(sheet: Sheet, options: Options, names: Collection[str]) -> bool:
    if sheet.always_has_header or options.header is not None:
        return sheet.always_has_header or bool(options.header)
    first = sheet.head[0]
    if any(not str(name).replace(",", "").isdecimal() for name in names):
        return True
    if any(suggests(role, name) for role in _NAMES for name in first):
        return not any(re.search(r"\d", name) and is_date(name) for name in first)
    return not any(
        first[column] in sheet.values(column) or (first[column][:1].isdigit() and is_time(first[column]))
        for column in sheet.columns
    )


def _guess(sheet: Sheet, role: str, free: list[int], has_header: bool) -> list[int]:
    names = {column: sheet.head[0][column] if has_header else "" for column in free}
    values = {column: sheet.values(column, has_header) for column in free}
    exact = [column for column in free if suggests(role, names[column])]
    loose = [column for column in free if _LOOSE_NAMES[role] & set(words(names[column]))]
    if role == "time":
        dated = [column for column in free if _mostly(list(map(is_date, values[column][:20])))]
        clocks = [column for column in dated if re.match(r"\d\d?:\d\d", values[column][0])]
        if len(dated) == 2 and len(clocks) == 1 and ":" not in values[date := sum(dated) - clocks[0]][0]:
            return [date, *clocks]
        # A column named `step` that holds words is a state. One named `time` is the time, even if it is garbled.
        timed = [column for column in exact if _mostly(list(map(is_time, values[column][:20])))]
        surely = [column for column in exact if words(names[column])[0].startswith(("time", "date"))]
        found = [c for c in dated if c in exact] or dated or timed or surely
        found = found or [column for column in loose if _mostly(list(map(is_time, values[column][:20])))]
        parts = {"".join(words(names[column])): column for column in found}
        if len(found) > 1 and list(parts) and set(parts) in ({"year", "month"}, {"year", "month", "day"}):
            return [parts[part] for part in ("year", "month", "day") if part in parts]
    elif role == "id":
        found = list(dict.fromkeys(exact + [c for c in loose if not _LOOSE_NAMES["state"] & set(words(names[c]))]))
        # A column that numbers the rows identifies no path.
        found = [column for column in found if not (_counts_rows(values[column]) and len(values[column]) > 2)] or (
            found * (len(sheet.head) > 100 and len(sheet.columns) > 2)
        )
    else:
        return found if len(found := exact or loose) == 1 else []
    if len(found) > 1:
        titles = " or ".join(sheet.title(column, has_header) for column in found)
        raise AmbleError(f"In {sheet.name}, the {role} may be {titles}. Choose with {role}=.")
    return found


def _mostly(tests: list[bool]) -> bool:
    return 2 * sum(tests) > len(tests)


def _counts_rows(values: list[str]) -> bool:
    return (
        all(map(str.isdecimal, values)) and len(values) > 1 and all(int(b) == int(a) + 1 for a, b in pairwise(values))
    )
