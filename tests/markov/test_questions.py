"""Every question against an oracle in Fractions, and in floats against the exact answer."""

import math
from fractions import Fraction
from itertools import pairwise

import numpy as np
import oracles
import pytest
from examples_of_chains import gambler, random_weights, weather
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_paths, assert_eight_digits, weight_matrices

import amble
from amble import AmbleError, Chain, Discrete, LimitError, Markov

# Weights that span 400 orders of magnitude pass the range of a float.
matrices = st.one_of(weight_matrices(), weight_matrices(most=4, span=120))


def check(question, expected):
    assert question(exact=True) == expected
    assert_eight_digits(question(exact=False), question(exact=True))


@given(matrices, st.sets(st.integers(0, 2)))
def test_hitting(weights, targets):
    chain, p, targets = (
        Chain.from_counts(weights),
        oracles.chances(weights),
        targets & set(range(len(weights))),
    )
    mean, variance = oracles.hitting_moments(p, targets)
    check(lambda exact: chain.hitting_probability(targets, exact=exact), oracles.hitting_probability(p, targets))
    check(lambda exact: chain.hitting_time(targets, exact=exact), mean)
    assert chain.hitting_time_variance(targets, exact=True) == variance
    if max(map(max, weights)) < 10**32:
        assert_eight_digits(chain.hitting_time_variance(targets), variance)


@given(matrices)
def test_absorption(weights):
    chain, p = Chain.from_counts(weights, initial=0), oracles.chances(weights, hold=True)
    by_ending = {e: oracles.hitting_probability(p, {e}) for e in range(len(p)) if p[e][e] == 1}
    check(chain.absorption, {e: h[0] for e, h in by_ending.items()})
    check(chain.absorption_probabilities, {i: {e: h[i] for e, h in by_ending.items()} for i in range(len(p))})
    check(chain.absorption_time, oracles.hitting_moments(p, set(by_ending))[0])


@given(matrices)
def test_the_long_run(weights):
    chain, p = Chain.from_counts(weights, initial=0), oracles.chances(weights, hold=True)
    classes = oracles.closed_classes(p)
    shares = [oracles.stationary_on(p, members) for members in classes]
    for number, expected in enumerate(shares):
        check(lambda exact, number=number: chain.stationary_all(exact=exact)[number], expected)
    entering = [oracles.hitting_probability(p, set(members))[0] for members in classes]
    check(chain.long_run, {i: sum(h * share[i] for h, share in zip(entering, shares)) for i in range(len(p))})
    if len(classes) == 1 and all(map(any, weights)):
        check(chain.stationary, shares[0])
    else:
        with pytest.raises(AmbleError, match="long_run"):
            chain.stationary()


@given(weight_matrices())
def test_visits(weights):
    p, expected = oracles.chances(weights), {}
    for state in range(len(p)):
        reach = oracles.hitting_probability(p, {state})
        again = sum(p[state][j] * reach[j] for j in reach)
        expected[state] = reach[0] and (math.inf if again == 1 else reach[0] / (1 - again))
    check(Chain.from_counts(weights, initial=0).visits, expected)


@given(matrices)
def test_removal_effects(weights):
    chain, p, goal = Chain.from_counts(weights, initial=0), oracles.chances(weights), {len(weights) - 1}
    if not (overall := oracles.hitting_probability(p, goal)[0]):
        with pytest.raises(AmbleError, match="No path"):
            chain.removal_effects(goal)
        return
    without = [[[x * (i != s) for x in row] for i, row in enumerate(p)] for s in range(len(p) - 1)]
    expected = {s: 1 - oracles.hitting_probability(q, goal)[0] / overall for s, q in enumerate(without)}
    check(lambda exact: chain.removal_effects(goal, exact=exact), expected)


@given(weight_matrices(most=4), st.sampled_from([0, 1, 5, 130]))
def test_time_n(weights, steps):
    chain, p = Chain.from_counts(weights, initial=0), oracles.chances(weights, hold=True)
    mass = [int(i == 0) for i in range(len(p))]
    for _ in range(steps):
        mass = oracles.step(p, mass)
    check(lambda exact: chain.after(steps, exact=exact), dict(enumerate(mass)))
    check(lambda exact: chain.forecast(steps, exact=exact)[-1], dict(enumerate(mass)))


