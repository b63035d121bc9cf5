"""Removal effects: the share of the chance of reaching the targets that passes through each state.

A path reaches state s before the targets with the chance visits(s) / returns(s), where returns(s) counts the
visits of a path that starts at s. So all effects come from the diagonal of one inverse, and at order n from its
diagonal blocks.
"""

from typing import Any

import numpy as np

from amble.base.errors import AmbleError
from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array
from amble.kernels.solve import gained_through, returns
from amble.kernels.solve.system import FLOOR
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
        # A state is many nodes here, and a path can pass several.
        passing, symbols = numbers.full(len(space.symbols)), np.unique(space.last[useful])
        if numbers is FLOAT:
            visits = flows.visits(start, useful)[useful]
            passing[symbols] = gained_through(flows.system(useful), space.last[useful], visits, onward[useful])[symbols]
            symbols = np.flatnonzero(np.isnan(passing))
        for symbol in symbols:
            removed = space.last == symbol
            passing[symbol] = (flows.arrivals(start, targets | removed)[0] * onward)[removed].sum()
    if numbers is FLOAT and overall < 1e-8 and (passing[space.last[useful]] < FLOOR).any():
        raise Unassured  # such a chance may have lost digits that its share would show
    shares = np.minimum(passing[~target_symbols] / overall, flows.one)
    return StateMap(space.symbols.subset(~target_symbols), numbers.finish(shares))
