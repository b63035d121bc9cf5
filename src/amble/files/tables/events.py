"""An event log or a timed series, put in order by DuckDB and cut into paths a batch at a time."""

import re
from collections.abc import Iterator
from statistics import mode
from typing import Any, NoReturn

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.files.tables.cutting import cut
from amble.files.tables.database import Database, quoted
from amble.files.tables.labels import MISSING, coded, tidy
from amble.files.tables.options import Options
from amble.files.tables.plan import JOINED_IDS, MISSING_STATES, OTHER_GROUPS, SKIPPED_ROWS, Account, Plan
from amble.files.tables.roles import grouping_columns
from amble.files.tables.times import TimeReading, gap_in, is_misread, is_time, readings
from amble.kernels.arrays import Array
from amble.markov.paths import Paths

_BATCH_ROWS = 1 << 21
_BLANKS = "' ' || chr(9) || chr(160) || chr(8203) || chr(65279) || chr(12288)"


def selections(plan: Plan, options: Options) -> Iterator[str]:
    """SQL for the text columns id, t and state of a sheet's rows, in their order: each way to try, in turn."""
    sheet, roles, [state] = plan.sheet, plan.roles, plan.roles["state"]

    def trimmed(column: int) -> str:  # trimming is slow, so a cell that begins and ends in plain ASCII skips it
        plain = f"c{column} >= '!' AND strlen(c{column}) = length(c{column}) AND NOT ends_with(c{column}, ' ')"
        return f"CASE WHEN {plain} THEN c{column} ELSE nullif(nfc_normalize(trim(c{column}, {_BLANKS})), '') END"

    def joined(parts: list[str], glue: str) -> str:
        return f" || {glue} || ".join(parts) or "NULL::VARCHAR"

    label, keys = f"c{state}", roles["id"] + roles["time"]
    for column in grouping_columns(sheet, options):  # a row of another group is a gap in this one
        label = f"CASE WHEN {trimmed(column)} = {quoted(options.where[1] if options.where else '')} THEN {label} END"
    used = [*keys, state] if keys else range(sheet.width)
    kept = f"coalesce({', '.join(f'c{column}' for column in used)}) IS NOT NULL"
    if plan.has_header and keys:  # files that were joined end to end repeat their header
        kept += f" AND ({' OR '.join(f'c{c} IS DISTINCT FROM {quoted(sheet.head[0][c])}' for c in used)})"
    identity, time = joined(list(map(trimmed, roles["id"])), "chr(31)"), joined([f"c{c}" for c in roles["time"]], "' '")
    for relation in sheet.relations(plan.has_header):
        yield f"SELECT {identity} AS id, {time} AS t, {label} AS state FROM {relation} WHERE {kept}"


