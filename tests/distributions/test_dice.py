import itertools
import math
import operator
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amble import AmbleError, Discrete, LimitError
from amble.distributions import sums

d6, d20 = Discrete.uniform(range(1, 7)), Discrete.uniform(range(1, 21))
faces = st.one_of(st.integers(-6, 6), st.sampled_from([1000, Fraction(1, 2), Fraction(-7, 3)]))
dice = st.dictionaries(faces, st.integers(1, 5), min_size=1, max_size=4).map(Discrete)


def by_rolls(parts, function):
    rolls = itertools.product(*(part.items() for part in parts))
    return Discrete((function([x for x, _ in roll]), math.prod(w for _, w in roll)) for roll in rolls)


@pytest.fixture(params=[-1, 10**9], ids=["flint", "plain"])
def both_polynomials(request, monkeypatch):
    monkeypatch.setattr(sums, "_PLAIN_WORK", request.param)


@given(dice, dice, st.sampled_from([operator.add, operator.sub, operator.mul, operator.floordiv]))
def test_operators_match_every_pair(both_polynomials, first, second, operation):
    if operation is operator.floordiv and 0 in second:
        with pytest.raises(AmbleError, match="divisor can be 0"):
            first // second
        return
    assert operation(first, second) == by_rolls([first, second], lambda roll: operation(*roll))
    for x, y in zip(first.support(), second.support()):
        assert operation(first, y) == first.map(lambda ours, y=y: operation(ours, y))
        assert operation(x, second) == second.map(lambda theirs, x=x: operation(x, theirs))
    assert -first == first.map(operator.neg)


@given(dice, st.integers(0, 5), st.data())
def test_sums_and_pools_match_every_roll(both_polynomials, die, count, data):
    kept, parts = data.draw(st.integers(0, count)), [die] * count
    assert die.sum_of(count) == by_rolls(parts, sum)
    assert die.sum_of(count, lowest=kept) == by_rolls(parts, lambda roll: sum(sorted(roll)[:kept]))
    assert die.sum_of(count, highest=kept) == by_rolls(parts, lambda roll: sum(sorted(roll)[count - kept :]))


@given(dice, st.sets(faces, max_size=6), st.integers(0, 3))
def test_rerolls_and_explosions_match_every_roll(die, again, depth):
    def used(roll):
        return roll[: next((i for i, x in enumerate(roll) if x not in again), depth) + 1]

    assert die.reroll(again, depth) == by_rolls([die] * (depth + 1), lambda roll: used(roll)[-1])
    assert die.explode(again, depth=depth) == by_rolls([die] * (depth + 1), lambda roll: sum(used(roll)))


@given(st.lists(st.sampled_from("abc"), max_size=6), st.data())
def test_an_urn_matches_every_draw(balls, data):
    draws = data.draw(st.integers(0, len(balls)))
    in_order = Discrete.uniform(itertools.permutations(balls, draws))
    assert Discrete.urn(balls, draws, ordered=True) == in_order
    assert Discrete.urn(Counter(balls), draws) == in_order.map(lambda hand: tuple(sorted(hand, key=balls.index)))


@given(dice, st.fractions(0, 1))
def test_summaries_match_the_listed_outcomes(die, share):
    listed = sorted(x for x, weight in die.items() for _ in range(weight))
    mean = Fraction(sum(listed), len(listed))
    assert die.mean() == mean
    assert (
        die.variance()
        == die.expectation(lambda x: (x - mean) ** 2)
        == sum((x - mean) ** 2 for x in listed) / len(listed)
    )
    assert die.std() == pytest.approx(np.std([float(x) for x in listed]))
    assert die.quantile(share) == listed[max(math.ceil(share * len(listed)) - 1, 0)]
    assert die.cdf(1) == Fraction(sum(x <= 1 for x in listed), len(listed))
    assert listed.count(die.mode()) == max(Counter(listed).values())
    assert die.entropy() == pytest.approx(-np.mean([math.log2(listed.count(x) / len(listed)) for x in listed]))


def test_a_thousand_dice():
    total = d6.sum_of(1000)
    assert (len(total), total.total_weight) == (5001, 6**1000)
    assert (total.mean(), total.variance(), total.median()) == (3500, Fraction(35_000, 12), 3500)
    assert len(repr(total)) < 600 and len(str(total).splitlines()) < 25


def test_no_dice_sum_to_zero():
    assert d6.sum_of(0) == Discrete.certain(0)
    assert Discrete.mix([(d6.sum_of(0), 1), (d6, 1)]).probability(0) == Fraction(1, 2)


def test_one_roll_tested_twice_is_one_roll():
    attack = d20 + 8
    assert attack.probability_that(lambda x: x >= 15 and x >= 15) == Fraction(7, 10)
    with pytest.raises(TypeError, match="probability_that"):
        attack >= 15  # noqa: B015


def test_outcomes_keep_their_kind_and_add_exactly():
    assert (Discrete.uniform([0.1, 0.2]) + Discrete.uniform([0.2, 0.1])).items() == [(0.2, 1), (0.3, 2), (0.4, 1)]
    assert Discrete.uniform([Decimal("0.5"), Decimal(1)]).sum_of(2).support() == [1, Decimal("1.5"), 2]
    assert Discrete.flip(0.5).sum_of(2) == Discrete({0: 1, 1: 2, 2: 1})
    assert Discrete.uniform("ab") + Discrete.certain("c") == Discrete.uniform(["ac", "bc"])
    assert np.int64(2) * d6 == d6 * 2 != d6 + d6 == sum([d6, d6])


def test_products_and_marginals():
    coin = Discrete.flip(Fraction(1, 3))
    three = Discrete.product(d6, coin, d20)
    assert three == by_rolls([d6, coin, d20], tuple)
    assert (three.marginal(1), three.marginal(2, 0)) == (coin, Discrete.product(d20, d6))


def test_known_chances():
    assert d6.sum_of(4, highest=3).mean() == Fraction(15869, 1296)
    assert Discrete.urn({"ace": 4, "other": 48}, 5).probability(("ace",) * 4 + ("other",)) == Fraction(1, 54145)
    assert d6.explode(depth=1).probability(12) == Fraction(1, 36)


@pytest.mark.parametrize(
    "too_large",
    [
        lambda: d6.sum_of(10**9),
        lambda: d6.sum_of(10**400),
        lambda: d20.sum_of(10**5, highest=10**4),
        lambda: d6.explode(depth=10**7),
        lambda: d6.reroll([1], 10**12),
        lambda: Discrete.product(*[d6] * 30),
        lambda: Discrete.urn(range(52), 13),
        lambda: Discrete.uniform(range(10**5)) * Discrete.uniform(range(10**5)),
    ],
)
def test_a_result_too_large_is_refused(too_large):
    with pytest.raises(LimitError, match="too large"):
        too_large()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: d6.sum_of(2, highest=3), "keeps more"),
        (lambda: d6.sum_of(3, highest=1, lowest=1), "not both"),
        (lambda: d6.sum_of(-1), "at least 0"),
        (lambda: Discrete.urn("ab", 3), "more than the 2"),
        (lambda: d6.quantile(2), "from 0 to 1"),
        (lambda: Discrete.empty().mean(), "empty"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(AmbleError, match=message):
        mistake()
