"""Draws, paths and counting. Each side keeps its tables between calls."""

import lea
import numpy as np
import quantecon
from deeptime.markov.tools.estimation import count_matrix
from harness import race
from scipy.stats.sampling import DiscreteAliasUrn
from synthetic import dense_matrix, random_matrix

import amble

DRAWS = 10_000_000


def same_mean(ours, theirs):
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    return len(ours) == len(theirs) and abs(ours.mean() - theirs.mean()) < 0.02 * theirs.std()


def draws(outcomes, target):
    weights = np.ones(6, dtype=int) if outcomes == 6 else np.random.default_rng(0).integers(1, 1000, outcomes)
    ours, chances = amble.Discrete(enumerate(weights.tolist())), weights / weights.sum()
    rng = np.random.default_rng(1)
    urn = DiscreteAliasUrn(chances, random_state=rng)
    peers = {"SciPy": lambda: urn.rvs(DRAWS), "NumPy": lambda: rng.choice(outcomes, DRAWS, p=chances)}
    race(f"10M draws, {outcomes:,} outcomes", target, lambda: ours.samples(DRAWS, rng=1), peers, same_mean)


def single_draws():
    ours, theirs, times = amble.Discrete.uniform(range(1, 7)), lea.interval(1, 6), range(200_000)
    peers = {"lea": lambda: [theirs.random() for _ in times]}
    race("One draw at a time", 2, lambda: [ours.sample() for _ in times], peers, same_mean, per=len(times))


def paths(name, matrix, steps, count, target):
    ours, theirs = amble.Chain.from_matrix(matrix, initial=0), quantecon.MarkovChain(matrix)
    peers = {"QuantEcon": lambda: theirs.simulate_indices(steps + 1, 0, count, np.random.default_rng(1))}
    work = "One path of 10M steps" if count == 1 else "10,000 paths of 1,000 steps"
    race(f"{work}, {name}", target, lambda: ours.simulate(steps, count, rng=1).codes, peers, same_mean)


def counting(states):
    series = np.random.default_rng(0).integers(states, size=DRAWS, dtype=np.int32)
    race(
        f"Count 10M steps, {states:,} states",
        3,
        lambda: amble.fit([series]),
        {"deeptime": lambda: count_matrix(series, 1)},
        lambda ours, theirs: np.array_equal(ours.counts.to_numpy(), theirs.toarray()),
    )


for size, ratio in ((6, 5), (1000, 5), (1_000_000, 2)):
    draws(size, ratio)
single_draws()
chains = {f"{size:,} states": dense_matrix(size) for size in (3, 100, 1000)}
chains["100,000 sparse states"] = random_matrix(100_000)
for label, rows in chains.items():
    paths(label, rows, DRAWS, 1, 5 if label == "100 states" else 2)
for label, rows in chains.items():
    paths(label, rows, 1000, 10_000, 15 if label == "100 states" else 5)
for size in (10, 100, 1000):
    counting(size)
