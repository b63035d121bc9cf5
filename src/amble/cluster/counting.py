"""What the user's process does: it plans the parts, waits for the workers and adds up their counts."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import dask
import dask.dataframe
import distributed

from amble.base.errors import AmbleError
from amble.base.progress import progress
from amble.base.rationals import Number
from amble.cluster import tasks
from amble.files.corpus import train_file, whole_model
from amble.files.reading import Reading
from amble.files.sources import File, files_of
from amble.files.tables.database import Database
from amble.files.tables.labels import natural_order, refuse_case_clash
from amble.files.tables.options import NO_COLUMN, Options
from amble.learn.builder import MarkovBuilder
from amble.learn.fit import fit_counted
from amble.markov.chain import Chain
from amble.markov.space import Labels
from amble.text.model import TextModel
from amble.text.tokens import Split, Unit

_CONNECTING_SECONDS = 10
_WAITING_FOR_WORKERS_SECONDS = 120


def fit(
    source: Any, order: int = 1, *, end: Any = None, censored: bool = False, smoothing: Number = 0, **options: Any
) -> Chain[Any]:
    """Like `amble.fit(amble.read_paths(source))`, with the options of `count`."""
    return fit_counted(count(source, order, **options), end, censored, smoothing)


def count(
    source: Any, order: int = 1, *, scheduler: str | None = None, quiet: bool = False, **options: Any
) -> MarkovBuilder[Any]:
    """The counts of a Dask DataFrame, or of files that all workers can see, with the options of `read_paths`.

    Without a `scheduler` address, Dask's current scheduler does the work.
    """
    builder, note = count_with_note(source, order, Options(**options), scheduler)
    if not quiet:
        print(note, file=sys.stderr)
    return builder


def train_text(
    source: Any, order: int = 2, split: Split = "sentence", unit: Unit = "word", *, scheduler: str | None = None
) -> TextModel:
    """A text model of files that all workers can see, each of which is one worker's part."""
    with Database() as database, _connected(scheduler):
        files = _absolute(files_of(source, database.scratch))
        return whole_model(_results([dask.delayed(train_file)(file, order, split, unit) for file in files]))


def count_with_note(source: Any, order: int, options: Options, scheduler: str | None) -> tuple[MarkovBuilder[Any], str]:
    with Database() as database, _connected(scheduler):
        is_frame = hasattr(source, "dask")
        parts: list[Any] = source.to_delayed() if is_frame else _absolute(files_of(source, database.scratch))
        reading = Reading(_first_rows(source) if is_frame else parts, options, database)
        plan = reading.plans[0]
        if reading.is_chain or (is_frame and plan.layout != "log"):
            raise AmbleError(
                f"{reading.name} is {reading.layout}. A cluster counts files of observations, or a frame with ids."
            )
        # A clash of case may span two parts, so it is looked for at the end.
        shared = replace(options, case=options.case or "keep")
        if is_frame:
            names = {
                role: ",".join(plan.sheet.head[0][c] for c in columns) or NO_COLUMN
                for role, columns in plan.roles.items()
            }
            shared = replace(shared, layout="log", separate_files=False, **names)  # type: ignore[arg-type]
        if plan.layout == "log":
            counted = _count_log(parts, order, shared, bool(plan.roles["time"]), is_frame)
        else:
            counted = _results([dask.delayed(tasks.count_part)([part], order, shared) for part in parts])
        restore = plan.sheet.restorer(plan.roles.get("state", []))
    total: MarkovBuilder[Any] = MarkovBuilder(order)
    total.declare(states := natural_order({restore(state) for grams, _ in counted for state in grams[0]}))
    if options.case is None:
        refuse_case_clash(states)
    if plan.layout != "log":
        reading.account.tally.clear()  # each part has counted its own titles
    for (labels, *grams), account in counted:
        total.add_grams(Labels(list(map(restore, labels))), *grams)
        reading.account.add(account)
    return total, reading.note


def _count_log(parts: list[Any], order: int, options: Options, has_times: bool, is_frame: bool) -> list[Any]:
    """Checks each part, shuffles the rows so that each id is in one place, and counts there."""
    ways = _results([dask.delayed(tasks.time_readings)(part, options) for part in parts])
    for option in ("dates", "decimal"):
        fitting = [{value for name, value in each if name == option} for each in ways]
        if (found := list(filter(None, fitting))) and len(common := set.intersection(*found)) < 2:
            if not common:
                raise AmbleError("The parts write their times in different ways, such as day first and month first.")
            options = replace(options, **{option: common.pop()})
    rows = [dask.delayed(tasks.event_rows)(part, number, options) for number, part in enumerate(parts)]
    shuffled = dask.dataframe.from_delayed(rows, meta=tasks.NO_ROWS).shuffle("id", shuffle_method="tasks")
    count_rows = dask.delayed(tasks.count_rows)
    return _results([count_rows(part, order, options, has_times, is_frame) for part in shuffled.to_delayed()])


def _first_rows(frame: Any) -> Any:
    heads = (
        frame.partitions[number].map_partitions(lambda rows: rows.head(200)).compute()
        for number in range(frame.npartitions)
    )
    return next((head for head in heads if len(head)), frame._meta)


def _absolute(files: list[File]) -> list[File]:
    return [File(file.path.absolute(), file.name) for file in files]


@contextmanager
def _connected(scheduler: str | None) -> Iterator[None]:
    if scheduler is None:
        yield
        return
    try:
        client = distributed.Client(scheduler, timeout=_CONNECTING_SECONDS)
    except (OSError, ValueError) as error:
        raise AmbleError(f"No Dask scheduler answers at {scheduler}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WAITING_FOR_WORKERS_SECONDS)
        except TimeoutError:
            raise AmbleError(f"The Dask scheduler at {scheduler} has no workers.") from None
        yield


def _results(jobs: list[Any]) -> list[Any]:
    try:
        client = distributed.default_client()
    except ValueError:
        return list(dask.compute(*jobs))
    futures = client.compute(jobs)
    with progress("Counting on the cluster", len(futures)) as advance:
        for future in distributed.as_completed(futures):
            if future.status == "error":
                future.result()
            advance(1)
    return list(client.gather(futures))
