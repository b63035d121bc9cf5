"""The analysis as one self-contained HTML page."""

from importlib.resources import files
from typing import Any

import numpy as np

from amble import __version__
from amble.base.errors import require_extra
from amble.files.diagram import Diagram, traffic
from amble.report.analysis import Analysis
from amble.report.sections import shown
from amble.report.summary import summary
from amble.stats.intervals import wilson

_MATRIX_STATES = 20


def page(analysis: Analysis, title: str, note: str) -> str:
    require_extra("plot", "jinja2", "pygraphviz")
    from jinja2 import Environment, StrictUndefined

    from amble.plot.graphviz import rendered

    diagram = Diagram(analysis.chain)
    svg = rendered(diagram, "svg").decode()
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.filters["shown"] = lambda value: _rounded(value) if isinstance(value, float) else shown(value)
    template = environment.from_string(files("amble.report").joinpath("page.html").read_text(encoding="utf-8"))
    structure, *answers = summary(analysis, with_transitions=False)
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


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e15 else f"{value:.4g}"


def _percent(chance: float) -> str:
    return (
        "<0.1%"
        if 0 < chance < 0.0005
        else ">99.9%"
        if 0.9995 <= chance < 1
        else f"{100 * chance:.3g}%"
        if chance >= 0.1
        else f"{chance:.1%}"
    )


def _matrix(analysis: Analysis) -> dict[str, Any]:
    """The cells among the busiest states, each with its count and 95% interval where there are counts."""
    chain = analysis.chain
    table, last, counts, use = chain.table, chain.space.last, chain.counts, traffic(chain)
    full = np.flatnonzero(chain.space.full)
    going = np.flatnonzero(table.degrees[full])
    rows = np.sort(going[np.argsort(-use[full[going]], kind="stable")[:_MATRIX_STATES]])
    columns = np.sort(np.argsort(-np.bincount(last, use, len(analysis.states)), kind="stable")[:_MATRIX_STATES])
    lines = []
    for row, node in zip(rows.tolist(), full[rows].tolist()):
        edges = slice(*table.offsets[node : node + 2])
        chances = dict(zip(last[table.targets[edges]].tolist(), table.chances[edges].tolist()))
        seen = {} if counts is None else counts[chain.space.label(node)]
        total, cells = float(sum(seen.values())), list[Any]()
        for symbol in columns.tolist():
            cell = {"chance": chances[symbol], "percent": _percent(chances[symbol])} if symbol in chances else None
            if cell and total:
                count = float(seen[chain.space.symbols.values[symbol]])
                low, high = wilson(np.array(count / total), np.array(total), 0.95)
                cell |= {
                    "count": f"{count:,.6g}" if count < 1e6 else f"{count:,.0f}",
                    "interval": f"{100 * low:.1f}–{100 * high:.1f}%",
                }
            cells.append(cell)
        lines.append({"name": analysis.nodes[row], "cells": cells, "total": f"{total:,.12g}"})
    is_cut = len(rows) < len(going) or len(columns) < len(analysis.states)
    names = [analysis.states[symbol] for symbol in columns]
    return {"columns": names, "rows": lines, "is_cut": is_cut, "has_counts": counts is not None}
