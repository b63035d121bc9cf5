"""The tuned sampler against known means, variances and tail quantiles."""

import math

import numba
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, optimize, stats

from amble import Metropolis

SCALES = np.geomspace(0.1, 10, 10)
PRECISION = np.linalg.inv((0.9 + 0.1 * np.eye(10)) * np.outer(SCALES, SCALES))
TAILS = (0.001, 0.01, 0.5, 0.99, 0.999)


class Marginal:
    def __init__(self, mean, variance, cdf):
        self.mean, self.var = lambda: mean, lambda: variance
        self.ppf = lambda share: optimize.brentq(lambda x: cdf(x) - share, -50, 50)


def two_modes(x):
    return np.logaddexp(np.log(0.3) - 0.5 * (x[0] + 3) ** 2, np.log(0.7) - 0.5 * (x[0] - 3) ** 2)


def banana_cdf(y):
    return integrate.quad(lambda x: stats.norm.pdf(x) * stats.norm.cdf(y, x * x, 0.5), -8, 8)[0]


TARGETS = {
    "two modes": (
        two_modes,
        [Marginal(1.2, 8.56, lambda x: 0.3 * stats.norm.cdf(x + 3) + 0.7 * stats.norm.cdf(x - 3))],
    ),
    "gaussian": (lambda x: -0.5 * (x @ (PRECISION @ x)), [stats.norm(0, scale) for scale in SCALES]),
    "banana": (lambda x: -0.5 * x[0] ** 2 - 2 * (x[1] - x[0] ** 2) ** 2, [stats.norm(), Marginal(1, 2.25, banana_cdf)]),
    "student": (lambda x: -2 * np.log1p(x[0] ** 2 / 3), [stats.t(3)]),
    "bounded": (lambda x: np.log(x[0]) + 4 * np.log1p(-x[0]) if 0 < x[0] < 1 else -np.inf, [stats.beta(2, 5)]),
}


def assert_mean(values, expected):
    """Within 4.5 standard errors, which must be small enough to show a slightly wrong distribution."""
    error = values.std() / math.sqrt(array_stats.ess(values, chain_axis=0, draw_axis=1, method="mean"))
    assert abs(values.mean() - expected) < 4.5 * error
    return error


@pytest.mark.parametrize("compiled", [False, True], ids=["plain", "compiled"])
@pytest.mark.parametrize("name", TARGETS)
def test_known_targets(name, compiled):
    log_density, marginals = TARGETS[name]
    sampler = Metropolis(
        log_density=numba.njit(log_density) if compiled else log_density, initial=[0.5] * len(marginals)
    )
    draws = sampler.run(200_000 if compiled else 15_000, rng=1)
    assert draws.converged
    for dimension in {0, len(marginals) // 2, len(marginals) - 1}:
        values, marginal = draws.values[:, :, dimension], marginals[dimension]
        assert assert_mean(values, marginal.mean()) < (0.005 if compiled else 0.02) * math.sqrt(marginal.var())
        if name == "student":  # it has no fourth moment, so its variance has no standard error
            assert values.var() == pytest.approx(3, rel=0.15)
        else:
            assert_mean((values - marginal.mean()) ** 2, marginal.var())
        for share in TAILS if compiled else TAILS[1:-1]:
            assert_mean((values <= marginal.ppf(share)).astype(float), share)


def test_a_flat_density_gives_uniform_draws():
    values = Metropolis(density=lambda x: abs(x) < 1, initial=0.0).run(10_000, rng=1).values[:, ::8].ravel()
    assert (
        stats.kstest(values, stats.uniform(-1, 2).cdf).pvalue
        > 0.001
        > stats.kstest(values, stats.uniform(-1, 1.9).cdf).pvalue
    )


@pytest.mark.parametrize(("centre", "scale"), [(0, 1e-8), (0, 1e8), (1e6, 1), (-300, 0.01)])
def test_any_scale_and_a_far_start(centre, scale):
    draws = Metropolis(log_density=lambda x: -0.5 * ((x - centre) / scale) ** 2, initial=0.0).run(3000, rng=1)
    standard = (draws.values - centre) / scale
    assert draws.converged and (standard.mean(), standard.std()) == pytest.approx((0, 1), abs=0.05)


def test_a_far_start_in_several_dimensions():
    centre = np.array([100.0, -5, 0.02, 3000, 1])
    scales = np.array([1, 0.1, 0.001, 50, 1])
    draws = Metropolis(log_density=lambda x: -0.5 * (((x - centre) / scales) ** 2).sum(), initial=np.zeros(5)).run(
        3000, rng=1
    )
    standard = ((draws.values - centre) / scales).reshape(-1, 5)
    assert (
        draws.converged and np.abs(standard.mean(axis=0)).max() < 0.1 and np.abs(standard.std(axis=0) - 1).max() < 0.07
    )
