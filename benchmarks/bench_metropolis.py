"""Effective samples a second, in the worst dimension, as the median of three seeds.

amble's time includes its warm-up. The peers start in the target's bulk and discard nothing but emcee's first
tenth, and BlackJAX is given the true covariance. Compiling is not timed, on either side.
"""

import statistics
import time

import blackjax
import emcee
import jax
import numba
import numpy as np
from arviz_stats.base import array_stats
from harness import report, wanted
from targets import densities

from amble import Metropolis

jax.config.update("jax_enable_x64", True)


def rate(sample):
    """`sample(seed)` gives draws by chain, draw and dimension. Returns their rate, and the last draws."""
    rates = []
    for seed in range(3):
        began = time.perf_counter()
        draws = sample(seed)
        elapsed = time.perf_counter() - began
        ess = min(array_stats.ess(np.array(draws[:, :, i]), chain_axis=0, draw_axis=1) for i in range(draws.shape[2]))
        rates.append(ess / elapsed)
    return statistics.median(rates), draws.reshape(-1, draws.shape[2])


def by_amble(log_density, size, draws):
    return lambda seed: Metropolis(log_density=log_density, initial=np.zeros(size)).run(draws, rng=seed).values


def by_emcee(log_density, bulk):
    def sample(seed):
        np.random.seed(seed)
        sampler = emcee.EnsembleSampler(32, bulk.shape[1], log_density)
        sampler.run_mcmc(bulk[np.random.choice(len(bulk), 32, replace=False)], 5000)
        return sampler.get_chain(discard=500).swapaxes(0, 1)

    return sample


def by_blackjax(log_density, bulk):
    size = bulk.shape[1]
    factor = 2.38 / size**0.5 * np.linalg.cholesky(np.cov(bulk.T).reshape(size, size))
    walk = blackjax.normal_random_walk(log_density, jax.numpy.array(factor))

    def one_chain(key, start):
        def step(state, key):
            state, _ = walk.step(key, state)
            return state, state.position

        return jax.lax.scan(step, walk.init(start), jax.random.split(key, 32_000))[1]

    chains, starts = jax.jit(jax.vmap(one_chain)), bulk[:: len(bulk) // 64][:64]

    def sample(seed):
        return np.asarray(chains(jax.random.split(jax.random.key(seed), 64), starts))

    sample(0)
    return sample


def compare(work, peer, theirs, ours, target):
    (their_rate, their_draws), (our_rate, our_draws) = rate(theirs), rate(ours)
    quartiles = [np.quantile(draws, [0.25, 0.75], axis=0) for draws in (our_draws, their_draws)]
    assert (np.abs(quartiles[0] - quartiles[1]) < 0.3 * our_draws.std(axis=0)).all(), f"{peer} disagrees on {work}"
    report(work, peer, f"{their_rate:,.0f} /s", f"{our_rate:,.0f} /s", our_rate / their_rate, target)


for name, (size, plain) in densities(np).items():
    compiled = numba.njit(plain)
    bulk = by_amble(compiled, size, 50_000)(9).reshape(-1, size)
    if wanted(work := f"Metropolis, plain Python: {name}"):
        compare(work, "emcee", by_emcee(plain, bulk), by_amble(plain, size, 36_000), 10)
    if wanted(work := f"Metropolis, compiled: {name}"):
        compare(
            work, "BlackJAX", by_blackjax(densities(jax.numpy)[name][1], bulk), by_amble(compiled, size, 512_000), 2
        )
