import math
import pickle
from collections import Counter
from fractions import Fraction
from itertools import islice, pairwise

import networkx
import numpy as np
import oracles
import pandas as pd
import pytest
from examples_of_chains import gambler, random_weights, weather
from hypothesis import given
from oracles import all_paths, assert_follows, weight_matrices
from scipy import sparse

import amble
from amble import AmbleError, Chain, Discrete, LimitError

ROWS = [[0.5, 0.5, 0], [0.25, 0, 0.75], [0, 0.1, 0.9]]
LABELS = ["a", "b", "c"]


def test_the_weather():
    assert weather().probability(["C", "S", "R", "C", "R"]) == Fraction(9, 6250)
    assert weather().transition("S") == Discrete({"S": 3, "C": 1, "R": 1})
    assert weather().stationary(exact=True) == {
        "S": Fraction(13, 47),
        "C": Fraction(18, 47),
        "R": Fraction(16, 47),
    }
    assert pickle.loads(pickle.dumps(weather())) == weather()


@pytest.mark.parametrize(
    "form",
    [
        np.array(ROWS),
        np.array(ROWS, dtype=np.float32),
        sparse.coo_array(ROWS),
        sparse.csc_matrix(ROWS),
        [[Fraction(str(x)) for x in row] for row in ROWS],
        {a: dict(zip(LABELS, row)) for a, row in zip(LABELS, ROWS)},
        pd.DataFrame(ROWS, LABELS, LABELS)[["c", "a", "b"]],
    ],
    ids=lambda form: type(form).__name__,
)
def test_every_form_of_a_matrix_gives_the_same_chain(form):
    chain = Chain.from_matrix(form, states=LABELS)
    assert chain == Chain.from_matrix(ROWS, states=LABELS)
    assert chain.matrix().toarray() == pytest.approx(np.array(ROWS))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0.5, 0.4], [0, 1]], "row of 0 sums to 0.9"),
        ([[1, 0], [0, 0]], "row of 1 sums to 0"),
        (np.transpose(ROWS), "transposed"),
        ([[1.5, -0.5], [0, 1]], "negative.*row 0, column 1"),
        ([[1, 0], [math.nan, 1]], "finite.*row 1, column 0"),
        ([[1, 0], ["x", 1]], "row 1, column 0"),
        ([[1, 0], [1]], "row 1 has length 1"),
        (np.ones((2, 3)), "square"),
        ([], "empty"),
        (pd.DataFrame(ROWS, columns=LABELS), "share no label"),
    ],
)
def test_a_bad_matrix_is_refused_with_its_place(matrix, message):
    with pytest.raises(AmbleError, match=message):
        Chain.from_matrix(matrix)


def test_a_chain_does_not_share_memory_with_its_user():
    for given_matrix in (np.full((2, 2), 0.5), sparse.csr_array(np.full((2, 2), 0.5))):
        chain = Chain.from_matrix(given_matrix)
        given_matrix[0, 0] = 9
        chain.matrix().data[:] = 7
        assert chain.stationary() == {0: 0.5, 1: 0.5}


def test_nothing_is_invented():
    chain = Chain.from_counts({"a": {"b": 2, "c": 6}, "b": {"a": 0}})
    assert not chain.transition("b")
    assert not chain.transition("c")
    assert (chain.initial, chain.counts["a"]) == (None, {"b": 2, "c": 6})
    assert weather().counts is None
    with pytest.raises(AmbleError, match="start="):
        chain.after(1)
    assert chain.after(5, start="a") == {"a": 0, "b": 0.25, "c": 0.75}


def test_an_unknown_state_suggests_the_nearest():
    chain = Chain.from_matrix([[0, 1], [1, 0]], ["sunny", "rainy"], "sunny")
    for call in (
        lambda: chain.after(1, start="Suny"),
        lambda: chain.hitting_time(["suny"]),
        lambda: chain.expected_reward({"suny": 1}, 3),
    ):
        with pytest.raises(KeyError, match="Did you mean 'sunny'"):
            call()
    with pytest.raises(AmbleError, match=r"Write \['sunny'\]"):
        chain.hitting_time("sunny")


def test_none_and_tuples_are_states_like_any_other():
    chain = Chain.from_matrix({None: {(1, 2): 1}, (1, 2): {None: 1}}, initial=(1, 2))
    assert chain.after(1, start=None) == {None: 0, (1, 2): 1}
    with pytest.raises(AmbleError, match="not one state"):
        chain.hitting_time((1, 2))


