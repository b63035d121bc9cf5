"""The commands that make something from a chain: fit, simulate and export."""

import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from typer import Option

from amble.base.display import printable
from amble.cli.arguments import Format, FormatName, History, How, Output, Scheduler, Seed, Sources, Start
from amble.cli.output import note, write
from amble.cli.source import Source, refuse_overwriting
from amble.files import export as exports
from amble.files.diagram import DRAWN_STATES, Diagram
from amble.files.model import is_model, save
from amble.files.tables.labels import guarded
from amble.kernels.arrays import object_array
from amble.markov.chain import Chain
from amble.markov.exploration import NotFinite
from amble.markov.paths import Paths
from amble.markov.views import summary

_DEFAULT_STEPS = 20
_WRITTEN_AT_ONCE = 1 << 18


def fit(sources: Sources, output: Output, scheduler: Scheduler = None, *, how: How) -> None:
    """Learn a chain from observations, and save it."""
    if not is_model(output):
        refuse_overwriting(output, sources)
    chain = Source(sources, how, scheduler=scheduler).chain
    save(chain, output)
    note(f"Saved {output}. {summary(chain)}.")


def simulate(
    sources: Sources,
    steps: Annotated[
        int | None, Option("--steps", "-n", min=0, help="[default: to an ending if sure, else 20]")
    ] = None,
    paths: Annotated[int, Option(min=0, help="How many paths.")] = 1,
    seed: Seed = None,
    start: Start = None,
    history: History = None,
    ending_at: Annotated[list[str] | None, Option(metavar="STATE", help="Only paths that finish here.")] = None,
    through: Annotated[list[str] | None, Option(metavar="STATE", help="Only paths that pass one of these.")] = None,
    form: Format = "table",
    *,
    how: How,
) -> None:
    """Random paths."""
    source = Source(sources, how)
    origin = source.start(start, history)
    given = {
        name: list(map(source.state, states)) for name, states in (("end", ending_at), ("through", through)) if states
    }
    process = source.explored(origin) if given else source.process
    if steps is None and not _surely_ends(source, origin):
        steps = _DEFAULT_STEPS
    write(_spelled(process.simulate(steps, paths, seed, **origin, **given), form))


def _surely_ends(source: Source, origin: dict[str, Any]) -> bool:
    try:
        process = source.process
        return (process if isinstance(process, Chain) else process.explore(50_000, **origin)).always_ends
    except NotFinite:
        return False


def _spelled(paths: Paths[Any], form: FormatName) -> Iterator[str]:
    """A table has a line for each path, JSON a list for each, and CSV a row for each step."""
    if form == "csv":
        yield "path,step,state\n"
        cells = object_array([exports.csv_line([guarded(str(state))]) for state in paths.labels])
        for first in range(0, len(paths.codes), _WRITTEN_AT_ONCE):
            places = np.arange(first, min(first + _WRITTEN_AT_ONCE, len(paths.codes)))
            path = np.searchsorted(paths.offsets, places, side="right") - 1
            columns = (path + 1).tolist(), (places - paths.offsets[path]).tolist(), cells[paths.codes[places]].tolist()
            yield "".join([f"{number},{step},{cell}" for number, step, cell in zip(*columns)])
        return
    if form == "json":
        names = [json.dumps(state if type(state) in (int, bool) else str(state)) for state in paths.labels]
        opening, between, closing, last = "[[" if paths else "[", ", ", "],\n [", "]]\n" if paths else "]\n"
    else:
        names = [printable(str(state)) for state in paths.labels]
        opening, between, closing = "", " > " if any(len(name.split()) != 1 for name in names) else " ", "\n"
        last = "\n" * bool(paths)
    # Each state is spelled with what follows it, so that whole batches join at once.
    spellings = object_array([name + tail for tail in (between, closing, "") for name in names])
    kinds = np.zeros(len(paths.codes), dtype=np.int8)
    kinds[paths.offsets[1:] - 1], kinds[-1:] = 1, 2
    yield opening
    for first, end in pairwise([*range(0, len(kinds), _WRITTEN_AT_ONCE), len(kinds)]):
        yield "".join(spellings[paths.codes[first:end] + kinds[first:end].astype(np.int64) * len(names)].tolist())
    yield last


def export(
    sources: Sources,
    output: Annotated[str | None, Option("--output", "-o", metavar="FILE", help="[default: standard output]")] = None,
    form: Annotated[
        Literal["csv", "matrix", "edges", "dot", "mermaid", "svg", "png"] | None,
        Option("--format", "--to", help="[default: by the suffix of the file]"),
    ] = None,
    counts: Annotated[bool, Option("--counts", help="Write counts instead of probabilities.")] = False,
    most_states: Annotated[int, Option(min=1, help="The most states in a diagram.")] = DRAWN_STATES,
    *,
    how: How,
) -> None:
    """The chain as a matrix, an edge list or a diagram."""
    if output:
        refuse_overwriting(output, sources)
    chain, suffix = Source(sources, how).chain, Path(output or "").suffix.lower()[1:]
    if (form or suffix) in ("svg", "png"):
        from amble.plot.graphviz import rendered, save_diagram

        if output:
            save_diagram(chain, output, form or suffix, most_states=most_states)
        else:
            sys.stdout.buffer.write(rendered(Diagram(chain, most_states), form or suffix))
        return
    kind: Any = None if form == "csv" else form
    if output:
        exports.export(chain, output, kind, counts=counts, most_states=most_states)
    else:
        write([exports.exported(chain, kind, counts, most_states)])
