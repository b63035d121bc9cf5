import math
import pickle
import random
import subprocess
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_follows

from amble import AmbleError, Discrete, Distribution, LimitError
from amble.base.rationals import as_fraction

d6 = Discrete.uniform(range(1, 7))
small = st.dictionaries(st.integers(0, 5), st.integers(0, 9)).map(Discrete)


def chances(distribution):
    return {x: distribution.probability(x) for x in distribution.support()}


def test_a_die_projected_onto_colours():
    colors = d6.map(lambda n: "green" if n == 1 else "red" if n <= 3 else "blue")
    assert colors == Discrete({"green": 2, "red": 4, "blue": 6})
    assert hash(colors) == hash(Discrete({"blue": 3, "red": 2, "green": 1}))
    assert colors.items() == [("green", 1), ("red", 2), ("blue", 3)]
    assert (colors.total_weight, colors.weight("pink"), colors.probability("red")) == (6, 0, Fraction(1, 3))
    assert isinstance(colors, Distribution)


def test_the_sneezing_posterior():
    cold = Discrete({"no cold": 90, "cold": 10})

    def sneezes(c):
        return Discrete.flip(0.86 if c == "cold" else 0.03)

    assert [w for _, w in cold.joint(sneezes).items()] == [27, 873, 86, 14]
    assert cold.bind(sneezes).items() == [(True, 113), (False, 887)]
    assert cold.posterior(sneezes, True).items() == [("no cold", 27), ("cold", 86)]


@given(small, st.lists(small, min_size=6, max_size=6))
def test_joint_bind_and_posterior_match_products_of_chances(prior, parts):
    raw = {(x, y): p * q for x, p in chances(prior).items() for y, q in chances(parts[x]).items()}
    joint = prior.joint(parts.__getitem__)
    assert chances(joint) == {pair: p / sum(raw.values()) for pair, p in raw.items()}
    assert prior.bind(parts.__getitem__) == joint.map(lambda pair: pair[1])
    assert prior.posterior(parts.__getitem__, 2) == joint.filter(lambda pair: pair[1] == 2).map(lambda pair: pair[0])


def test_each_part_of_a_mixture_gets_its_share():
    assert Discrete.mix([(d6, 1), (Discrete.certain("x"), 3)]).probability("x") == Fraction(3, 4)


def test_weights_merge_and_may_be_any_kind_of_number():
    merged = Discrete([(None, 0.5), ((1, 2), Decimal("0.25")), (None, Fraction(1, 4)), ("no", 0), (3, np.int64(1))])
    assert merged.items() == [(None, 3), ((1, 2), 1), (3, 4)]


@pytest.mark.parametrize("weight", [-1, -0.5, math.nan, math.inf, Decimal("NaN")])
def test_bad_weights_are_refused_with_their_outcome(weight):
    with pytest.raises(AmbleError, match="'odd'"):
        Discrete({"fine": 1, "odd": weight})


@given(st.integers(0, 10**7), st.integers(1, 10**6))
def test_a_float_means_the_simple_fraction_that_rounds_to_it(top, bottom):
    if top / bottom < 1000:
        assert as_fraction(top / bottom) == Fraction(top, bottom)


@given(st.floats(1e11, 1e15))
def test_a_large_float_takes_the_smallest_denominator(number):
    smallest = next(q for q in range(1, 10**6) if round(Fraction(number) * q) / q == number)
    assert as_fraction(number).denominator == smallest


def test_other_floats_mean_their_shortest_spelling():
    assert as_fraction(1e-200) == Fraction(1, 10**200)
    assert as_fraction(0.1 + 0.2) == Fraction("0.30000000000000004")
    assert as_fraction(1e30) == 10**30
    assert as_fraction(np.float32(0.1)) == Fraction(1, 10)


def test_the_empty_distribution():
    empty = d6.filter(lambda n: n > 6)
    assert empty == Discrete.empty()
    assert (empty.weight(1), empty.probability(1), empty.support()) == (0, 0, [])
    for call in (empty.sample, lambda: empty.samples(3)):
        with pytest.raises(AmbleError, match="empty"):
            call()


def test_a_rare_outcome_survives_bind():
    assert Discrete({"rare": 1, "common": 10**8}).bind(Discrete.certain).probability("rare") == Fraction(1, 10**8 + 1)


def test_tiny_likelihoods_do_not_underflow():
    belief = Discrete.uniform([1e-200, 2e-200])
    for _ in range(2):
        belief = belief.posterior(Discrete.flip, True)
    assert [weight for _, weight in belief.items()] == [1, 4]


@pytest.mark.parametrize("unit", [6**400, 10**5000], ids=["6^400", "5000 digits"])
def test_huge_weights_sample_and_print(unit):
    huge, rng = Discrete({"a": unit, "b": 2 * unit + 1}), random.Random(1)
    assert len(repr(huge)) < 80
    assert "0.33333333" in str(huge)
    assert_follows([huge.sample(rng) for _ in range(40_000)], chances(huge))
    assert_follows(huge.samples(300_000, rng=1).tolist(), chances(huge))


@pytest.mark.parametrize(
    "source",
    [random.Random, np.random.default_rng, lambda seed: np.random.Generator(np.random.MT19937(seed))],
)
def test_single_draws_are_uniform_on_minus_three_to_three(source):
    uniform, rng = Discrete.uniform(range(-3, 4)), source(1)
    assert_follows([uniform.sample(rng) for _ in range(100_000)], chances(uniform))


def test_bulk_draws_follow_the_weights():
    loaded = Discrete({n: n % 7 + 1 for n in range(50)})
    assert_follows(loaded.samples(2_000_000, rng=2).tolist(), chances(loaded))


@pytest.mark.parametrize(
    ("outcomes", "kind"),
    [([1, 2], "i"), ([1, 2.5], "f"), ([True, False], "b"), (["a", "bc"], "O"), ([(1, 2), (3, 4)], "O"),
     ([1, "1"], "O"), ([10**30, 1], "O"), ([2**60 + 1, 0.5], "O"), ([None, 1], "O")],
)  # fmt: skip
def test_bulk_draws_keep_their_outcomes(outcomes, kind):
    drawn = Discrete.uniform(outcomes).samples(50, rng=1)
    assert (drawn.shape, drawn.dtype.kind, set(drawn.tolist())) == ((50,), kind, set(outcomes))


def test_bad_arguments_to_sampling():
    with pytest.raises(LimitError):
        d6.samples(10**12)
    with pytest.raises(AmbleError, match="count"):
        d6.samples(-1)
    with pytest.raises(TypeError, match="rng"):
        d6.sample(rng="seed")


def test_a_sampled_distribution_pickles():
    d6.samples(3)
    assert pickle.loads(pickle.dumps(d6)) == d6


def test_exact_work_does_not_import_numpy():
    code = "import amble, sys; d = amble.Discrete.uniform(range(6)); d.sample(1); str(d); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
