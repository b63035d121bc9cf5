"""Conditioning a chain by a backward pass (Doob's h-transform).

The chain is paired with the stage of the conditions' automaton. h(t, node) is the chance of meeting the
conditions from there, and weighting each edge by the h of its target gives exactly the conditioned chain.

A budget is not tracked as a further dimension. Each edge is weighted down by exp(-tilt * cost) instead, and a
path is kept with the chance exp(-tilt * unspent), which undoes that exactly.
"""

from __future__ import annotations

import math
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base import limits
from amble.base.errors import LimitError
from amble.base.progress import progress
from amble.base.randomness import bit_source
from amble.kernels.arithmetic import FLOAT, Unassured
from amble.kernels.arrays import Array, mask_of, offsets_of, renumbering, run_sums, spans
from amble.kernels.draw import Alias
from amble.kernels.graph import Graph
from amble.kernels.solve import System, solve
from amble.kernels.table import Table
from amble.kernels.walk import ENDLESS, walk
from amble.markov.conditions import Conditions
from amble.markov.start import Start

if TYPE_CHECKING:
    from amble.markov.chain import Chain


class Product:
    """The pairs of a node and a stage that lie on some path from the start to acceptance."""

    def __init__(self, chain: Chain[Any], start: Start, conditions: Conditions) -> None:
        automaton, base, last = conditions.automaton, chain.table, chain.space.last
        kind, stage_count = automaton.kinds[last], len(automaton.moves)
        if stage_count * base.size > limits.CONDITIONED_CELLS:
            raise _too_large()
        arises = np.zeros(automaton.moves.shape, dtype=bool)  # after a symbol of each kind, only some stages do
        arises[automaton.moves, np.arange(automaton.moves.shape[1])] = True
        exists = arises[:, kind]
        number = renumbering(exists.ravel()).reshape(exists.shape)
        stages, nodes = np.nonzero(exists)
        final = (base.degrees == 0 if conditions.cut_off else chain.endings)[nodes]
        degrees = np.where(final, 0, base.degrees[nodes])
        edges = spans(base.offsets[nodes], degrees)
        following = base.targets[edges]
        targets = number[automaton.moves[np.repeat(stages, degrees), kind[following]], following]
        whole = Table(offsets_of(degrees), targets, base.chances[edges])
        opening = np.zeros(whole.size)
        firsts = number[automaton.moves[automaton.first, kind[start.nodes]], start.nodes]
        opening[firsts] = FLOAT.ratios(start.weights, int(start.weights.sum()))
        accepting, graph = automaton.accepting[stages], Graph(whole)
        kept = graph.reachable(mask_of(firsts, whole.size)) & graph.reaching(accepting & (final | conditions.cut_off))
        self.table, self.nodes, self.opening = whole.within(kept), nodes[kept], opening[kept]
        self.lost = run_sums(whole.weights * ~kept[targets], whole.offsets)[kept]
        self.final, self.accepting, self.starts = (
            final[kept],
            accepting[kept],
            mask_of(firsts, whole.size)[kept],
        )
        self.costs = (
            np.ones(self.table.size) if conditions.costs is None else conditions.costs[last[self.nodes]].astype(float)
        )


