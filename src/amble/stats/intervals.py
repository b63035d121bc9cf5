"""Confidence intervals: for each transition, and for any number that a chain gives."""

from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from amble.base.display import show
from amble.base.errors import AmbleError, whole_number
from amble.base.progress import progress
from amble.base.randomness import Rng, generator
from amble.base.rationals import Number
from amble.kernels.arrays import Array
from amble.learn.builder import MarkovBuilder
from amble.learn.fit import fit
from amble.markov.chain import Chain
from amble.markov.paths import Paths
from amble.stats.tables import Sequences


class Estimate(NamedTuple):
    """Of the `total` transitions from `source`, so many `times` led to `target`."""

    source: Any
    target: Any
    times: Any
    total: Any
    probability: float
    standard_error: float
    low: float
    high: float


class Interval(NamedTuple):
    estimate: float
    standard_error: float
    low: float
    high: float


def transitions(chain: Chain[Any], confidence: float = 0.95) -> list[Estimate]:
    """Each observed transition, with its binomial standard error and Wilson's interval. Smoothing is ignored."""
    if (counts := chain.counts) is None:
        raise AmbleError("Intervals need counts, and this chain has only probabilities. Fit it, or give it counts.")
    totals, p, table = counts.table.totals[counts.table.sources], counts.table.chances, counts.table
    n = np.asarray(totals / counts.scale, dtype=np.float64)
    low, high = wilson(p, n, confidence)
    numbers = counts.unscaled(table.weights), counts.unscaled(totals), p, np.sqrt(p * (1 - p) / n), low, high
    states = counts.space.nodes.at(table.sources), counts.space.symbols.at(counts.space.last[table.targets])
    return list(map(Estimate, *states, *(column.tolist() for column in numbers)))


def wilson(share: Array, trials: Array, confidence: float) -> tuple[Array, Array]:
    """Wilson's score interval for a share of so many trials."""
    pull = NormalDist().inv_cdf(1 - _tail(confidence)) ** 2 / trials
    centre, half = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return np.maximum((centre - half) / (1 + pull), 0), np.where(share == 1, 1, (centre + half) / (1 + pull))


def bootstrap(
    sequences: Sequences,
    statistic: Callable[[Chain[Any]], Any],
    resamples: int = 1000,
    confidence: float = 0.95,
    rng: Rng = None,
    *,
    order: int = 1,
    end: Any = None,
    censored: bool = False,
    smoothing: Number = 0,
) -> Any:
    """A percentile interval for `statistic(chain)`: an Interval for a number, and a dict of them for a mapping.

    The paths are drawn again with replacement, and the chain refitted. One path alone is simulated again from its
    chain instead. A key that a resample lacks counts as 0 there.
    """
    paths, source, tail = Paths.of(sequences), generator(rng), _tail(confidence)
    fitted = fit(paths, order, None, end, censored, smoothing)
    estimate, values = statistic(fitted), []
    keys = list(estimate) if isinstance(estimate, Mapping) else None
    weights = np.ones(len(paths)) if paths.weights is None else paths.weights.astype(np.float64)
    with progress("Resampling", whole_number(resamples, "resamples", least=2)) as advance:
        for number in range(resamples):
            builder: MarkovBuilder[Any] = MarkovBuilder(order)
            if len(paths) == 1 and paths.weights is None:
                builder.add_sequences(fitted.simulate(len(paths.codes) - 1, rng=source))
            else:
                builder.add_sequences(paths, source.multinomial(max(round(weights.sum()), 1), weights / weights.sum()))
            try:
                value = statistic(builder.build(end, smoothing))
            except AmbleError as error:
                raise AmbleError(
                    f"Resample {number + 1} has no such number, so there is too little data for an interval: {error}"
                ) from error
            values.append([value] if keys is None else [value.get(key, 0) for key in keys])
            advance(1)
    draws = np.array(values, dtype=np.float64)
    low, high = np.quantile(draws, [tail, 1 - tail], axis=0, method="inverted_cdf").tolist()
    with np.errstate(invalid="ignore"):
        errors = np.nan_to_num(draws.std(axis=0, ddof=1), nan=np.inf, posinf=np.inf).tolist()
    intervals = list(map(Interval, map(float, [estimate] if keys is None else estimate.values()), errors, low, high))
    return intervals[0] if keys is None else dict(zip(keys, intervals))


def _tail(confidence: float) -> float:
    if not 0 < confidence < 1:
        raise AmbleError(f"confidence must lie between 0 and 1, such as 0.95, not {show(confidence)}.")
    return (1 - confidence) / 2
