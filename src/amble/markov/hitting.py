"""Whether, where and when paths reach a set of states. Certainty and infinity come from the graph."""

import math
from typing import Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.kernels.arithmetic import EXACT, Unassured
from amble.kernels.arrays import Array, mask_of, renumbering
from amble.kernels.solve import solve
from amble.markov.flows import Flows, graph_stopping_at
from amble.markov.start import Start
from amble.markov.statemap import StateMap


def possible_and_sure(flows: Flows, targets: Array) -> tuple[Array, Array]:
    """The masks of nodes from which the targets can be reached, and from which they surely are."""
    possible = flows.chain.graph.reaching(targets)
    if possible.all():
        return possible, possible
    return possible, ~graph_stopping_at(flows.chain, targets).reaching(~possible)


def hitting_chances(flows: Flows, targets: Array) -> Array:
    possible, sure = possible_and_sure(flows, targets)
    unsure = possible & ~sure
    chances = flows.spread(solve(flows.system(unsure), flows.chance_into(sure)[unsure], left=False), unsure)
    chances[sure] = flows.one
    return np.asarray(np.minimum(chances, flows.one))


def hitting_probability(flows: Flows, targets: Array) -> StateMap[Any]:
    return StateMap(flows.chain.space.nodes, flows.numbers.finish(hitting_chances(flows, targets)))


def hitting_time(flows: Flows, targets: Array, variance: bool) -> StateMap[Any]:
    sure = possible_and_sure(flows, targets)[1]
    on_the_way = sure & ~targets
    system = flows.system(on_the_way)
    moment = flows.spread(solve(system, flows.numbers.full(system.size, 1), left=False), on_the_way)
    values = flows.numbers.finish(_variance(flows, targets, on_the_way, moment) if variance else moment)
    values[~sure] = math.inf
    return StateMap(flows.chain.space.nodes, values)


def _variance(flows: Flows, targets: Array, on_the_way: Array, mean: Array) -> Array:
    """By the law of total variance, and as the second moment less the squared mean.

    Both subtract, but they lose digits in different ways, so in floats each vouches for the other.
    """
    table, graph = flows.table, graph_stopping_at(flows.chain, targets)
    distance = graph.distances(targets)
    detours = on_the_way[table.sources] & (distance[table.targets] + 1 != distance[table.sources])
    random = on_the_way & graph.reaching(mask_of(table.sources[detours], flows.size))
    surprise = flows.expected((1 + mean[table.targets] - mean[table.sources]) ** 2)
    variance = flows.spread(solve(flows.system(random), surprise[random], left=False), random)
    if flows.numbers is not EXACT:
        second = flows.spread(solve(flows.system(on_the_way), 2 * mean[on_the_way] - 1, left=False), on_the_way)
        if not (abs(second - mean**2 - variance) * 10**9 <= 4 * variance)[random].all():
            raise Unassured
    return variance


def _ending_symbols(flows: Flows) -> Array:
    space = flows.chain.space
    return mask_of(space.last[flows.chain.endings], len(space.symbols))


def absorption(flows: Flows, start: Start) -> StateMap[Any]:
    arrivals, sure = flows.arrivals(start, flows.chain.endings)
    symbols = _ending_symbols(flows)
    chances = flows.by_symbol(arrivals)[symbols]
    return StateMap(
        flows.chain.space.symbols.subset(symbols),
        flows.numbers.finish(chances / chances.sum() if sure else chances),
    )


def absorption_probabilities(flows: Flows) -> StateMap[Any]:
    chain, table, symbols = flows.chain, flows.table, _ending_symbols(flows)
    count, column = int(symbols.sum()), renumbering(symbols)[chain.space.last].astype(np.int64)
    if count * flows.size > limits.DENSE_CELLS:
        raise LimitError(f"{flows.size:,} states by {count:,} endings is too large a table. Use absorption(start=...).")
    possible, sure = possible_and_sure(flows, chain.endings)
    unsure = possible & ~chain.endings
    if count == 1:
        chances = hitting_chances(flows, chain.endings)[np.newaxis]
    else:
        edges = np.flatnonzero(chain.endings[table.targets])
        cells = column[table.targets[edges]] * flows.size + table.sources[edges]
        entering = flows.numbers.sum_by(cells, flows.chances[edges], count * flows.size).reshape(count, flows.size)
        chances = flows.spread(solve(flows.system(unsure), entering[:, unsure], left=False), unsure)
        chances[column[chain.endings], chain.endings] = flows.one
        chances[:, sure] /= chances[:, sure].sum(axis=0)
    return StateMap(chain.space.nodes, flows.numbers.finish(chances.T), chain.space.symbols.subset(symbols))
