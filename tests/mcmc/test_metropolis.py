"""The sampler as a process, with given proposals, and when things go wrong."""

import math
from fractions import Fraction
from itertools import count, islice

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_follows
from scipy import stats

import amble
from amble import AmbleError, Discrete, Markov, Metropolis, Normal, Uniform


def bell(x):
    return -0.5 * np.sum(np.square(x))


def gamma_3(x):
    return 2 * math.log(x) - x if x > 0 else -math.inf


def test_it_is_a_markov_process_whose_rejections_repeat_the_state():
    sampler = Metropolis(log_density=bell, initial=0.0, proposal=lambda x: Normal(x, 5))
    path = list(islice(sampler.sample(rng=1), 500))
    assert isinstance(sampler, Markov) and path[0] == 0 and 50 < len(set(path)) < 200
    assert sampler.simulate(499, rng=1)[0] == path
    assert len({sampler.transition(0.0).sample(rng=seed) for seed in range(100)}) in range(10, 50)


@given(st.lists(st.integers(1, 50), min_size=2, max_size=6), st.integers(1, 5))
def test_the_exact_chain_has_the_target_as_its_stationary_distribution(weights, drift):
    size = len(weights)

    def lopsided(i):
        return Discrete([((i + 1) % size, drift), ((i - 1) % size, 1), (0, 1)])

    chain = Metropolis(density=weights.__getitem__, initial=0, proposal=lopsided).explore()
    assert chain.stationary(exact=True) == {i: Fraction(w, sum(weights)) for i, w in enumerate(weights)}
    assert chain.is_reversible()


def test_labels_are_sampled_as_the_exact_chain_says():
    target = {"a": 1, "b": 2, "c": 7}
    sampler = Metropolis(density=target.get, initial="a", proposal=lambda _: Discrete({"a": 2, "b": 1, "c": 3}))
    draws = sampler.run(25_000, rng=1)
    assert_follows(draws.values[:, ::5].ravel(), {x: w / 10 for x, w in target.items()})
    assert draws.converged and "x = c" in draws.summary()


class Stretch:
    """A proposal that a user wrote."""

    def __init__(self, x):
        self.x = x

    def sample(self, rng=None):
        return self.x * math.exp(rng.normal())


class StretchWithDensity(Stretch):
    def log_density(self, y):
        return -0.5 * math.log(y / self.x) ** 2 - math.log(y)


EXPONENTIAL = stats.expon(scale=4)


@pytest.mark.parametrize(
    ("proposal", "draws"),
    [(StretchWithDensity, 10_000), (lambda x: Uniform(x / 3, 3 * x), 10_000), (lambda x: EXPONENTIAL, 2500)],
)
def test_an_asymmetric_proposal_gets_the_hastings_correction(proposal, draws):
    run = Metropolis(log_density=gamma_3, initial=1.0, proposal=proposal).run(draws, rng=1, warmup=100)
    assert run.values.mean() == pytest.approx(3, abs=0.1)  # uncorrected, it is 2, 4 and 2.4


def test_a_proposal_without_a_density_must_be_declared_symmetric():
    with pytest.raises(AmbleError, match="symmetric=True"):
        Metropolis(log_density=gamma_3, initial=1.0, proposal=Stretch)
    wrongly = Metropolis(log_density=gamma_3, initial=1.0, proposal=Stretch, symmetric=True)
    assert wrongly.run(5000, rng=1).values.mean() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("given", [{"density": lambda x: 0}, {"log_density": lambda x: math.nan}])
def test_an_impossible_start_is_named(given):
    with pytest.raises(AmbleError, match=r"1\.25"):
        Metropolis(initial=1.25, **given)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("proposal", [None, lambda x: Normal(x, 1)])
def test_no_number_midway_names_the_point_and_keeps_the_draws(bad, proposal):
    calls = count()
    sampler = Metropolis(log_density=lambda x: bad if next(calls) == 15_000 else -x * x, initial=0.0, proposal=proposal)
    with pytest.raises(AmbleError, match=r"(NaN|\+inf) at -?\d") as caught:
        sampler.run(10_000, rng=1)
    assert repr(caught.value.point) in str(caught.value) and caught.value.draws.values.shape[1] > 1000