@given(weight_matrices(span=0))
def test_structure_matches_brute_force(weights):
    chain, reach = Chain.from_counts(weights), oracles.reach(weights)
    size, steps = len(weights), np.array(weights, dtype=bool)
    assert [{j for j in range(size) if chain.accessible(i, j)} for i in range(size)] == reach
    assert chain.is_irreducible() == all(len(near) == size for near in reach)
    assert [c.states for c in chain.classes() if c.recurrent] == oracles.closed_classes(weights)
    for found in chain.classes():
        i = found.states[0]
        assert set(found.states) == {j for j in reach[i] if i in reach[j]}
        returns = [n for n in range(1, 3 * size + 1) if np.linalg.matrix_power(steps, n)[i, i]]
        assert found.period == (math.gcd(*returns) if any(weights[i]) else 1)


def test_a_state_map():
    answer = weather().stationary(exact=True)
    assert answer.group(lambda state: state == "R") == {False: Fraction(31, 47), True: Fraction(16, 47)}
    assert answer.to_pandas().index.tolist() == list(weather().states)
    assert answer.to_numpy().sum() == 1
    assert ("S" in answer, "X" in answer, answer.get("X")) == (True, False, None)
    assert type(weather().stationary()["S"]) is float
    assert gambler().explore().absorption_probabilities().to_pandas().loc[3, 10] == pytest.approx(0.3)
    assert weather().forecast(3).to_pandas().shape == (4, 3)


def test_notebook_tables_escape_labels():
    chain = Chain.from_matrix([[1]], ["<script>\x1b"], "<script>\x1b")
    for thing in (chain, chain.stationary(), chain.forecast(1), chain.initial):
        assert "&lt;script&gt;" in thing._repr_html_()
        assert "\x1b" not in str(thing)


def test_restrict_rescales():
    assert weather().restrict(["S", "R"]) == Chain.from_counts([[3, 1], [1, 5]], ["S", "R"], {"S": 4, "R": 3})


def test_networkx_both_ways():
    assert Chain.from_networkx(weather().to_networkx(), initial=weather().initial) == weather()
    assert Chain.from_networkx(networkx.path_graph(3)).stationary() == {0: 0.25, 1: 0.5, 2: 0.25}


def test_a_long_path_keeps_a_positive_probability():
    path = weather().simulate(1200, rng=1)[0]
    assert 0 < weather().probability(path) < Fraction(1, 10**400)
    steps = sum(math.log(weather().transition(a).probability(b)) for a, b in pairwise(path))
    assert weather().log_probability(path, start=path[0]) == pytest.approx(steps, rel=1e-12)


@pytest.mark.parametrize(("steps", "paths"), [(2_000_000, 1), (500_000, 4), (200, 10_000)])
def test_simulated_pairs_follow_the_chain(steps, paths):
    chain = weather()
    codes = chain.simulate(steps, paths, rng=1, start=Discrete(chain.stationary(exact=True))).codes
    triples = codes.reshape(paths, -1)[:, : steps // 20 * 20].reshape(-1, 20)[:, :3]  # far apart, so independent
    expected = all_paths(amble.Markov(Discrete(chain.stationary(exact=True)), chain.transition), 2)
    assert_follows(Counter(tuple("SCR"[code] for code in triple) for triple in triples.tolist()), expected)


def test_the_lazy_path_follows_the_chain():
    path = list(islice(weather().sample(rng=1), 200_000))
    assert_follows([b for a, b in pairwise(path) if a == "C"], {"S": 0.2, "C": 0.5, "R": 0.3})
    assert list(gambler().explore().sample(rng=1))[-1] in (0, 10)


def test_paths_that_end_early_take_only_their_length():
    paths = gambler().explore().simulate(10**15, 50_000, rng=1)
    assert len(paths.codes) == paths.lengths.sum() < 30 * 50_000
    assert_follows([paths.states[code] for code in paths.codes[paths.offsets[1:] - 1]], {0: 0.45, 10: 0.55})


def test_running_to_an_ending():
    sticky = Chain.from_matrix([[0.5, 0.5], [0, 1]], initial=0)
    assert all(path.count(1) == 1 for path in sticky.simulate(None, 30, rng=1))
    assert sticky.simulate(9, rng=1).lengths.tolist() == [10]
    with pytest.raises(AmbleError, match="never end"):
        weather().simulate(None)
    with pytest.raises(LimitError, match="fewer steps"):
        weather().simulate(10**12)
    assert len(weather().simulate(3, paths=0)) == 0


def test_a_large_sparse_chain_stays_sparse():
    chain = Chain.from_counts(random_weights(100_000, 5), initial=0)
    shares = chain.stationary().to_numpy()
    assert shares @ chain.matrix() == pytest.approx(shares, rel=1e-9)
    assert chain.after(60).to_numpy() == pytest.approx(shares, rel=1e-6)
