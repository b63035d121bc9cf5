"""Charts of distributions, chains, paths and draws."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.distributions.discrete import Discrete
from amble.files.diagram import traffic
from amble.kernels.arrays import Array, mask_of
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.markov.statemap import Forecast
from amble.mcmc.draws import Draws
from amble.plot.canvas import BLUE, ORANGE, as_text, axes, label, name_ticks

_NAMED = 30
_BARS = 150
_LINES = 10
_POINTS = 5_000


def _are_numbers(states: Iterable[Any]) -> bool:
    return all(isinstance(state, Real) and not isinstance(state, bool) for state in states)


def _heaviest(weights: Array, most: int) -> Array:
    return np.sort(np.argsort(-weights, kind="stable")[:most])


def _say_if_cut(ax: Any, shown: int, total: int, what: str) -> None:
    if shown < total:
        ax.set_title(f"The {what.format(shown)} of {total:,}", loc="right", fontsize=9, color="#555555")


def _whole_ticks(axis: Any) -> None:
    axis.get_major_locator().set_params(integer=True)


def distribution(chances: Discrete[Any] | Mapping[Any, Any], *, ax: Any = None) -> Any:
    """Bars for a Discrete, or for an answer by state."""
    total = chances.total_weight if isinstance(chances, Discrete) else 1
    outcomes, heights = [x for x, _ in chances.items()], np.array([float(w / total) for _, w in chances.items()])
    if not outcomes:
        raise AmbleError("The empty distribution has nothing to draw.")
    ax = axes(ax)
    if _are_numbers(outcomes):
        places = np.array(outcomes, dtype=np.float64)
        order = np.argsort(places)
        step = np.diff(places[order]).min() if len(places) > 1 else 1
        if np.ptp(places) <= _BARS * step:
            ax.bar(places, heights, 0.8 * step, color=BLUE)
        else:
            ax.vlines(places, 0, heights, color=BLUE, rasterized=len(places) > _POINTS)
            ax.set_ylim(bottom=0)
        if (places % 1 == 0).all():
            _whole_ticks(ax.xaxis)
    else:
        kept = _heaviest(heights, _NAMED)
        ax.bar(range(len(kept)), heights[kept], color=BLUE)
        name_ticks(ax.xaxis, [outcomes[i] for i in kept])
        _say_if_cut(ax, len(kept), len(outcomes), "{} likeliest")
    ax.set_ylabel("probability")
    return ax


def heatmap(chain: Chain[Any], *, ax: Any = None) -> Any:
    """The transition probabilities, from each row to each column, among the busiest states."""
    space, table, use = chain.space, chain.table, traffic(chain)
    rows = _heaviest(np.where(space.full, use, -1), min(_NAMED, int(space.full.sum()) or _NAMED))
    columns = _heaviest(np.bincount(space.last, use, len(space.symbols)), _NAMED)
    targets = space.last[table.targets]
    edges = mask_of(rows, table.size)[table.sources] & mask_of(columns, len(space.symbols))[targets]
    cells = np.zeros((len(rows), len(columns)))
    cells[np.searchsorted(rows, table.sources[edges]), np.searchsorted(columns, targets[edges])] = table.chances[edges]
    ax = axes(ax, (6.4, 5.2) if len(rows) > 6 else (4.8, 3.8))
    image = ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label="probability")
    for row, column in np.argwhere(cells) if len(columns) <= _LINES >= len(rows) else ():
        colour = "white" if cells[row, column] > 0.6 * cells.max() else "black"
        ax.text(column, row, f"{cells[row, column]:.2g}", ha="center", va="center", color=colour, fontsize=9)
    name_ticks(ax.xaxis, space.symbols.at(columns), room=36)
    name_ticks(ax.yaxis, list(map(space.label, rows)))
    ax.set(xlabel="to", ylabel="from")
    _say_if_cut(ax, len(rows), int(space.full.sum()), "{} busiest states")
    return ax


def forecast(source: Chain[Any] | Forecast[Any], steps: int = 20, *, ax: Any = None, **start: Any) -> Any:
    """The chance of each state over time: a Forecast, or a chain's for `steps` from `start=` or `history=`."""
    by_time = source.forecast(steps, **start) if isinstance(source, Chain) else source
    chances, states, ax = by_time.to_numpy().astype(np.float64), list(by_time[0]), axes(ax)
    kept = _heaviest(chances.sum(axis=0), _LINES)
    lines = ax.plot(chances[:, kept], marker="." if len(chances) <= 30 else None)
    legend = ax.legend(
        lines, [label(states[i]) for i in kept], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
    )
    as_text(legend.get_texts())
    ax.set(xlabel="step", ylabel="probability", ylim=(0, None))
    _whole_ticks(ax.xaxis)
    _say_if_cut(ax, len(kept), len(states), "{} likeliest states")
    return ax