@given(weight_matrices(most=3))
def test_first_passage_and_rewards_match_listing_every_path(weights):
    chain, last = Chain.from_counts(weights, initial=0), len(weights) - 1
    paths, discount, by_time = all_paths(chain, 4), Fraction(9, 10), [1, 2, 0, 3, Fraction(1, 2)]
    arrivals = {t: sum(p for path, p in paths.items() if last in path and path.index(last) == t) for t in range(5)}
    check(lambda exact: chain.first_passage([last], 4, exact=exact), arrivals)

    def earned(path):
        moves = [10 * (b - a) for a, b in pairwise(path)]
        return sum(discount**t * by_time[t] * (x - 1 + [*moves, 0][t]) for t, x in enumerate(path))

    options = {"transition_rewards": lambda a, b: 10 * (b - a), "time_weights": by_time}
    expected = sum(p * earned(path) for path, p in paths.items())
    assert chain.expected_reward(lambda x: x - 1, 4, 0.9, exact=True, **options) == expected
    assert chain.expected_reward(lambda x: x - 1, 4, 0.9, **options) == pytest.approx(expected, abs=1e-12)


@given(weight_matrices(), st.sampled_from([Fraction(0), Fraction(1, 2), 1 - Fraction(1, 10**20)]))
def test_discounted_rewards(weights, discount):
    p = [[discount * x for x in row] for row in oracles.chances(weights)]
    expected = oracles.solve_on(p, range(len(p)), lambda i: i + 1)[0]
    chain = Chain.from_counts(weights, initial=0)
    check(lambda exact: {0: chain.expected_reward(lambda i: i + 1, None, discount, exact=exact)}, {0: expected})


def test_endless_rewards():
    chain = Chain.from_matrix({"a": {"b": 1}, "b": {"a": 0.5, "b": 0.5}}, initial="a")
    assert chain.expected_reward({"a": 1}, exact=True) == math.inf
    assert chain.expected_reward({"a": 1, "b": -1}) == -math.inf
    assert chain.expected_reward({"a": 2 + 1e-12, "b": -1}) == math.inf
    assert chain.expected_reward({"a": 0}) == 0
    assert chain.expected_reward(transition_rewards={("b", "b"): -1}) == -math.inf
    with pytest.raises(AmbleError, match="no value"):
        chain.expected_reward({"a": 2, "b": -1})


def test_a_dead_end_earns_once_and_a_loop_every_step():
    assert Chain.from_counts([[0, 1], [0, 0]], initial=0).expected_reward({1: 5}, 4) == 5
    assert Chain.from_counts([[0, 1], [0, 1]], initial=0).expected_reward({1: 5}, 4) == 20


@pytest.mark.parametrize("steps", [10**9, 10**15])
def test_a_great_many_steps_keep_their_digits(steps):
    rate = Fraction(3, steps)
    decay = Chain.from_matrix([[1 - rate, rate, 0], [0, 1 - rate, rate], [0, 0, 1]], initial=0).after(steps)
    stay = math.exp(steps * math.log1p(-3 / steps))
    assert [decay[0], decay[1]] == pytest.approx([stay, 3 * stay / (1 - 3 / steps)], rel=1e-10)
    assert Chain.from_matrix(np.roll(np.eye(7), 1, 1), initial=0).after(steps, exact=True)[steps % 7] == 1
    assert gambler().after(steps) == pytest.approx({0: 0.45, 10: 0.55})


def test_jobs_past_a_limit_are_refused():
    large = Chain.from_counts(random_weights(20_000, 5), initial=0)
    for call, advice in [
        (lambda: weather().after(10**9, exact=True), "exact=True"),
        (lambda: weather().forecast(10**9), "after"),
        (lambda: large.after(10**9), "long_run"),
        (lambda: large.stationary(exact=True), "exact=True"),
        (large.mixing_time, "spectral_gap"),
    ]:
        with pytest.raises(LimitError, match=advice):
            call()


def test_entropy_rate():
    assert Chain.from_counts([[1, 1], [1, 0]]).entropy_rate() == pytest.approx(2 / 3)
    sticky = Chain.from_counts([[10**20, 1], [1, 10**20]])
    assert sticky.entropy_rate(base=math.e) == pytest.approx(1e-20 * (20 * math.log(10) + 1), rel=1e-9, abs=0)


@given(weight_matrices(span=0))
def test_gap_and_mixing_time(weights):
    chain, p = Chain.from_counts(weights), np.array(oracles.chances(weights, hold=True), dtype=float)
    gap = 1 - np.sort(np.abs([0, *np.linalg.eigvals(p)]))[-2]
    assert chain.spectral_gap() == pytest.approx(gap, abs=1e-4)
    if gap > 0.01 and all(map(any, weights)):
        goal = chain.stationary().to_numpy()
        distances = (np.abs(np.linalg.matrix_power(p, t) - goal).sum(axis=1).max() / 2 for t in range(10_000))
        assert chain.mixing_time(0.0123) == next(t for t, distance in enumerate(distances) if distance <= 0.0123)


