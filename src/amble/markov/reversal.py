"""A chain run backwards, and whether that is the same chain."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base.errors import AmbleError, listing
from amble.base.rationals import over_common_denominator
from amble.kernels.arithmetic import EXACT, FLOAT, Unassured
from amble.kernels.arrays import Array, mask_of, object_array, whole_array
from amble.kernels.graph import Graph
from amble.kernels.table import Table
from amble.markov.flows import Flows
from amble.markov.longrun import shares

if TYPE_CHECKING:
    from amble.markov.chain import Chain

_TOLERANCE = 1e-9


def require_irreducible(chain: Chain[Any]) -> None:
    graph = chain.graph
    if graph.class_count > 1:
        transient = map(chain.space.label, np.flatnonzero(~graph.recurrent))
        raise AmbleError(
            f"The chain cannot be reversed, since paths leave {listing(transient)} for good. "
            "Use restrict() to keep the closed class."
        )


def reversed_table(flows: Flows) -> Table:
    """From j to i, the weight is the stationary flow from i to j."""
    table, numbers = flows.table, flows.numbers
    weights = shares(flows, flows.chain.graph.recurrent)
    if numbers is FLOAT and weights.min() < 1e-280:
        raise Unassured
    chances = numbers.finish(weights[table.sources] * flows.chances / weights[table.targets])
    backward = Table.from_edges(table.size, table.targets, table.sources, chances)
    if numbers is not EXACT:
        if not backward.weights.all():
            raise Unassured
        return backward
    rows = np.split(backward.weights, backward.offsets[1:-1])
    return Table(
        backward.offsets,
        backward.targets,
        whole_array([w for row in rows for w in over_common_denominator(row)[0]]),
    )


def opposite_edges(table: Table) -> Array | None:
    """For each edge, the edge that goes the other way; None if one is missing."""
    forward = table.sources.astype(np.int64) * table.size + table.targets
    backward = table.targets.astype(np.int64) * table.size + table.sources
    by_forward, by_backward = np.argsort(forward), np.argsort(backward)
    if not np.array_equal(forward[by_forward], backward[by_backward]):
        return None
    opposite = np.empty_like(by_forward)
    opposite[by_forward] = by_backward
    return opposite


def is_reversible(table: Table) -> bool:
    """Kolmogorov's criterion: every cycle is as likely one way round as the other. Row totals cancel in it."""
    if (opposite := opposite_edges(table)) is None:
        return False
    graph = Graph(table)
    order, parents = graph.tree(mask_of(graph.first_members, table.size))
    branches = np.flatnonzero(parents[table.targets] == table.sources)
    if 2 * len(branches) + np.count_nonzero(table.sources == table.targets) == len(table.targets):
        return True  # no cycles at all
    weights = table.weights
    logs = np.array([math.log(w) for w in weights]) if weights.dtype == object else np.log(weights)
    tilt = logs - logs[opposite]
    height = _along_tree(table, order, branches, tilt, 0.0, operator.add).astype(float)
    mismatch = np.abs(height[table.sources] + tilt - height[table.targets]).max()
    if table.is_float or mismatch > 1e-4:
        return bool(mismatch <= _TOLERANCE)
    ratio = EXACT.ratios(weights, weights[opposite])
    level = _along_tree(table, order, branches, ratio, 1, operator.mul)
    return bool((level[table.sources] * ratio == level[table.targets]).all())


def _along_tree(table: Table, order: Array, branches: Array, by_edge: Array, root: Any, combine: Any) -> Array:
    """For each node, the values of the edges from its root combined."""
    branch_to = np.full(table.size, -1)
    branch_to[table.targets[branches]] = branches
    edges = branch_to[order][branch_to[order] >= 0]
    values = [root] * table.size
    for source, target, value in zip(
        table.sources[edges].tolist(), table.targets[edges].tolist(), by_edge[edges].tolist()
    ):
        values[target] = combine(values[source], value)
    return object_array(values)
