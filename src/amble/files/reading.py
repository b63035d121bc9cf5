"""Reading tables: a matrix or edge list as a chain, and observations as paths."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from amble.base.display import counting
from amble.base.errors import AmbleError
from amble.files.tables.database import Database
from amble.files.tables.events import Events
from amble.files.tables.formats import open_sheets
from amble.files.tables.labels import tidy
from amble.files.tables.layouts import plan
from amble.files.tables.matrix import read_table
from amble.files.tables.options import Options
from amble.files.tables.plan import TITLE_ROWS, Account
from amble.files.tables.sequences import read_sequences
from amble.learn.builder import MarkovBuilder
from amble.markov.chain import Chain
from amble.markov.paths import Paths


def read_chain(source: Any, *, quiet: bool = False, **options: Any) -> Chain[Any]:
    """The chain of a matrix or an edge list, in a file or a data frame.

    Unless `quiet`, one line on standard error says how it was read. The options are layout, values, decimal,
    weight, case, header and sheet.
    """
    with opened(source, Options(**options)) as reading:
        if not reading.is_chain:
            raise AmbleError(
                f"{reading.name} holds observations, as {reading.layout}. Use amble.fit(amble.read_paths(...)), "
                'or give layout="matrix" or layout="edges" if it is one of those.'
            )
        chain = reading.chain()
    if not quiet:
        print(reading.note, file=sys.stderr)
    return chain


def read_paths(
    source: Any,
    *,
    id: str | None = None,
    time: str | None = None,
    state: str | None = None,
    quiet: bool = False,
    **options: Any,
) -> Paths[Any]:
    """The observed paths in a file, a glob, a list of files or a data frame.

    `id`, `time` and `state` name the columns of an event log. Unless `quiet`, one line on standard error says how
    it was read. The other options are layout, gap, separate_files, case, dates, missing, blank_lines, header,
    sheet, weight, decimal and where.
    """
    with opened(source, Options(id=id, time=time, state=state, **options)) as reading:
        paths = reading.paths()
    if not quiet:
        print(reading.note, file=sys.stderr)
    return paths


@contextmanager
def opened(source: Any, options: Options) -> Iterator["Reading"]:
    with Database() as database:
        yield Reading(source, options, database)


class Reading:
    """A source whose layout is known. Read it with `chain`, `paths` or `builder`; `note` then says how that went."""

    def __init__(self, source: Any, options: Options, database: Database) -> None:
        self.options, self.database, self.account = options, database, Account()
        self.plans = [plan(sheet, options) for sheet in open_sheets(source, options, database)]
        first = self.plans[0]
        self.name = first.sheet.name if len(self.plans) == 1 else counting(len(self.plans), "file")
        self.layout, self.is_chain = first.describe(), first.is_chain
        for other in self.plans[1:]:
            if self.is_chain:
                raise AmbleError(f"{first.sheet.name} is {self.layout}, which cannot be joined with other files.")
            if other.layout != first.layout or bool(other.roles.get("time")) != bool(first.roles.get("time")):
                raise AmbleError(
                    f"{first.sheet.name} is {self.layout}, but {other.sheet.name} is {other.describe()}. "
                    "Files that are read together must be alike."
                )
        self.is_log = bool(first.roles.get("state")) and len(first.sheet.columns) > 1
        if options.gap is not None and not self.is_log:
            raise AmbleError(f"A gap needs times, but {self.name} is {self.layout}.")
        if options.where and not (self.is_log or first.layout in ("panel", "paths")):
            raise AmbleError(f"{self.name} is {self.layout}, which has no column to group by.")
        self.account.tally[TITLE_ROWS] = sum(p.sheet.titles for p in self.plans if p.layout not in ("lines", "letters"))

    @property
    def note(self) -> str:
        return self.account.line(self.name, self.layout)

    def chain(self) -> Chain[Any]:
        return read_table(self.plans[0], self.options, self.account)

    def paths(self) -> Paths[Any]:
        parts = list(self._batches())
        return parts[0] if len(parts) == 1 else Paths.joined(parts)

    def builder(self, order: int, *, may_be_empty: bool = False) -> MarkovBuilder[Any]:
        """The counts of the paths, without ever holding all of a log."""
        builder: MarkovBuilder[Any] = MarkovBuilder(order)
        for paths in self._batches(may_be_empty):
            builder.declare(paths.labels)
            builder.add_sequences(paths)
        return builder

    def groups(self, column: str) -> list[str]:
        """The distinct values of a column, in first-seen order."""
        rows = ((p.sheet.named(column)[0], p.sheet.body(p.has_header)) for p in self.plans)
        cells = dict.fromkeys(cells[place] for place, body in rows for _, cells in body)
        return list(filter(None, dict.fromkeys(map(tidy, cells))))

    def _batches(self, may_be_empty: bool = False) -> Iterator[Paths[Any]]:
        account = self.account
        if self.is_chain:
            raise AmbleError(
                f"{self.name} is {self.layout}, not observations. "
                "Use amble.read_chain, or give layout= if that is wrong."
            )
        if self.is_log:
            batches = Events(self.plans, self.options, self.database, account).batches()
        else:
            batches = iter([read_sequences(self.plans, self.options, self.database, account)])
        for paths in batches:
            times = np.ones(len(paths), dtype=np.int64) if paths.weights is None else paths.weights
            account.paths += round(times.sum())
            account.transitions += round(times @ (paths.lengths - 1))
            yield paths
        if not (account.paths or may_be_empty):
            raise AmbleError(f"{self.name} holds no states. It was read as {self.layout}.")
