"""Small chains on which a solver that subtracts, or trusts a tolerance, goes wrong."""

import math
from fractions import Fraction

import pytest
from oracles import assert_eight_digits

from amble import AmbleError, Chain, Discrete, Markov


def haddad_monmege(n):
    def move(state):
        if state in (0, 2 * n):
            return Discrete.certain(state)
        if state == n:
            return Discrete({n - 1: 0.7, n + 1: 0.3})
        return Discrete.uniform([n, state - 1 if state < n else state + 1])

    return Markov(Discrete.certain(n), move).explore()


def line(size, up, down):
    def move(i):
        return Discrete([(min(i + 1, size - 1), up(i)), (max(i - 1, 0), down(i)), (i, 1 - up(i) - down(i))])

    return Markov(Discrete.certain(0), move).explore()


@pytest.mark.parametrize("n", [10, 100, 1000, 3000])
def test_haddad_monmege_ends_at_zero_with_seven_tenths(n):
    chain = haddad_monmege(n)
    assert chain.absorption()[0] == pytest.approx(0.7, rel=1e-9)
    assert chain.hitting_probability([0])[n] == pytest.approx(0.7, rel=1e-9)
    assert chain.absorption_probabilities()[n][0] == pytest.approx(0.7, rel=1e-9)


def test_haddad_monmege_time():
    assert haddad_monmege(100).absorption_time(exact=True)[100] == 3 * 2**99 - 2
    assert haddad_monmege(100).absorption_time()[100] == pytest.approx(3 * 2**99 - 2, rel=1e-9)
    with pytest.raises(AmbleError, match="too large for a float"):
        haddad_monmege(1100).absorption_time()


def test_two_pairs_joined_by_tiny_links():
    e = 1e-15
    chain = Chain.from_matrix([[0.7, 0.3, 0, 0], [0.4, 0.6 - e, e, 0], [0, 0, 0.9, 0.1], [3 * e, 0, 0.7, 0.3 - 3 * e]])
    assert chain.stationary()[0] == pytest.approx(0.26666667, abs=5e-9)


@pytest.mark.parametrize("size", [201, 2000])
def test_a_steep_line_keeps_its_tail(size):
    shares = line(size, lambda i: Fraction(1, 200), lambda i: Fraction(1, 2)).stationary()
    assert_eight_digits(shares, {k: Fraction(99, 100) / 100**k for k in range(size)})


def test_two_deep_wells():
    steep, gentle = Fraction(1, 2), Fraction(1, 2000)
    chain = line(300, lambda i: gentle if i < 150 else steep, lambda i: steep if i < 150 else gentle)
    assert_eight_digits(chain.stationary(), chain.stationary(exact=True))
    assert chain.stationary()[0] == pytest.approx(0.4995)


def test_a_tiny_leak_is_sure():
    chain = Chain.from_matrix([[1 - 1e-13, 1e-13], [0, 1]])
    assert chain.hitting_probability([1])[0] == 1
    assert chain.hitting_time([1])[0] == pytest.approx(1e13, rel=1e-9)


def test_a_target_that_may_be_missed_takes_for_ever():
    assert Chain.from_counts([[0, 10**30, 1], [0, 0, 0], [0, 0, 1]]).hitting_time([1])[0] == math.inf


def test_negative_rewards():
    chain = Chain.from_matrix({"a": {"b": 0.9, "out": 0.1}, "b": {"a": 0.9, "out": 0.1}}, initial="a")
    assert chain.expected_reward({"a": -10, "b": -10}) == pytest.approx(-100)


def test_the_identity_has_two_stationary_distributions():
    chain = Chain.from_matrix([[1, 0], [0, 1]])
    assert chain.stationary_all() == [{0: 1, 1: 0}, {0: 0, 1: 1}]
    with pytest.raises(AmbleError, match=r"not unique.*stationary_all"):
        chain.stationary()


def test_a_long_tail_into_one_class():
    rows = {1: {2: 0.7, 3: 0.3}, 2: {3: 1}, 3: {4: 1}, 4: {1: 1}, 10: {1: 1}} | {i: {i + 1: 1} for i in range(5, 10)}
    chain = Chain.from_matrix(rows)
    assert [(c.states, c.period) for c in chain.classes() if c.recurrent] == [((1, 2, 3, 4), 1)]
    assert [chain.stationary(exact=True)[i] * 37 for i in range(1, 6)] == [10, 7, 10, 10, 0]


def test_absorbing_with_one_half():
    chain = Chain.from_matrix({"s": {"end": 0.5, "a": 0.5}, "a": {"b": 1}, "b": {"a": 1}}, initial="s")
    assert chain.absorption() == {"end": 0.5}
    assert chain.absorption_time()["s"] == math.inf
