"""A chain as text that other programs read: a matrix, an edge list, DOT or Mermaid."""

import re
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from amble.base import limits
from amble.base.display import in_full, show
from amble.base.errors import AmbleError, LimitError
from amble.base.rationals import as_fraction
from amble.files.atomic import PathLike, replacing
from amble.files.diagram import DRAWN_STATES, Diagram
from amble.files.naming import node_names
from amble.files.tables.labels import guarded, label_of
from amble.kernels.arrays import mask_of
from amble.kernels.table import Table
from amble.markov.chain import Chain
from amble.markov.matrices import ROW_TOLERANCE

Form: TypeAlias = Literal["matrix", "edges", "dot", "mermaid"]

_BY_SUFFIX: dict[str, Form] = {".dot": "dot", ".gv": "dot", ".mmd": "mermaid", ".mermaid": "mermaid"}
_WIDEST_BY_DEFAULT = 200
_SPLITS = re.compile(r'[",;|\t\r\n]').search


def export(
    chain: Chain[Any],
    path: PathLike,
    form: Form | None = None,
    *,
    counts: bool = False,
    most_states: int = DRAWN_STATES,
) -> None:
    """Writes a CSV matrix or edge list that `read_chain` reads back, or a diagram of the heaviest states.

    Without `form`, the suffix decides, and a CSV is a matrix for up to 200 states and an edge list beyond.
    """
    suffix = Path(path).suffix.lower()
    text = exported(chain, form or _BY_SUFFIX.get(suffix), counts, most_states, "\t" if suffix == ".tsv" else ",")
    with replacing(path) as stream:
        stream.write(text.encode("utf-8", "backslashreplace"))


def exported(chain: Chain[Any], form: Form | None, counts: bool, most_states: int, separator: str = ",") -> str:
    if form not in (None, *get_args(Form)):
        raise AmbleError(f"form must be one of {', '.join(get_args(Form))}, not {show(form)}.")
    if form in ("dot", "mermaid"):
        diagram = Diagram(chain, most_states)
        return diagram.dot() if form == "dot" else diagram.mermaid()
    if counts and chain.counts is None:
        raise AmbleError("This chain has no counts to write, only probabilities.")
    table = chain.counts.table if counts and chain.counts else chain.table
    names = _cells(node_names(chain.space))
    numbers = _counts(table, chain.counts.scale) if counts and chain.counts else _probabilities(table)
    if not numbers:
        raise AmbleError("This chain has no transitions to write.")
    if form == "edges" or (form is None and table.size > _WIDEST_BY_DEFAULT):
        rows = _edge_rows(table, names, numbers, "count" if counts else "probability")
    else:
        rows = _matrix_rows(table, names, numbers, "counts" if counts else "probabilities")
    return "".join(csv_line(row, separator) for row in rows)


def csv_line(cells: Iterable[str], separator: str = ",") -> str:
    """Quotes every cell that a spreadsheet could split, whichever separator it expects."""
    return separator.join('"' + cell.replace('"', '""') + '"' if _SPLITS(cell) else cell for cell in cells) + "\n"


def _cells(names: list[str]) -> list[str]:
    cells = list(map(guarded, names))
    for name, cell in zip(names, cells):
        if not name or label_of(cell) != name or "\r" in name or "\0" in name:
            raise AmbleError(
                f"The state {show(name)} would not read back from a table, where labels are trimmed and normalised. "
                "Rename it, or save the model instead."
            )
    return cells


def _spelled(ratio: Fraction) -> str:
    """A decimal where that reads back as exactly this ratio. Spreadsheets take 1/3 for a date."""
    if ratio.denominator > 1 and ratio < 10**15 and as_fraction(decimal := float(ratio)) == ratio:
        return repr(decimal)
    return in_full(ratio)


def _probabilities(table: Table) -> list[str]:
    if table.is_float and (np.abs(table.totals[table.degrees > 0] - 1) <= ROW_TOLERANCE).all():
        return list(map(repr, table.weights.tolist()))
    whole, spelled = table.whole, cache(lambda weight, total: _spelled(Fraction(weight, total)))
    return list(map(spelled, whole.weights.tolist(), whole.totals[whole.sources].tolist()))


def _counts(table: Table, scale: int) -> list[str]:
    return list(map(cache(lambda weight: _spelled(as_fraction(weight) / scale)), table.weights.tolist()))


def _edge_rows(table: Table, names: list[str], numbers: list[str], kind: str) -> Iterator[Any]:
    yield "from", "to", kind
    yield from zip(*([names[node] for node in side.tolist()] for side in (table.sources, table.targets)), numbers)
    for node in np.flatnonzero((table.degrees == 0) & ~mask_of(table.targets, table.size)):
        yield names[table.sources[0]], names[node], "0"  # no edge names this state, which would be lost


def _matrix_rows(table: Table, names: list[str], numbers: list[str], kind: str) -> Iterator[Any]:
    if table.size**2 > limits.DENSE_CELLS:
        raise LimitError(f"A matrix of {table.size:,} states is too large to write. Write an edge list.")
    yield f"{kind} from \\ to", *names
    for node in np.flatnonzero(table.degrees).tolist():
        edges, row = slice(*table.offsets[node : node + 2]), ["0"] * table.size
        for target, number in zip(table.targets[edges].tolist(), numbers[edges]):
            row[target] = number
        yield names[node], *row
