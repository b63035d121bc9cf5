"""Each method of the solver against another that shares no code with it."""

import numpy as np
import pytest
from examples_of_chains import grid_weights, random_weights, with_dead_ends
from scipy import sparse

from amble import Chain
from amble.kernels.arithmetic import EXACT, FLOAT, Unassured
from amble.kernels.solve import exact
from amble.kernels.solve.clusters import solve_by_clusters
from amble.kernels.solve.frontal import Factors
from amble.kernels.solve.iteration import iterate
from amble.kernels.solve.ordering import order
from amble.kernels.solve.peeling import solve_peeled
from amble.kernels.solve.thin import ThinFactors
from amble.markov.flows import Flows

sides = pytest.mark.parametrize("left", [False, True], ids=["right", "left"])


def system_of(weights, numbers=FLOAT):
    """All states but the last."""
    chain = Chain.from_counts(weights)
    return Flows(chain, numbers).system(np.arange(chain.table.size) < chain.table.size - 1)


def sources_for(size):
    return np.array([np.ones(size), np.arange(size) == 3])


def eliminated(system, sources, left):
    return Factors(system, order(system.links)).solve(sources, left)


def dense(system):
    return np.diag(system.diagonal) - system.links.sparse(system.links.weights).toarray()


@sides
@pytest.mark.parametrize("weights", [grid_weights(14), random_weights(150, 4), random_weights(90, 90)])
def test_elimination_matches_lapack(both_forms, weights, left):
    system = system_of(weights)
    matrix, sources = dense(system).T if left else dense(system), sources_for(system.size)
    assert eliminated(system, sources, left) == pytest.approx(np.linalg.solve(matrix, sources.T).T, rel=1e-10)


def test_the_diagonal_of_the_inverse_matches_lapack(both_forms):
    system = system_of(grid_weights(12))
    assert Factors(system, order(system.links)).inverse_diagonal() == pytest.approx(
        np.diag(np.linalg.inv(dense(system)))
    )


@sides
@pytest.mark.parametrize("span", [0, 3, 8])
def test_iteration_matches_elimination_in_every_entry(left, span):
    weights = random_weights(1500, 12).astype(float)
    weights.data *= 10 ** np.random.default_rng(1).uniform(0, span, 1500)[weights.indices] ** 0.5
    system = system_of(weights)
    sources = sources_for(system.size)
    assert iterate(system, sources, left) == pytest.approx(eliminated(system, sources, left), rel=2e-9, abs=0)


def halves(size, link):
    weights = sparse.block_diag([random_weights(size, 8, 1), random_weights(size, 8, 2), [[0]]]).astype(float).tolil()
    weights[5, size + 5], weights[size + 9, 9], weights[size + 1, 2 * size] = link, 3 * link, link
    return weights


@sides
@pytest.mark.parametrize("link", [1e-14, 1e-40])
def test_clusters_joined_by_a_tiny_link(left, link):
    system = system_of(halves(700, link))
    sources = sources_for(system.size)
    with pytest.raises(Unassured), np.errstate(all="ignore"):
        iterate(system, sources, left)
    assert solve_by_clusters(system, sources, left) == pytest.approx(eliminated(system, sources, left), rel=2e-9, abs=0)


@sides
def test_a_well_mixed_core_with_a_long_tail(left):
    tail = sparse.diags_array([np.ones(1999), np.full(1999, 1.001)], offsets=[-1, 1])
    weights = sparse.block_diag([tail, random_weights(1000, 8)]).tolil()
    weights[0, 2005] = weights[2005, 0] = 1
    system = system_of(weights)
    sources = sources_for(system.size)
    assert solve_peeled(system, sources, left, iterate) == pytest.approx(eliminated(system, sources, left), rel=2e-9)


def test_a_large_chain_of_two_halves_balances_its_links():
    size = 20_000
    chain = Chain.from_counts(halves(size, 1e-14)[:-1, :-1])
    shares, matrix = chain.stationary(), chain.matrix()
    across, back = shares[5] * matrix[5, size + 5], shares[size + 9] * matrix[size + 9, 9]
    assert across == pytest.approx(back, rel=1e-8, abs=0)


@sides
@pytest.mark.parametrize("scale", [1, 10**30 + 7])
def test_the_exact_methods_agree(left, scale, monkeypatch):
    weights = grid_weights(12).toarray().astype(object)
    system = system_of((weights * scale + (weights > 0)).tolist(), EXACT)
    sources = np.array([EXACT.ratios(np.arange(system.size), 7), EXACT.full(system.size)])
    thin = ThinFactors(system, 10**6)
    expected = [thin.solve(source, left).tolist() for source in sources]
    with monkeypatch.context() as only_lifting:
        only_lifting.setattr(exact, "_solve_dense", None)
        assert exact.solve_exactly(system, sources, left).tolist() == expected
    monkeypatch.setattr(exact, "_SMALL", 1000)
    assert exact.solve_exactly(system, sources, left).tolist() == expected


def test_an_exact_grid_satisfies_its_equations():
    chain = Chain.from_counts(with_dead_ends(grid_weights(20), [0]))
    time = chain.absorption_time(exact=True)
    for state in range(1, 400):
        following = chain.transition(state)
        assert time[state] == 1 + sum(following.probability(x) * time[x] for x in following.support())