def test_the_gap_of_a_drifting_line_and_of_a_large_chain():
    line = Markov(Discrete.certain(0), lambda i: Discrete([(max(i - 1, 0), 9), (min(i + 1, 299), 1)])).explore()
    assert line.spectral_gap() == pytest.approx(1 - 0.6 * math.cos(math.pi / 300), abs=1e-10)
    cube = Markov(Discrete.certain(0), lambda i: Discrete.uniform([i] * 11 + [i ^ 1 << k for k in range(11)]))
    assert cube.explore().spectral_gap() == pytest.approx(1 / 11, abs=1e-9)
    assert Chain.from_matrix([[0, 1], [1, 0]]).mixing_time() == math.inf


@given(weight_matrices(most=4, span=1), st.booleans())
def test_reversal(weights, symmetric):
    weights = (np.array(weights) + np.transpose(weights) * symmetric).tolist()
    chain, p = Chain.from_counts(weights), oracles.chances(weights)
    if chain.is_irreducible() and all(map(any, weights)):
        shares, states = oracles.stationary_on(p, range(len(p))), range(len(p))
        backward = [[shares[j] * p[j][i] / shares[i] for j in states] for i in states]
        assert chain.reversed() == Chain.from_matrix(backward)
        assert chain.reversed(exact=False).matrix().toarray() == pytest.approx(np.array(backward, dtype=float))
        assert chain.is_reversible() == Chain.from_matrix(chain.matrix()).is_reversible() == (backward == p)


def test_whole_weights_are_reversible_only_exactly():
    weights = np.full((3, 3), 10**12)
    weights[0, 1] += 1
    assert not Chain.from_counts(weights).is_reversible()
    assert Chain.from_counts(weights.astype(float)).is_reversible()


def test_order_two_speaks_of_states_and_of_histories():
    data = [list("abcy"), list("bacn"), list("abay"), list("cbcy"), list("bn"), list("ababn")]
    chain, flat = amble.fit(data, order=2), amble.fit(data, order=2).first_order()
    assert {len(history) for history in chain.states} == {2}
    assert chain.matrix().shape == (len(chain.states),) * 2
    for question in ("absorption", "visits", "long_run"):
        assert getattr(chain, question)(exact=True) == getattr(flat, question)(exact=True).group(lambda h: h[-1])
    assert (
        chain.hitting_probability(["y"], exact=True)["b", "a"] == chain.absorption(history=["b", "a"], exact=True)["y"]
    )
    for state, effect in chain.removal_effects(["y"], exact=True).items():
        rule = Markov(chain.initial, lambda h, s=state: Discrete.empty() if h[-1] == s else chain.transition(h), 2)
        assert effect == 1 - rule.explore().absorption(exact=True).get("y", 0) / chain.absorption(exact=True)["y"]


def test_at_order_two_a_path_ends_on_entering_a_state_that_it_never_leaves():
    chain = amble.fit([list("aaddd"), list("aaaddd")], order=2)
    assert chain.absorption_time(exact=True) == {("a", "a"): Fraction(3, 2), ("a", "d"): 0, ("d", "d"): 0}
    assert chain.simulate(None, rng=1)[0].count("d") == 1


@pytest.mark.parametrize("unit", [1, 10**30])
def test_exact_steps_on_a_dense_chain_match_matrix_products(unit):
    weights = [[unit * int(x) + 1 for x in row] for row in np.random.default_rng(1).integers(9, size=(7, 7))]
    weights[6] = [0] * 7
    p, mass = oracles.chances(weights, hold=True), [1] + [0] * 6
    for found in Chain.from_counts(weights, initial=0).forecast(5, exact=True):
        assert list(found.values()) == mass
        mass = oracles.step(p, mass)


def test_exact_steps_whose_fractions_would_grow_too_long_are_refused():
    chain = Chain.from_counts(np.random.default_rng(1).integers(1, 100, (200, 200)), initial=0)
    with pytest.raises(LimitError, match="would be too long"):
        chain.after(1000, exact=True)


def test_the_variance_of_a_fair_game_follows_its_formula():
    variances = gambler().explore().absorption_time_variance(exact=True)
    assert variances == {k: Fraction(k * (10 - k) * (k**2 + (10 - k) ** 2 - 2), 3) for k in range(11)}
