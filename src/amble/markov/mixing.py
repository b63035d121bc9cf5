"""How fast a chain forgets its start."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from amble.base import limits
from amble.base.errors import AmbleError, LimitError
from amble.kernels.arithmetic import FLOAT
from amble.kernels.arrays import Array
from amble.kernels.table import Table
from amble.markov.flows import Flows
from amble.markov.horizon import dense, product
from amble.markov.longrun import stationary_floats
from amble.markov.reversal import is_reversible, opposite_edges

if TYPE_CHECKING:
    from amble.markov.chain import Chain

_DENSE_EIGENVALUES = 1500


def spectral_gap(chain: Chain[Any]) -> float:
    """1 less the second largest modulus among the eigenvalues, which are those of the classes' own blocks."""
    graph, table = chain.graph, Table(chain.table.offsets, chain.table.targets, chain.table.chances)
    if graph.closed.sum() != 1 or graph.periods[graph.closed][0] > 1:
        return 0.0
    sizes = np.bincount(graph.classes)
    loops = (table.sources == table.targets) & ((sizes == 1) & ~graph.closed)[graph.classes[table.sources]]
    second = float(table.weights[loops].max(initial=0))
    for number in np.flatnonzero(sizes > 1):
        block = table.within(graph.classes == number)
        second = max(second, float(_largest_moduli(block)[1 if graph.closed[number] else 0]))
    return max(0.0, 1 - second)


def _largest_moduli(block: Table) -> Array:
    from scipy.sparse.linalg import ArpackNoConvergence, eigs, eigsh

    # A reversible block is similar to a symmetric one, whose eigenvalues are well-conditioned.
    symmetric = bool(block.weights.all()) and is_reversible(block)
    matrix = block.sparse(
        np.sqrt(block.weights) * np.sqrt(block.weights[opposite_edges(block)]) if symmetric else block.weights
    )
    if block.size > _DENSE_EIGENVALUES:
        guess = np.random.default_rng(0).random(block.size)
        try:
            restarts = min(1000, max(30, 10**9 // 60 // (len(block.targets) + 60 * block.size)))
            values = (eigsh if symmetric else eigs)(
                matrix, 6, v0=guess, ncv=60, tol=1e-11, maxiter=restarts, return_eigenvectors=False
            )
            return np.asarray(np.sort(np.abs(values))[::-1])
        except ArpackNoConvergence:
            if block.size > limits.SQUARED_STATES:
                raise LimitError(
                    f"The leading eigenvalues of this class of {block.size:,} states lie too close together to tell "
                    f"apart. The gap is sure to be found up to {limits.SQUARED_STATES:,} states; use after(n) instead."
                ) from None
    values = np.linalg.eigvalsh(matrix.toarray()) if symmetric else np.linalg.eigvals(matrix.toarray())
    return np.asarray(np.sort(np.abs(values))[::-1])


def mixing_time(chain: Chain[Any], epsilon: float) -> int | float:
    """The fewest steps after which every start is within epsilon of stationary, in total variation."""
    graph, size = chain.graph, chain.table.size
    if not 1e-8 <= epsilon < 1:
        raise AmbleError(f"epsilon must lie from 1e-8 to just under 1, not {epsilon}.")
    if epsilon < 1 - 1 / graph.periods[graph.closed][0]:
        return math.inf
    if size > limits.MIXING_STATES:
        raise LimitError(f"mixing_time takes up to {limits.MIXING_STATES:,} states, not {size:,}. Use spectral_gap().")
    goal = stationary_floats(chain)

    def is_mixed(matrix: Array) -> bool:
        return bool(np.abs(matrix - goal).sum(axis=1).max() / 2 <= epsilon + 1e-14)

    unmixed, steps = np.eye(size), 0
    if is_mixed(unmixed):
        return 0
    powers = [dense(Flows(chain, FLOAT), np.ones(size, dtype=bool))]
    while not is_mixed(powers[-1]):
        if 2 ** len(powers) > limits.STEPS:
            raise LimitError(f"The chain takes more than {limits.STEPS:,} steps to mix, which is the limit.")
        powers.append(product(powers[-1], powers[-1]))
    for bit in range(len(powers) - 2, -1, -1):
        if not is_mixed(later := product(unmixed, powers[bit])):
            unmixed, steps = later, steps + 2**bit
    return steps + 1
