"""Pearson's chi-square tests for Markov chains (Anderson and Goodman, 1957)."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from amble.base.errors import AmbleError, whole_number
from amble.kernels.arrays import Array, offsets_of, spans
from amble.kernels.ranks import ranks
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.stats.tables import Sequences, group_totals, grouping, runs


class ChiSquare(NamedTuple):
    """A small p-value speaks against the simpler model. It is rough where `thin`, the share of the observations
    that lie in cells with fewer than 5 expected, is large."""

    statistic: float
    df: int
    p_value: float
    thin: float


def order_test(sequences: Sequences, order: int = 1) -> ChiSquare:
    """Whether this order is enough, against the next higher one. Order 0 means independent states."""
    _, codes, counts = runs(sequences, whole_number(order, "order") + 2)
    return _independence(codes, counts)


def homogeneity_test(groups: Iterable[Sequences] | Mapping[Any, Sequences], order: int = 1) -> ChiSquare:
    """Whether several groups of paths, or the `periods` of one, have the same transition probabilities."""
    tables, known = [], list[Any]()
    for number, group in enumerate(groups.values() if isinstance(groups, Mapping) else groups):
        paths = Paths.of(group)
        if paths.lengths.max(initial=0) > whole_number(order, "order", least=1):
            labels, codes, counts = runs(paths, order + 1, known)
            known = list(labels)
            tables.append((np.column_stack([np.full(len(codes), number), codes]), counts))
    if len(tables) < 2:
        raise AmbleError("A test of homogeneity needs at least two groups that have transitions.")
    return _independence(*map(np.concatenate, zip(*tables)))


def periods(sequences: Sequences, count: int = 2, order: int = 1) -> list[Paths[Any]]:
    """The paths cut by step into periods with about equally many transitions, none lost or counted twice."""
    paths = Paths.of(sequences)
    lengths, count = paths.lengths, whole_number(count, "The number of periods", least=2)
    alive = np.cumsum(np.bincount(lengths, minlength=order + 1)[::-1])[::-1][order + 1 :]
    so_far = offsets_of(alive)
    cuts = np.unique(
        [np.abs(so_far - so_far[-1] * part / count).argmin() for part in range(min(count, len(so_far)))] + [len(alive)]
    )
    parts: list[Paths[Any]] = []
    for first, last in zip(cuts, cuts[1:] + order):
        kept = np.flatnonzero(lengths > first + order)
        sizes = np.minimum(lengths[kept], last) - first
        weights = None if paths.weights is None else paths.weights[kept]
        parts.append(
            Paths(paths.labels, paths.codes[spans(paths.offsets[kept] + first, sizes)], offsets_of(sizes), weights)
        )
    return parts


def fit_test(sequences: Sequences, chain: Chain[Any]) -> ChiSquare:
    """Whether the transitions follow a chain that was given beforehand. One that it rules out gives p = 0."""
    space, table = chain.space, chain.table
    labels, codes, counts = runs(sequences, chain.order + 1, space.symbols)
    for state in labels.values[len(space.symbols) :]:
        space.symbols.code(state, "the observations")
    stated = np.column_stack([space.histories[table.sources], space.last[table.targets]])
    both = np.concatenate([stated, codes]) + 1
    cell, history, edges = grouping(both), grouping(both[:, :-1]), len(stated)
    visits = np.bincount(history[edges:], counts, len(both))[history[:edges]]
    observed = np.bincount(cell[edges:], counts, len(both))[cell[:edges]][visits > 0]
    expected = (visits * table.chances)[visits > 0]
    df = len(expected) - len(np.unique(history[:edges][visits > 0]))
    if not np.isin(cell[edges:], cell[:edges]).all():
        return ChiSquare(math.inf, df, 0.0, 0.0)
    return _result(float(((observed - expected) ** 2 / expected).sum()), df, observed, expected)


def _independence(codes: Array, counts: Array) -> ChiSquare:
    """Whether the first and last columns are independent, given those between."""
    strata, rows, columns = codes[:, 1:-1], codes[:, :-1], codes[:, 1:]
    expected = group_totals(rows, counts) * group_totals(columns, counts) / group_totals(strata, counts)
    stratum = grouping(strata)
    heights, widths = (np.bincount(stratum[ranks(grouping(side).astype(np.int64))[1]]) for side in (rows, columns))
    # The empty cells add their expected counts, which are what the others leave of the total.
    statistic = ((counts - expected) ** 2 / expected).sum() + max(counts.sum() - expected.sum(), 0)
    return _result(float(statistic), int((heights - 1) @ (widths - 1)), counts, expected)


def _result(statistic: float, df: int, observed: Array, expected: Array) -> ChiSquare:
    from scipy.special import chdtrc

    thin = float(observed[expected < 5].sum() / observed.sum())
    return ChiSquare(statistic, df, float(chdtrc(df, statistic)), thin) if df else ChiSquare(0.0, 0, 1.0, thin)
