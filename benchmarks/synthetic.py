"""Synthetic chains for the benchmarks."""

import numpy as np
from scipy import sparse


def normalised(weights):
    return sparse.csr_matrix(sparse.diags_array(1 / np.ravel(weights.sum(axis=1))) @ weights)


def dense_matrix(size):
    weights = np.random.default_rng(size).random((size, size))
    return weights / weights.sum(axis=1, keepdims=True)


def random_matrix(size, successors=10):
    """Irreducible: one successor of each state lies on a random cycle through all."""
    rng = np.random.default_rng(size)
    targets, cycle = rng.integers(size, size=(size, successors)), rng.permutation(size)
    targets[cycle, 0] = np.roll(cycle, 1)
    entries = rng.random(size * successors), (np.repeat(np.arange(size), successors), targets.ravel())
    return normalised(sparse.coo_array(entries).tocsr())


def line_weights(size):
    return sparse.diags_array([np.ones(size - 1)] * 2, offsets=[-1, 1]).tocsr()


def grid_weights(side):
    """Each cell leads to its neighbours, with weights from 1 to 9."""
    grid = sparse.kronsum(line_weights(side), line_weights(side)).tocsr()
    grid.eliminate_zeros()
    return sparse.csr_array((np.random.default_rng(side).integers(1, 10, grid.nnz), grid.indices, grid.indptr))


def absorbing_at_zero(weights):
    changed = sparse.lil_array(weights[:1].shape, dtype=weights.dtype)
    changed[0, 0] = 1
    return sparse.vstack([changed, weights[1:]], format="csr")


def write_log(path, rows):
    """An event log in no order: about ten events for each user, on 50 pages, over a year."""
    import duckdb

    duckdb.execute(
        f"""COPY (SELECT 'u' || hash(i) % {rows // 10} AS user,
                         TIMESTAMP '2024-01-01' + to_seconds((hash(i, 1) % 31000000)::BIGINT) AS time,
                         'page' || least(hash(i, 2) % 50, hash(i, 3) % 50) AS page
                  FROM range({rows}) r(i)) TO '{path}'"""
    )
