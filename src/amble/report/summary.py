"""An analysis in words and short tables. A large chain is summarised by its heaviest states."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import numpy as np

from amble.base.display import counting
from amble.kernels.arrays import Array
from amble.report.analysis import Analysis
from amble.report.sections import Section, rounded, shown

_ROWS = 25
_COLUMNS = 6
_WIDEST_MATRIX = 9
_CLASSES = 10


def summary(analysis: Analysis, *, for_page: bool = False) -> list[Section]:
    size = analysis.core.table.size
    use = analysis.use if size > _WIDEST_MATRIX else np.ones(size)
    sections = [_structure(analysis), None if for_page else _transitions(analysis, use)]
    sections += [_long_run(analysis), _from_start(analysis, rounded if for_page else shown), _endings(analysis, use)]
    sections.append(Section("Not worked out", "\n".join(analysis.omitted)) if analysis.omitted else None)
    return [section for section in sections if section]


def overview(analysis: Analysis) -> str:
    chain = analysis.chain
    histories = f", in {counting(len(analysis.nodes), 'history', 'histories')} of {chain.order}" * (chain.order > 1)
    observed = "" if chain.counts is None else f", from {float(chain.counts.total):,.12g} observed"
    transitions = counting(len(chain.table.targets), "transition")
    return f"{counting(len(analysis.states), 'state')}{histories}; {transitions}{observed}."


def _some(names: Iterable[str], most: int = 8) -> str:
    first = list(islice(names, most + 1))
    return ", ".join(name if len(name) <= 40 else name[:37] + "..." for name in first[:most]) + ", ..." * (
        len(first) > most
    )


def _largest(values: Array, most: int) -> Array:
    """All positions in their order, or those of the largest values, largest first."""
    if len(values) <= most:
        return np.arange(len(values))
    return np.argsort(-values.astype(np.float64), kind="stable")[:most]


def _cut(kept: int, total: int, what: str) -> str:
    return f" Shown: the {kept} {what} of {total:,}." * (kept < total)


def _structure(analysis: Analysis) -> Section:
    graph, text = analysis.core.graph, overview(analysis)
    if graph.class_count <= 1:
        period = int(graph.periods.max(initial=1))
        rhythm = (
            f"Paths return only in multiples of {period} steps (period {period})."
            if period > 1
            else "Paths keep no fixed rhythm: it is aperiodic."
        )
        return Section("Structure", f"{text} Every state can lead to every other: the chain is irreducible. {rhythm}")
    sizes, rows = np.bincount(graph.classes), []
    chosen = _largest(sizes + graph.closed * len(graph.classes), _CLASSES)
    for number in chosen.tolist():
        members = np.flatnonzero(graph.classes == number)
        kind = "ending" if analysis.core.endings[members[0]] else "closed" if graph.closed[number] else "transient"
        period = int(graph.periods[number]) if kind != "ending" else 0
        rows.append([_some(analysis.nodes[node] for node in members), kind, len(members), period or None])
    text += (
        f" They form {graph.class_count:,} classes of states that lead to one another, so the chain is not irreducible."
        " Paths leave a transient class for good, and never leave a closed one or an ending."
    )
    return Section(
        "Structure", text + _cut(len(rows), graph.class_count, "main ones"), ["class", "kind", "states", "period"], rows
    )


def _transitions(analysis: Analysis, use: Array) -> Section:
    table, last, chances = analysis.core.table, analysis.core.space.last, analysis.chances
    if len(analysis.states) <= _WIDEST_MATRIX and table.size <= _ROWS:
        grid: list[list[Any]] = [[name, *[0] * len(analysis.states)] for name in analysis.nodes]
        for source, target, chance in zip(table.sources, last[table.targets], chances.tolist()):
            grid[source][1 + target] = chance
        rows = [row for row, degree in zip(grid, table.degrees) if degree]
        return Section("Transitions", "The chance of each next state.", ["from \\ to", *analysis.states], rows)
    edges = _largest(use[table.sources] * table.chances, _ROWS)
    rows = [[analysis.nodes[table.sources[e]], analysis.states[last[table.targets[e]]], chances.item(e)] for e in edges]
    text = "The chance of each next state." + _cut(len(rows), len(table.targets), "busiest")
    return Section("Transitions", text, ["from", "to", "probability"], rows)


def _long_run(analysis: Analysis) -> Section | None:
    if (shares := analysis.stationary) is not None:
        text = "The share of time in each state, wherever the chain starts: the stationary distribution."
    elif analysis.core.always_ends or not analysis.why_not_stationary:
        return None
    elif (shares := analysis.long_run) is not None and "only once" not in analysis.why_not_stationary:
        text = f"{analysis.why_not_stationary} From the start, this is the expected share of time in each state."
    else:
        return Section("Long run", analysis.why_not_stationary)
    rows = [[analysis.states[symbol], shares.item(symbol)] for symbol in _largest(shares, _ROWS)]
    return Section("Long run", text + _cut(len(rows), len(shares), "largest"), ["state", "share"], rows)


def _from_start(analysis: Analysis, spelled: Callable[[Any], str]) -> Section | None:
    if not (chances := analysis.absorption_from_start) or not analysis.initial:
        return None
    starts = sorted(analysis.initial, key=analysis.initial.__getitem__, reverse=True)
    text = f"Paths start at {_some(starts)}."
    if (steps := analysis.steps_from_start) is not None:
        text += " Some never end." if steps == np.inf else f" They take {spelled(steps)} steps on average."
    pairs = list(chances.items())
    rows = [pairs[i] for i in _largest(np.array(list(chances.values())), _ROWS)]
    return Section(
        "From the start", text + _cut(len(rows), len(pairs), "likeliest endings"), ["ending", "probability"], rows
    )


def _endings(analysis: Analysis, use: Array) -> Section | None:
    going = np.flatnonzero(~analysis.core.endings)
    if (times := analysis.absorption_time) is None or not len(going):
        return None
    nodes, chances = going[_largest(use[going], _ROWS)], analysis.absorption
    kept = [] if chances is None else _largest(chances[nodes].sum(axis=0), _COLUMNS).tolist()
    rows = [[analysis.nodes[n], times.item(n), *([] if chances is None else chances[n, kept].tolist())] for n in nodes]
    text = "From each state: the expected steps until a path ends, and the chance of each ending."
    text += " The steps are inf where a path may never end." * bool((times[nodes] == np.inf).any())
    text += _cut(len(rows), len(going), "busiest states") + _cut(len(kept), len(analysis.endings), "likeliest endings")
    return Section("Endings", text, ["from", "steps", *(f"ends at {analysis.endings[k]}" for k in kept)], rows)
