import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from examples_of_chains import weather
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as reference

import amble
from amble import AmbleError, Chain, stats

sequences = st.lists(st.lists(st.sampled_from("abc"), min_size=4, max_size=15), min_size=2, max_size=4)


def runs(paths, length):
    return [tuple(path[i : i + length]) for path in paths for i in range(len(path) - length + 1)]


def pearson(triples):
    """The summed tests of whether a first and a last part are independent, for each middle part."""
    statistic = df = 0
    for middle in {middle for _, middle, _ in triples}:
        pairs = [(first, last) for first, between, last in triples if between == middle]
        result = reference.chi2_contingency(reference.contingency.crosstab(*zip(*pairs)).count, correction=False)
        statistic, df = statistic + result.statistic, df + result.dof
    return pytest.approx((statistic, df, reference.chi2.sf(statistic, df) if df else 1), abs=1e-7)


@given(sequences, st.integers(0, 2))
def test_the_order_test_matches_scipy(paths, order):
    assert stats.order_test(paths, order)[:3] == pearson([(r[0], r[1:-1], r[-1]) for r in runs(paths, order + 2)])


@given(sequences, st.integers(1, 2))
def test_the_homogeneity_test_matches_scipy(paths, order):
    triples = [(group, r[:-1], r[-1]) for group, path in enumerate(paths) for r in runs([path], order + 1)]
    assert stats.homogeneity_test([[path] for path in paths], order)[:3] == pearson(triples)


@given(sequences, st.integers(2, 4), st.integers(1, 2))
def test_periods_lose_no_transition(paths, count, order):
    parts = stats.periods(paths, count, order)
    assert Counter(run for part in parts for run in runs(part, order + 1)) == Counter(runs(paths, order + 1))


@given(sequences)
def test_orders_are_scored_on_the_same_observations(paths):
    observed = runs(paths, 3)
    for score in stats.compare_orders(paths, 2):
        cells, rows = Counter(r[2 - score.order :] for r in observed), Counter(r[2 - score.order : 2] for r in observed)
        fit = sum(n * math.log(n / rows[cell[:-1]]) for cell, n in cells.items())
        free = len(rows) * (len({run[-1] for run in observed}) - 1)
        assert score[1:] == pytest.approx(
            (fit, free, 2 * free - 2 * fit, free * math.log(len(observed)) - 2 * fit, len(observed))
        )


def test_intervals_match_scipy():
    for estimate in stats.transitions(Chain.from_counts([[30, 10], [0, 7]]), 0.9):
        interval = reference.binomtest(estimate.times, estimate.total).proportion_ci(0.9, "wilson")
        assert (estimate.low, estimate.high) == pytest.approx(tuple(interval))
        assert estimate.standard_error == pytest.approx(
            reference.binom(estimate.total, estimate.probability).std() / estimate.total
        )
    with pytest.raises(AmbleError, match="need counts"):
        stats.transitions(weather())


def test_the_fit_test_is_calibrated_and_sees_a_wrong_chain():
    p_values = [stats.fit_test(weather().simulate(500, rng=seed), weather()).p_value for seed in range(200)]
    assert reference.kstest(p_values, "uniform").pvalue > 0.01
    near = Chain.from_matrix([[0.58, 0.22, 0.2], [0.2, 0.5, 0.3], [0.1, 0.4, 0.5]], weather().states)
    assert stats.fit_test(weather().simulate(100_000, rng=1), near).p_value < 1e-6
    assert stats.fit_test([list("aab")], Chain.from_counts([[1, 0], [1, 1]], list("ab"))).p_value == 0


def test_the_bootstrap_matches_the_binomial():
    paths = [["home", "buy"]] * 120 + [["home", "leave"]] * 280
    interval = stats.bootstrap(paths, lambda chain: chain.absorption(), 1000, rng=1)["buy"]
    assert interval == pytest.approx(
        (0.3, math.sqrt(0.21 / 400), *reference.binom(400, 0.3).ppf([0.025, 0.975]) / 400), rel=0.05
    )


def test_the_bootstrap_of_one_series_matches_its_true_spread():
    def sunny(chain):
        return chain.stationary()["S"]

    spread = np.std([sunny(amble.fit(weather().simulate(1000, rng=seed))) for seed in range(300)])
    assert stats.bootstrap(weather().simulate(1000, rng=1), sunny, 300, rng=1).standard_error == pytest.approx(
        spread, rel=0.15
    )


def test_attribution_shares_out_the_conversions():
    chain = amble.fit([["ad", "mail", "buy"], ["ad", "gone"], ["mail", "buy"]])
    result = stats.attribution(chain, ["buy"], exact=True)
    assert result.probability == Fraction(2, 3)
    assert result.channels == {
        "ad": (Fraction(1, 2), Fraction(1, 3), Fraction(2, 3)),
        "mail": (1, Fraction(2, 3), Fraction(4, 3)),
    }
