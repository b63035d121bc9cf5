"""Stationary distributions, the share of time in the long run, and the entropy rate."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base import limits
from amble.base.errors import AmbleError, LimitError, listing
from amble.kernels.arrays import Array, run_sums
from amble.kernels.solve import balance
from amble.markov.flows import Flows, ask
from amble.markov.start import Start
from amble.markov.statemap import StateMap

if TYPE_CHECKING:
    from amble.markov.chain import Chain


def shares(flows: Flows, nodes: Array) -> Array:
    """Each node's stationary share of its own class, for a mask of whole closed classes."""
    classes = flows.chain.graph.classes
    moving = nodes & (np.bincount(classes) > 1)[classes]
    values = flows.numbers.full(flows.size)
    values[nodes] = flows.one
    if moving.any():
        values[moving] = balance(flows.system(moving), classes[moving])
    return values


def require_one_stationary(chain: Chain[Any]) -> None:
    """Refuses a chain whose stationary distribution is missing, not unique, or an accident of the data."""
    graph, label = chain.core.graph, chain.core.space.label
    if not chain.core.table.size:
        raise AmbleError(f"No path is long enough for a history of {chain.order} states. Use long_run().")
    if len(dead := np.flatnonzero(chain.core.table.degrees == 0)):
        raise AmbleError(
            f"There is no stationary distribution, since paths end at {listing(map(label, dead))}. "
            "Use absorption() or long_run(), or restrict() to leave such states out."
        )
    if len(closed := graph.first_members[graph.closed] if graph.class_count > 1 else [0]) > 1:
        raise AmbleError(
            f"The stationary distribution is not unique: there are {len(closed):,} closed classes, those of "
            f"{listing(map(label, closed))}. Use stationary_all(), or long_run() from a start."
        )
    if _entered_once(chain):
        raise AmbleError(
            f"The data entered {listing(map(label, np.flatnonzero(graph.recurrent)))} only once and never left, so "
            "the stationary distribution would rest on how the data happens to end. Use restrict() to leave "
            "that out, fit with smoothing=, or use long_run() if it truly is for ever."
        )


def _entered_once(chain: Chain[Any]) -> bool:
    counts = chain.counts
    if counts is None or counts.opened is None or chain.core.graph.class_count == 1:
        return False
    inside = np.zeros(chain.table.size, dtype=bool)
    inside[chain.space.full] = chain.core.graph.recurrent
    table, arriving = counts.table, inside[counts.table.targets]
    entries = counts.opened[inside].sum() + table.weights[arriving & ~inside[table.sources]].sum()
    held = counts.opened[inside].sum() + table.weights[arriving].sum()
    return bool(entries <= counts.scale and 2 * held < counts.opened.sum() + table.weights.sum())


def stationary(flows: Flows) -> StateMap[Any]:
    return flows.over_states(shares(flows, flows.chain.graph.recurrent))


def stationary_floats(chain: Chain[Any]) -> Array:
    """The stationary share of each node."""
    return np.asarray(ask(chain, lambda flows: flows.numbers.finish(shares(flows, chain.graph.recurrent)), False))


def stationary_all(flows: Flows) -> list[StateMap[Any]]:
    graph = flows.chain.graph
    closed = np.flatnonzero(graph.closed)
    if len(closed) * flows.size > limits.DENSE_CELLS:
        raise LimitError(
            f"{len(closed):,} closed classes by {flows.size:,} states is too large a table. Use long_run()."
        )
    values = shares(flows, graph.recurrent)
    return [
        flows.over_states(flows.spread(values[members], members)) for members in (graph.classes == c for c in closed)
    ]


def long_run(flows: Flows, start: Start) -> StateMap[Any]:
    graph = flows.chain.graph
    reached = graph.reachable(start.mask(flows.size)) & graph.recurrent
    values = shares(flows, reached)
    if np.ptp(graph.classes[reached]):
        by_class = flows.numbers.sum_by(graph.classes, flows.arrivals(start, graph.recurrent)[0], graph.class_count)
        values = values * by_class[graph.classes] / by_class.sum()
    return flows.over_states(values)


def entropy_rate(chain: Chain[Any], base: float) -> float:
    if not base > 1:
        raise AmbleError(f"The base of the logarithm must be above 1, not {base}.")
    table = chain.table
    weights, chances = stationary_floats(chain), table.chances
    # A chance near 1 has lost the digits of its complement, which the rest of its row still has.
    likely = chances > 0.75
    surprise = -np.log(np.maximum(chances, 5e-324))
    surprise[likely] = -np.log1p(-run_sums(np.where(likely, 0, chances), table.offsets)[table.sources[likely]])
    return float(weights @ run_sums(chances * surprise, table.offsets)) / math.log(base)