class Backward:
    """Draws paths that meet the conditions, all but an upper limit on steps too high to be worth layers."""

    def __init__(self, chain: Chain[Any], start: Start, conditions: Conditions) -> None:
        self._product = product = Product(chain, start, conditions)
        self._conditions, most = conditions, conditions.most_steps
        if conditions.costs is not None:
            affordable = conditions.budget // max(1, int(product.costs[~product.final].min(initial=2**31))) + 1
            most = affordable if most is None else min(most, affordable)
        cells = product.table.size + 1000  # a layer has its overhead too
        if most is not None and most * cells > limits.CONDITIONED_CELLS and not conditions.cut_off:
            most = None
        self._open_ended, self._horizon = most is None, conditions.least_steps if most is None else most
        if self._horizon * cells > limits.CONDITIONED_CELLS:
            raise _too_large()
        self._tilt, self._layers = 0.0, list[Array]()

    def is_possible(self) -> bool:
        """Whether the cheapest path that meets the other conditions is within the budget."""
        product, table, conditions = self._product, self._product.table, self._conditions
        if not table.size or self._horizon < conditions.least_steps:
            return False
        if self._open_ended:
            cheapest = Graph(table).distances(self._ending_at(self._horizon), product.costs[table.targets])
        else:
            cheapest = np.where(self._accepted_at_horizon(), 0, np.inf)
        filled = table.degrees > 0
        for time in range(self._horizon - 1, -1, -1):
            onward, cheapest = (
                (cheapest + product.costs)[table.targets],
                np.where(self._ending_at(time), 0, np.inf),
            )
            cheapest[filled] = np.minimum.reduceat(onward, table.offsets[:-1][filled])
        least = (cheapest + product.costs)[product.starts].min()
        return bool(least < np.inf if conditions.costs is None else least <= conditions.budget)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """The nodes and offsets of `count` paths, and the mask of those to keep."""
        product, table = self._product, self._product.table
        self._layers = self._layers or self._tune()
        damping = np.exp(-self._tilt * product.costs)
        weights = product.opening * damping * self._layers[0]
        at, alive = rng.choice(table.size, count, p=weights / weights.sum()), np.arange(count)
        visited, lengths = [(alive, at)], np.ones(count, dtype=np.int64)
        for layer in self._layers[1:]:
            alive, at = alive[~product.final[at]], at[~product.final[at]]
            if not len(alive):
                break
            at = _step(table, at, damping, layer, rng)
            visited.append((alive, at))
            lengths[alive] += 1
        if going_on := self._open_ended and len(alive) > 0:
            tails, tail_offsets = walk(self._unlimited, at, ENDLESS, bit_source(rng))
            lengths[alive] += np.diff(tail_offsets) - 1
        offsets = offsets_of(lengths)
        flat = np.empty(offsets[-1], dtype=np.int64)
        for time, (paths, pairs) in enumerate(visited):
            flat[offsets[paths] + time] = pairs
        if going_on:
            flat[spans(offsets[alive] + self._horizon, np.diff(tail_offsets))] = tails
        unspent = np.maximum(self._conditions.budget - run_sums(product.costs[flat], offsets), 0)
        return product.nodes[flat], offsets, rng.random(count) < np.exp(-self._tilt * unspent)

    @cached_property
    def _unlimited(self) -> Alias:
        """The conditioned chain past the last layer, where time no longer matters."""
        table = self._product.table
        weights = table.weights * (np.exp(-self._tilt * self._product.costs) * self._layers[-1])[table.targets]
        return Alias(replace(table, weights=weights).with_edges(weights > 0))

    def _ending_at(self, time: int) -> Array:
        return np.asarray(self._product.final & self._product.accepting & (time >= self._conditions.least_steps))

    def _accepted_at_horizon(self) -> Array:
        return self._product.accepting if self._conditions.cut_off else self._ending_at(self._horizon)

    def _tune(self) -> list[Array]:
        """The layers for the tilt that keeps most paths: the one with the least Chernoff bound."""
        layers, bound = self._pass(0.0)
        tilt = 0.02
        while self._conditions.costs is not None and tilt < 10:
            tilted, lower = self._pass(tilt)
            if not -math.inf < lower < bound:
                break
            self._tilt, layers, bound, tilt = tilt, tilted, lower, tilt * 1.6
        if bound == -math.inf:
            raise _too_rare()
        return layers

    def _pass(self, tilt: float) -> tuple[list[Array], float]:
        """h at each time, each up to a factor, and the logarithm of the Chernoff bound."""
        product, table = self._product, self._product.table
        damping, matrix, log_scale = np.exp(-tilt * product.costs), table.sparse(table.weights), 0.0
        layers = [self._for_ever(tilt) if self._open_ended else self._accepted_at_horizon().astype(float)]
        with progress("Conditioning", self._horizon) as advance:
            for time in range(self._horizon - 1, -1, -1):
                layer, ending = matrix @ (layers[-1] * damping), self._ending_at(time)
                if ending.any():
                    layer[ending] = 1.0
                elif (largest := layer.max()) > 0:
                    layer, log_scale = layer / largest, log_scale + math.log(largest)
                layers.append(layer)
                advance(1)
        total = float(product.opening @ (damping * layers[-1]))
        log_total = math.log(total) if total > 1e-280 else -math.inf
        return layers[::-1], log_total + log_scale + tilt * self._conditions.budget

    def _for_ever(self, tilt: float) -> Array:
        product, table = self._product, self._product.table
        costs, going = product.costs[table.targets], ~product.final
        rates = table.weights * np.exp(-tilt * costs)
        system = System.inside(table, rates.copy(), going, FLOAT)
        damped = run_sums(table.weights * -np.expm1(-tilt * costs), table.offsets)
        system = replace(system, leak=system.leak + (product.lost + damped)[going])
        chances = product.final.astype(float)
        try:
            with np.errstate(all="ignore"):
                chances[going] = solve(
                    system, run_sums(rates * chances[table.targets], table.offsets)[going], left=False
                )
        except Unassured:
            raise _too_rare() from None
        return chances


def _step(table: Table, nodes: Array, damping: Array, layer: Array, rng: np.random.Generator) -> Array:
    """A successor of each node, with each edge weighted by its target's damping and h."""
    distinct, which = np.unique(nodes, return_inverse=True)
    degrees = table.degrees[distinct]
    edges, offsets = spans(table.offsets[distinct], degrees), offsets_of(degrees)
    targets = table.targets[edges]
    weights = table.weights[edges] * damping[targets] * layer[targets]
    rungs = np.append(0, np.cumsum(weights / np.repeat(run_sums(weights, offsets), degrees)))
    low, high = rungs[offsets[which]], rungs[offsets[which + 1]]
    heights = np.minimum(low + rng.random(len(nodes)) * (high - low), np.nextafter(high, 0))
    return np.asarray(targets[np.searchsorted(rungs, heights, side="right") - 1])


def _too_large() -> LimitError:
    return LimitError(
        f"Meeting these conditions would take a table of more than {limits.CONDITIONED_CELLS:,} numbers, "
        "which is the work limit. Ask for shorter paths or fewer conditions."
    )


def _too_rare() -> LimitError:
    return LimitError(
        "Paths that meet these conditions exist, but are rarer than the limit of 1 in 10^280. Loosen one."
    )