def test_no_number_in_compiled_code_is_named_too():
    sampler = Metropolis(log_density=numba.njit(lambda x: np.nan if x > 3 else -0.5 * x * x), initial=0.0)
    with pytest.raises(AmbleError, match="NaN at") as caught:
        sampler.run(10_000, rng=1)
    assert caught.value.point > 3


def test_ctrl_c_keeps_the_draws_so_far(capsys):
    calls = count()

    def interrupted(x):
        if next(calls) == 15_000:
            raise KeyboardInterrupt
        return -x * x

    draws = Metropolis(log_density=interrupted, initial=0.0).run(10**6, rng=1)
    assert draws.interrupted and 1000 < len(draws) < 3000 and "Interrupted" in capsys.readouterr().err


@pytest.mark.parametrize(
    "settings",
    [{"log_density": bell}, {"log_density": numba.njit(bell)}, {"log_density": bell, "proposal": lambda x: Normal(x)}],
    ids=["plain", "compiled", "given"],
)
def test_extending_equals_asking_for_more_and_chains_are_independent(settings, monkeypatch):
    sampler = Metropolis(initial=np.zeros(2), **settings)
    extended = sampler.run(1000, rng=1).extend(1000).values
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")
    assert extended.shape == (4, 2000, 2) and np.array_equal(extended, sampler.run(2000, rng=1).values)
    steps = np.corrcoef(np.diff(extended[:, :, 0]))
    assert np.abs(steps - np.eye(4)).max() < 0.1


def test_a_plain_density_stays_plain_and_cannot_spoil_the_draws():
    seen = []

    def careless(x):
        seen.append(type(x))
        height = bell(x)
        x[:] = 99
        return height

    draws = Metropolis(log_density=careless, initial=[0, 0]).run(1000, rng=1)
    assert set(seen) == {np.ndarray} and len(seen) > 4000 and np.abs(draws.values).max() < 6


def test_the_tuned_sampler_is_a_process_of_its_own():
    untuned = Metropolis(log_density=bell, initial=Normal(0, 1))
    with pytest.raises(AmbleError, match="until warm-up"):
        untuned.sample()
    tuned = untuned.run(10, rng=1).sampler
    assert np.var(tuned.simulate(5000, rng=1)[0]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("step", "advice"), [(0.01, "too small"), (500, "too large")])
def test_a_poor_run_says_so_wherever_it_is_shown(step, advice):
    draws = Metropolis(log_density=bell, initial=0.0, proposal=lambda x: Normal(x, step)).run(1000, rng=1)
    for shown in (repr(draws), str(draws), draws.summary(), draws._repr_html_()):
        assert "Not converged" in shown and advice in shown
    assert advice in draws.to_arviz()["posterior"].attrs["warning"]


def test_a_good_run_has_no_warning():
    draws = Metropolis(log_density=bell, initial=np.zeros(3)).run(2000, rng=1)
    assert draws.ess.shape == draws.rhat.shape == (3,) and draws.ess.min() > 1000 and 0.2 < draws.acceptance < 1
    assert "Not converged" not in draws.summary()
    assert np.array_equal(draws.to_arviz()["posterior"]["x"], draws.values)


def test_a_density_without_a_finite_total_is_refused_or_flagged():
    sampler = Metropolis(log_density=lambda x: x, initial=0.0)
    assert not sampler.run(100, rng=1).converged
    with pytest.raises(AmbleError, match="no finite total"):
        Metropolis(log_density=lambda x: 0, initial=1e95).run(100, rng=1)


def test_a_posterior_is_one_call():
    coin = amble.posterior(Uniform(0, 1), Discrete.flip, [True] * 7 + [False] * 3, 3000, rng=1).values
    assert (coin.mean(), coin.std()) == pytest.approx((stats.beta(8, 4).mean(), stats.beta(8, 4).std()), abs=0.006)
    mean = amble.posterior(Normal(0, 1), lambda x: Normal(x, 1), 2.0, 3000, rng=1).values
    assert (mean.mean(), mean.var()) == pytest.approx((1, 0.5), abs=0.03)
