"""A chain's probabilities in one kind of number, and the steps that the linear questions share."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from amble.kernels.arithmetic import EXACT, FLOAT, Arithmetic, answer
from amble.kernels.arrays import Array, object_array
from amble.kernels.graph import Graph
from amble.kernels.solve import System, solve
from amble.markov.start import Start
from amble.markov.statemap import StateMap

if TYPE_CHECKING:
    from amble.markov.chain import Chain

Answer = TypeVar("Answer")

_EDGES_TO_SHARE = 4


def ask(chain: Chain[Any], question: Callable[..., Answer], exact: bool, *arguments: Any) -> Answer:
    """The answer to `question(flows, *arguments)`, exactly or to assured digits."""
    return answer(lambda numbers: question(Flows(chain, numbers), *arguments), exact)


class Flows:
    def __init__(self, chain: Chain[Any], numbers: Arithmetic) -> None:
        self.chain, self.table, self.numbers = chain, chain.table, numbers
        self.size = chain.table.size
        self.one = numbers.full(1, 1)[0]

    @cached_property
    def chances(self) -> Array:
        return self.numbers.chances(self.table)

    def system(self, nodes: Array) -> System:
        rates = self.table.new_chances() if self.numbers is FLOAT else self.chances.copy()
        return System.inside(self.table, rates, nodes, self.numbers)

    def spread(self, values: Array, nodes: Array) -> Array:
        """Values for the nodes of a mask, with zeros for the others."""
        everywhere = self.numbers.full((*values.shape[:-1], self.size))
        everywhere[..., nodes] = values
        return everywhere

    def step(self, mass: Array) -> Array:
        """Where the mass on the nodes is one step later. What was on a dead end is gone."""
        if self.numbers is FLOAT:
            return np.asarray(self._transposed @ mass)
        edges = np.flatnonzero(mass.astype(bool)[self.table.sources])
        sources, targets = self.table.sources[edges], self.table.targets[edges]
        if self.numbers is not EXACT or len(edges) < _EDGES_TO_SHARE * self.size:
            return self.numbers.sum_by(targets, mass[sources] * self.chances[edges], self.size)
        # Over one denominator, fractions are reduced once for each node instead of for each edge.
        whole = self.table.whole
        shares = mass / np.maximum(whole.totals, 1).astype(object)
        common = reduce(lambda so_far, share: share.denominator.lcm(so_far), shares, 1)
        tops, sums = object_array([(share * common).numerator for share in shares]), np.zeros(self.size, dtype=object)
        np.add.at(sums, targets, tops[sources] * whole.weights[edges].astype(object))
        return np.asarray(sums * (self.one / common))

    @cached_property
    def _transposed(self) -> Any:
        return self.table.operator(self.chances).T

    def expected(self, by_edge: Array) -> Array:
        """For each node, the mean of a number on the edge that it takes."""
        return self.numbers.sum_by(self.table.sources, self.chances * by_edge, self.size)

    def chance_into(self, nodes: Array) -> Array:
        """For each node, the chance that its next step enters the mask `nodes`."""
        edges = np.flatnonzero(nodes[self.table.targets])
        return self.numbers.sum_by(self.table.sources[edges], self.chances[edges], self.size)

    def visits(self, start: Start, nodes: Array) -> Array:
        """The expected visits to each of the mask `nodes` before a path first leaves them."""
        source = start.vector(self.size, self.numbers)[nodes]
        return self.spread(solve(self.system(nodes), source, left=True), nodes)

    def arrivals(self, start: Start, stops: Array) -> tuple[Array, bool]:
        """For each of the mask `stops`, the chance that a path reaches it first; and whether one surely is."""
        graph = graph_stopping_at(self.chain, stops)
        reached = graph.reachable(start.mask(self.size))
        hopeful = graph.reaching(stops)
        arriving = start.vector(self.size, self.numbers) + self.step(self.visits(start, reached & hopeful & ~stops))
        return self.spread(arriving[stops], stops), bool(hopeful[reached].all())

    def by_symbol(self, values: Array) -> Array:
        """Values by node, summed over the histories that end in each state."""
        space = self.chain.space
        return values if space.order == 1 else self.numbers.sum_by(space.last, values, len(space.symbols))

    def over_states(self, values: Array) -> StateMap[Any]:
        return StateMap(self.chain.space.symbols, self.numbers.finish(self.by_symbol(values)))


def graph_stopping_at(chain: Chain[Any], stops: Array) -> Graph:
    """The chain's graph, with paths cut where they reach the mask `stops`."""
    return Graph(chain.table.without_rows(stops)) if (stops & ~chain.endings).any() else chain.graph