class Events:
    """The rows of all sheets, with a number for each time under each way to read them that fits every row."""

    def __init__(self, plans: list[Plan], options: Options, database: Database, account: Account) -> None:
        self._plans, self._options, self._database, self._account = plans, options, database, account
        self._has_ids, self._has_times = (bool(plans[0].roles[role]) for role in ("id", "time"))
        if options.gap is not None and not self._has_times:
            raise AmbleError("A gap needs times. Name their column with time=.")
        self._table, self._states = database.new_name("events"), database.new_name("states")
        samples = [time for plan in plans for time in self._sampled_times(plan)]
        self._tried = self._readings(samples)
        while not (fitting := self._load()):
            samples += self._unread_times()
            if (wider := self._readings(samples)) == self._tried:
                self._refuse_time(self._unread_times()[0])
            self._tried = wider
        self.readings = [reading for reading in self._tried if reading.sql in fitting]
        self._times = list(fitting.values())

    def _sampled_times(self, plan: Plan) -> list[str]:
        rows, [state] = plan.sheet.head[plan.has_header :], plan.roles["state"]
        rows = [cells for cells in rows if cells[state] and not (plan.has_header and cells == plan.sheet.head[0])]
        return [" ".join(cells[column] for column in plan.roles["time"]) for cells in rows]

    def _readings(self, samples: list[str]) -> list[TimeReading]:
        if not self._has_times:
            return [TimeReading(None, "0")]
        if not (found := readings(samples, self._options)):
            times = [time for time in samples if time.strip()]
            shapes = [re.sub(r"\d+", "0", time) for time in times]
            usual = times[shapes.index(mode(shapes))]
            odd = (time for time in times if not is_time(time) or not readings([usual, time], self._options))
            self._refuse_time(next(odd, times[-1]))
        return found

    def _load(self) -> dict[str, str]:
        """Fills the table, and gives the SQL and the column of each reading that fits."""
        database, table = self._database, self._table
        self._columns = {sql: f"t{i}" for i, sql in enumerate(dict.fromkeys(reading.sql for reading in self._tried))}
        self._misread = {reading.sql: is_misread(reading, self._columns[reading.sql]) for reading in self._tried}
        parsed = ", ".join(f"{sql} AS {column}" for sql, column in self._columns.items())
        odd = f"CASE WHEN {' OR '.join(self._misread.values())} THEN coalesce(t, '') END AS odd"
        for number, plan in enumerate(self._plans):
            into = f"INSERT INTO {table}" if number else f"CREATE OR REPLACE TABLE {table} AS"
            database.first_working(
                f"{into} SELECT * EXCLUDE t, {number} AS file, {odd} FROM (SELECT *, {parsed} FROM ({selection}))"
                for selection in selections(plan, self._options)
            )
        distinct = f"SELECT DISTINCT coalesce(state, '') FROM {table} UNION SELECT ''"
        database.run(f"CREATE OR REPLACE TYPE {self._states} AS ENUM ({distinct})")
        cells = [cell for [cell] in database.rows(f"SELECT unnest(enum_range(NULL::{self._states}))")]
        restore = self._plans[0].sheet.restorer(self._plans[0].roles["state"])
        self.labels, self._codes = coded(cells, self._options, restore)
        blanks = ", ".join(quoted(cell) for cell, code in zip(cells, self._codes) if code == MISSING)
        self._has_state = f"coalesce(state, '') NOT IN ({blanks})"
        counts = ", ".join(f"count(*) FILTER ({misread})" for misread in self._misread.values())
        [wrong] = database.rows(f"SELECT {counts} FROM {table} WHERE odd IS NOT NULL AND {self._has_state}")
        self._closest = min(zip(wrong, self._columns))[1]
        return {sql: column for (sql, column), count in zip(self._columns.items(), wrong) if not count}

    def _unread_times(self) -> list[str]:
        unread = f"{self._misread[self._closest]} AND {self._has_state}"
        shape = r"regexp_replace(odd, '\d', '0', 'g')"
        query = f"SELECT arg_min(odd, rowid) FROM {self._table} WHERE {unread} GROUP BY {shape} ORDER BY min(rowid)"
        return [time for [time] in self._database.rows(f"{query} LIMIT 500")]

    def _place(self, role: str, value: str) -> str:
        for plan in self._plans:
            columns, [state] = plan.roles[role], plan.roles["state"]
            for line, cells in plan.sheet.body(plan.has_header):
                texts = [tidy(cells[column]) for column in columns]
                if tidy(cells[state]) and (" ".join(texts) == tidy(value) if value else "" in texts):
                    return plan.sheet.at(line)
        return self._plans[0].sheet.name

    def _refuse_time(self, time: str) -> NoReturn:
        if not time.strip():
            raise AmbleError(f"{self._place('time', '')} has a state but no time. Give it one, or delete the row.")
        dates = f" with dates={show(self._options.dates)}" * bool(self._options.dates)
        raise AmbleError(
            f"{self._place('time', time)}: {show(time)} cannot be read as a time like the others{dates}. "
            'Correct it, or give time="none" to keep the rows in their order.'
        )

    def batches(self) -> Iterator[Paths[Any]]:
        """Whole paths, in the order in which their ids first occur."""
        database, account, times = self._database, self._account, self._times
        ordered, total = self._sort()
        gaps = self._gaps(ordered)
        held: dict[str, Array] = {}
        with progress("Counting", total) as advance:
            for first in range(0, total, _BATCH_ROWS):
                rows = database.run(
                    f"FROM {ordered} WHERE rowid >= {first} AND rowid < {first + _BATCH_ROWS}"
                ).fetchnumpy()
                rows = {
                    name: np.concatenate([held[name], part]) if held else np.asarray(part)
                    for name, part in rows.items()
                }
                opens = np.append(True, rows["who"][1:] != rows["who"][:-1])
                # The last id may go on in the next batch.
                end = len(opens) if first + _BATCH_ROWS >= total else len(opens) - 1 - int(opens[::-1].argmax())
                held = {name: column[end:] for name, column in rows.items()}
                if end:
                    rows, opens = {name: column[:end] for name, column in rows.items()}, opens[:end]
                    self._check_order(rows, opens, gaps)
                    pauses = np.zeros(end, dtype=bool)
                    if gaps:
                        pauses[1:] = (np.diff(rows[times[0]]) > gaps[0]) & ~opens[1:]
                        account.tally["began {} new path(s) after a pause"] += int(pauses.sum())
                    codes = self._codes[rows["state"]]
                    account.tally[OTHER_GROUPS if self._options.where else MISSING_STATES] += int(
                        (codes == MISSING).sum()
                    )
                    yield cut(self.labels, codes, opens | pauses)[0]
                advance(_BATCH_ROWS)
        database.run(f"DROP TABLE {ordered}")

    def _sort(self) -> tuple[str, int]:
        database, table, account = self._database, self._table, self._account
        placed = " AND ".join(
            ["id IS NOT NULL"] * self._has_ids + [f"NOT {self._misread[each.sql]}" for each in self.readings]
        )
        stray = f"count(*) FILTER (NOT ({placed})), count(*) FILTER (NOT ({placed}) AND {self._has_state})"
        [(rows, unplaced, lost)] = database.rows(f"SELECT count(*), {stray} FROM {table}")
        if lost:
            raise AmbleError(
                f"{self._place('id', '')} has a state but no id. Give every row its id, or delete the row."
            )
        account.tally[SKIPPED_ROWS] += unplaced
        ordered, ids, times = database.new_name("ordered"), database.new_name("ids"), ", ".join(self._times)
        who, source = "file", table
        if self._has_ids:
            key = "id, file" if self._options.separate_files else "id"
            database.run(
                f"CREATE TABLE {ids} AS SELECT {key}, min(rowid) AS who, min(file) < max(file) AS joined "
                f"FROM {table} GROUP BY {key}",
                "Sorting",
            )
            account.tally[JOINED_IDS] += database.rows(f"SELECT count(*) FROM {ids} WHERE joined")[0][0]
            who, source = "who", f"{table} JOIN {ids} USING ({key})"
        database.run(
            f"CREATE TABLE {ordered} AS SELECT {who} AS who, {times}, {table}.rowid AS position, "
            f"enum_code(coalesce(state, '')::{self._states}) AS state "
            f"FROM {source} WHERE {placed} ORDER BY who, {self._times[0]}, position",
            "Sorting",
        )
        database.run(f"DROP TABLE {table}; DROP TABLE IF EXISTS {ids}")
        return ordered, rows - unplaced

    def _gaps(self, ordered: str) -> list[float]:
        if (gap := self._options.gap) is None:
            return []
        [(latest,)] = self._database.rows(f"SELECT coalesce(max({self._times[0]}), 0) FROM {ordered}")
        return [gap_in(self.readings[0], gap, latest)]

    def _check_order(self, rows: dict[str, Array], opens: Array, gaps: list[float]) -> None:
        """Refuses an order that rests on a guess."""
        plan, inner, steps = self._plans[0], ~opens[1:], np.diff(rows[self._times[0]])
        for other in (np.diff(rows[column]) for column in self._times[1:]):
            differs = np.sign(other) != np.sign(steps)
            if (inner & (differs | ((other > gaps[0]) != (steps > gaps[0])) if gaps else inner & differs)).any():
                choices = " or ".join(f'{each.option[0]}="{each.option[1]}"' for each in self.readings if each.option)
                example = show(next(filter(str.strip, self._sampled_times(plan)), ""))
                raise AmbleError(
                    f"The times in {plan.sheet.name}, such as {example}, can be read in more than one way, "
                    f"and that changes the paths. Give {choices}."
                )
        if self._has_times and self._options.time is None:
            repeats = not self._has_ids and bool((inner & (steps == 0)).any())
            if (repeats or self.readings[0].wraps_around) and (inner & (np.diff(rows["position"]) < 0)).any():
                name = plan.sheet.head[0][plan.roles["time"][0]] if plan.has_header else plan.roles["time"][0] + 1
                raise AmbleError(
                    f"The times in {plan.sheet.name} go back, and may start again from time to time. To sort by "
                    f'them give time="{name}", and to keep the rows in their order give time="none".'
                )
