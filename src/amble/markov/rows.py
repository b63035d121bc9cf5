"""Single rows of a chain: as distributions, and as the steps of a given path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.distributions.discrete import Discrete
from amble.kernels.arrays import spans
from amble.markov.space import Space, as_sequence
from amble.markov.start import Start, from_history, missing_start

if TYPE_CHECKING:
    from amble.markov.chain import Chain


def distribution(space: Space, weighted: Start) -> Discrete[Any]:
    """Weights on nodes, as a distribution over their current states."""
    return Discrete(zip(space.symbols.at(space.last[weighted.nodes]), weighted.weights.tolist()))


def row(chain: Chain[Any], node: int) -> Discrete[Any]:
    targets, weights = chain.table.row(node)
    return Discrete._of(dict(zip(chain.space.symbols.at(chain.space.last[targets]), weights)))


def predict(chain: Chain[Any], history: Iterable[Any]) -> Discrete[Any]:
    table, counts = chain.table, chain.counts
    if not (codes := chain.space.recent(history, "the history")):
        if chain.initial is None:
            raise missing_start()
        return chain.initial
    nodes = from_history(chain, codes).nodes
    smoothed = chain.order > 1 and counts is not None and counts.table is not table
    if counts and smoothed and not table.degrees[nodes].any() and not np.isin(counts.table.targets, nodes).any():
        raise chain.space.unseen(codes)  # only smoothing leads here
    if len(nodes) == 1:
        return row(chain, nodes[0])
    edges = spans(table.offsets[nodes], table.degrees[nodes])
    return distribution(chain.space, Start(table.targets[edges], table.weights[edges]))


def path_factors(chain: Chain[Any], start: Start, path: Iterable[Any], exact: bool) -> list[tuple[Fraction, int]]:
    """The chance of each distinct step of a path, and how often it is taken. Unless `exact`, floats will do."""
    space, table = chain.space, chain.table
    codes = list(map(space.symbols.codes.get, as_sequence(path, "a path")))

    @cache
    def successors(node: int) -> dict[int, int]:
        first, last = table.offsets[node : node + 2].tolist()
        return dict(zip(space.last[table.targets[first:last]].tolist(), range(first, last)))

    @cache
    def whole_row(node: int) -> tuple[list[int], int]:
        weights = table.row(node)[1]
        return weights, sum(weights)

    def chance(node: int, edge: int) -> Fraction:
        if table.is_float and not exact and table.chances[edge] < 0.99:
            return Fraction(table.weights[edge]) / Fraction(table.totals[node])
        weights, total = whole_row(node)
        return Fraction(weights[edge - table.offsets[node]], total)

    if not codes:
        return []
    # A pooled start is several nodes, which the path merges into one within `order` steps.
    total = int(start.weights.sum())
    fitting = space.last[start.nodes] == codes[0]
    mass = {n: Fraction(w, total) for n, w in zip(start.nodes[fitting].tolist(), start.weights[fitting].tolist())}
    remaining = iter(codes[1:])
    while len(mass) > 1 and (code := next(remaining, -1)) != -1:
        onward: dict[int, Fraction] = {}
        for node, share in mass.items():
            if (edge := successors(node).get(code)) is not None:  # type: ignore[arg-type]
                target = int(table.targets[edge])
                onward[target] = onward.get(target, 0) + share * chance(node, edge)
        mass = onward
    factors = [(sum(mass.values(), Fraction(0)), 1)]
    if len(mass) != 1:
        return factors
    [node], taken, target_of = mass, Counter[tuple[int, int]](), table.targets.item
    for code in remaining:
        if (edge := successors(node).get(code)) is None:  # type: ignore[arg-type]
            return [(Fraction(0), 1)]
        taken[node, edge] += 1
        node = target_of(edge)
    return factors + [(chance(*step), times) for step, times in taken.items()]


def same_law(ours: Chain[Any], theirs: Chain[Any]) -> bool:
    shapes = [(chain.order, chain.table.size, len(chain.table.targets)) for chain in (ours, theirs)]
    if shapes[0] != shapes[1] or ours.initial != theirs.initial:
        return False
    matches = [theirs.space.nodes.find(label) for label in ours.space.nodes]
    if matches == list(range(len(matches))) and ours.table.is_identical(theirs.table):
        return True
    return all(match is not None and row(ours, node) == row(theirs, match) for node, match in enumerate(matches))
