"""What a worker does. A part is a file or a pandas frame."""

from dataclasses import replace
from typing import Any

import pandas as pd

from amble.files.reading import opened
from amble.files.sources import File
from amble.files.tables.events import Events, selections
from amble.files.tables.options import NO_COLUMN, Options
from amble.files.tables.plan import JOINED_IDS, Account
from amble.learn.builder import MarkovBuilder

_TYPES = {"id": "string", "time": "string", "state": "string", "part": "int64", "row": "int64"}
NO_ROWS = pd.DataFrame({name: pd.Series(dtype=kind) for name, kind in _TYPES.items()})


def count_part(source: Any, order: int, options: Options) -> tuple[Any, Account]:
    with opened(source, options) as reading:
        return reading.builder(order, may_be_empty=True).grams(), reading.account


def time_readings(part: Any, options: Options) -> list[tuple[str, str]]:
    """The options under which all the times of a part can be read. Any faulty row is reported here, by its place."""
    if not isinstance(part, File) and not len(part):
        return []
    with opened(part, options) as reading:
        events = Events(reading.plans, options, reading.database, reading.account)
        return [each.option for each in events.readings if each.option]


def event_rows(part: Any, number: int, options: Options) -> Any:
    """A part's ids, times and states as text, and where each row stood."""
    if not isinstance(part, File) and not len(part):
        return NO_ROWS
    with opened(part, options) as reading:
        identity = f"'{number}:' || id" if options.separate_files else "id"
        tries = selections(reading.plans[0], options)
        rows = reading.database.first_working(
            f"SELECT {identity} AS id, t AS time, state FROM ({each})" for each in tries
        ).df()
    return rows.assign(part=number, row=range(len(rows))).astype(_TYPES)


def count_rows(rows: Any, order: int, options: Options, has_times: bool, is_frame: bool) -> tuple[Any, Account]:
    """Counts the rows of some ids, which come from all parts."""
    rows = rows.sort_values(["part", "row"], ignore_index=True)
    if not len(rows):
        return MarkovBuilder(order).grams(), Account()
    time = NO_COLUMN if not has_times else options.time and "time"
    named = replace(options, layout="log", id="id", time=time, state="state", header=None, where=None)
    grams, account = count_part(rows[["id", "time", "state"]], order, named)
    if not is_frame:
        account.tally[JOINED_IDS] += int((rows.groupby("id")["part"].nunique() > 1).sum())
    return grams, account