def paths(sampled: Iterable[Iterable[Any]], *, most: int = _LINES, ax: Any = None) -> Any:
    """The first few paths, state against step. A dot marks where each stops."""
    every, ax = Paths.of(sampled), axes(ax)
    shown = every[:most]
    used = np.unique(shown.codes)
    states = shown.labels.at(used)
    is_numeric = _are_numbers(states)
    heights = np.array(states, dtype=np.float64) if is_numeric else np.arange(len(used))
    for number, codes in enumerate(np.split(shown.codes, shown.offsets[1:-1])):
        apart = 0 if is_numeric else 0.3 * ((number + 0.5) / len(shown) - 0.5)  # so that paths do not hide each other
        line = heights[np.searchsorted(used, codes)] + apart
        ax.plot(line, linewidth=1.2, alpha=0.85, marker="o", markersize=4, markevery=[-1] if len(line) else None)
    if not is_numeric and len(states) <= _NAMED:
        name_ticks(ax.yaxis, states)
    elif not is_numeric:
        ax.set_yticks([])
    ax.set(xlabel="step", ylabel="state" if is_numeric or len(states) <= _NAMED else f"{len(states):,} states")
    _whole_ticks(ax.xaxis)
    _say_if_cut(ax, len(shown), len(every), "first {} paths")
    return ax


def trace(draws: Draws, dimension: int = 0, *, ax: Any = None) -> Any:
    """Each chain's draws in order, and at the side their histogram, against the target if it has one dimension."""
    values, ax = draws.numbers[:, :, dimension], axes(ax, (8, 3.6))
    stride = max(1, values.shape[1] // _POINTS)
    ax.plot(np.arange(0, values.shape[1], stride), values[:_LINES, ::stride].T, linewidth=0.5, alpha=0.7)
    ax.set(xlabel="draw", ylabel="value" if draws.numbers.shape[2] == 1 else f"dimension {dimension}")
    ax.set_xlim(0, values.shape[1] * 1.3)
    ax.set_xticks([tick for tick in ax.get_xticks() if 0 <= tick <= values.shape[1]])
    side = ax.inset_axes((0.79, 0, 0.21, 1), sharey=ax)
    side.set_axis_off()
    is_continuous = draws.values.dtype.kind == "f"
    bins = 50 if is_continuous or np.ptp(values) > _BARS else np.arange(values.min() - 0.5, values.max() + 1)
    side.hist(values.ravel(), bins, density=True, orientation="horizontal", color=BLUE, alpha=0.5, label="draws")
    if draws.values.ndim == 2 and is_continuous and np.ptp(values) > 0:
        grid = np.linspace(values.min(), values.max(), 400)
        logs = np.array([draws.sampler.log_density(point) for point in grid.tolist()])
        density = np.exp(logs - logs.max())
        side.plot(density / np.trapezoid(density, grid), grid, color=ORANGE, label="target")
        side.legend(frameon=False, fontsize=8, loc="upper right", handlelength=1)
    if draws.warning:
        ax.set_title(draws.warning.replace(". ", ".\n"), loc="left", fontsize=8, color="#b02a2a")
    return ax
