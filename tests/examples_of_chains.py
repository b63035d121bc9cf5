"""Chains that several tests use. All are synthetic or from textbooks."""

import numpy as np
from scipy import sparse

from amble import Chain, Discrete, Markov


def weather():
    rows = [[0.6, 0.2, 0.2], [0.2, 0.5, 0.3], [0.1, 0.4, 0.5]]
    return Chain.from_matrix(rows, states=["S", "C", "R"], initial={"S": 0.4, "C": 0.3, "R": 0.3})


def gambler(goal=10):
    def bet(chips):
        return Discrete.empty() if chips in (0, goal) else Discrete.uniform([chips - 1, chips + 1])

    return Markov(Discrete.uniform(range(4, 8)), bet)


def random_weights(size, successors, seed=0):
    """A well-mixed graph, made irreducible by one cycle through all its states."""
    rng = np.random.default_rng(seed)
    targets = rng.integers(size, size=(size, successors))
    targets[:, 0] = (np.arange(size) + 1) % size
    weights = rng.integers(1, 10, size * successors)
    return sparse.coo_array((weights, (np.repeat(np.arange(size), successors), targets.ravel()))).tocsr()


def grid_weights(side, seed=0):
    line = sparse.diags_array([np.ones(side - 1)] * 2, offsets=[-1, 1])
    grid = sparse.kronsum(line, line).tocsr()
    grid.eliminate_zeros()
    return sparse.csr_array((np.random.default_rng(seed).integers(1, 10, grid.nnz), grid.indices, grid.indptr))


def with_dead_ends(weights, states):
    kept = np.ones(weights.shape[0], dtype=np.int64)
    kept[states] = 0
    return sparse.diags_array(kept, dtype=np.int64) @ weights
