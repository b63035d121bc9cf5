"""The analysis as one self-contained HTML page."""

from fractions import Fraction
from heapq import nlargest
from importlib.resources import files
from typing import Any

import numpy as np

from amble import __version__
from amble.base.errors import require_extra
from amble.files.diagram import Diagram
from amble.report.analysis import Analysis
from amble.report.sections import rounded
from amble.report.summary import summary
from amble.stats.intervals import wilson

_MATRIX_STATES = 20
_ROOMY_STATES = 10
_LISTED_SUCCESSORS = 8


def page(analysis: Analysis, title: str, note: str) -> str:
    require_extra("plot", "jinja2", "pygraphviz")
    from jinja2 import Environment, StrictUndefined

    from amble.plot.graphviz import rendered

    diagram = Diagram(analysis.chain)
    svg = rendered(diagram, "svg").decode()
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"shown": rounded, "percent": _percent}
    template = environment.from_string(files("amble.report").joinpath("page.html").read_text(encoding="utf-8"))
    structure, *answers = summary(analysis, for_page=True)
    return template.render(
        title=title,
        note=note,
        structure=structure,
        answers=answers,
        svg=svg[svg.index("<svg") :],
        has_endings=bool(diagram.endings),
        matrix=_matrix(analysis),
        version=__version__,
    )


def _percent(chance: float | Fraction) -> str:
    if isinstance(chance, Fraction):
        return rounded(chance)
    if 0.9995 <= chance < 1:
        return ">99.9%"
    return f"{100 * chance:.2g}%" if chance < 0.01 else f"{chance:.1%}".replace("100.0", "100")


def _matrix(analysis: Analysis) -> dict[str, Any]:
    """The rows of the busiest states. With too many states for a column each, a row lists its likeliest."""
    chain, names = analysis.chain, analysis.states
    table, last, full = chain.table, chain.space.last, np.flatnonzero(chain.space.full)
    going, is_listed = np.flatnonzero(table.degrees[full]), len(names) > _MATRIX_STATES
    rows, lines = np.sort(going[np.argsort(-analysis.use[going], kind="stable")[:_MATRIX_STATES]]), []
    for row, node in zip(rows.tolist(), full[rows].tolist()):
        edges = slice(*table.offsets[node : node + 2])
        chances = dict(zip(last[table.targets[edges]].tolist(), table.chances[edges].tolist()))
        seen = {} if chain.counts is None else chain.counts[chain.space.label(node)]
        total, cells = float(sum(seen.values())), list[Any]()
        for symbol in nlargest(_LISTED_SUCCESSORS, chances, chances.__getitem__) if is_listed else range(len(names)):
            cells.append(cell := {"name": names[symbol], "chance": chances.get(symbol), "count": None})
            if total and symbol in chances:
                count = float(seen[chain.space.symbols.values[symbol]])
                low, high = wilson(np.array(count / total), np.array(total), 0.95)
                digits = int(is_listed or len(names) <= _ROOMY_STATES)
                cell |= {"count": _count(count), "interval": f"{100 * low:.{digits}f}–{high:.{digits}%}"}
        lines.append({"name": analysis.nodes[row], "cells": cells, "total": _count(total)})
    return {
        "columns": [] if is_listed else names,
        "rows": lines,
        "all_rows": len(going),
        "is_dense": not is_listed and len(names) > _ROOMY_STATES,
        "has_counts": chain.counts is not None,
    }


def _count(count: float) -> str:
    return f"{count:,.6g}" if count < 1e6 else f"{count:,.0f}"
