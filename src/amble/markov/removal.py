"""Removal effects: the share of the chance of reaching the targets that passes through each state.

A path reaches state s before the targets with the chance visits(s) / returns(s), where returns(s) counts the
visits of a path that starts at s. So all effects come from the diagonal of one inverse.
"""

from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array
from amble.kernels.solve import returns
from amble.markov.flows import Flows, graph_stopping_at
from amble.markov.hitting import hitting_chances
from amble.markov.start import Start
from amble.markov.statemap import StateMap


def removal_effects(flows: Flows, start: Start, target_symbols: Array) -> StateMap[Any]:
    space, numbers = flows.chain.space, flows.numbers
    targets = target_symbols[space.last]
    graph = graph_stopping_at(flows.chain, targets)
    useful = graph.reachable(start.mask(flows.size)) & graph.reaching(targets)
    if not useful.any():
        raise AmbleError("No path from the start reaches the targets, so there is no chance to lose.")
    useful &= ~targets
    onward = hitting_chances(flows, targets)
    overall = (start.vector(flows.size, numbers) * onward).sum()
    if numbers is FLOAT and overall < 1e-100:
        raise Unassured  # dividing by it would bring entries too small to be assured into view
    if space.order == 1:
        passing = flows.spread(flows.visits(start, useful)[useful] / returns(flows.system(useful)), useful) * onward
    else:
        # A state is many nodes here, and a path can pass several, so each state takes a solve of its own.
        passing = numbers.full(len(space.symbols))
        for symbol in np.unique(space.last[useful]):
            removed = space.last == symbol
            passing[symbol] = (flows.arrivals(start, targets | removed)[0] * onward)[removed].sum()
    shares = np.minimum(passing[~target_symbols] / overall, flows.one)
    return StateMap(space.symbols.subset(~target_symbols), numbers.finish(shares))
