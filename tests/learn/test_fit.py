from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from examples_of_chains import weather
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import AmbleError, Discrete, MarkovBuilder

VISITS = [["home", "cart", "buy"], ["home"], ["home", "cart"]]
sequences = st.lists(st.lists(st.integers(0, 3), max_size=12), min_size=1, max_size=6).filter(any)


def counted_slowly(data, order, weights):
    moves, openings, stops = Counter(), Counter(), Counter()
    for sequence, weight in zip(data, weights):
        for i in range(1, len(sequence)):
            moves[tuple(sequence[max(0, i - order) : i]) if order > 1 else sequence[i - 1], sequence[i]] += weight
        for first, last in zip(sequence[:1], sequence[-1:]):
            openings[first] += weight
            stops[last] += weight
    return +moves, +openings, +stops


def listed(counts):
    return {(a, b): n for a, row in counts.items() for b, n in row.items()}, counts.openings, counts.stops


@given(
    sequences,
    st.sampled_from([1, 1, 2, 3, 40]),
    st.sampled_from([None, 3, Fraction(1, 3), 10**18]),
    st.integers(-1, 1),
)
def test_every_way_of_counting_matches_a_loop(data, order, unit, spread):
    data = [[state * (10**12 if spread > 0 else 1) + spread for state in sequence] for sequence in data]
    weights = None if unit is None else [unit * (1 + i % 3) for i in range(len(data))]
    expected = counted_slowly(data, order, weights or [1] * len(data))
    for form in (data, [np.array(sequence, dtype=np.int64) for sequence in data]):
        assert listed(amble.fit(form, order, weights, censored=True).counts) == expected
    halves = MarkovBuilder(order), MarkovBuilder(order)
    for i, sequence in enumerate(data):
        halves[i % 2].add_sequence(sequence, weights[i] if weights else 1)
    total = halves[1] + halves[0]
    assert listed(total.build().counts) == expected
    assert MarkovBuilder.from_counts(total.counts) == total


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64])
def test_narrow_integers_do_not_overflow(dtype):
    series = np.random.default_rng(1).integers(100, 128, 30_000)
    assert listed(amble.fit([series.astype(dtype)]).counts) == counted_slowly([series.tolist()], 1, [1])


def test_many_batches_add_up(monkeypatch):
    data = [np.random.default_rng(n).integers(5, size=n).tolist() for n in range(90)]
    monkeypatch.setattr("amble.kernels.count._BATCH", 30)
    assert listed(amble.fit(data, 2).counts) == counted_slowly(data, 2, [1] * 90)


def test_a_builder():
    builder = MarkovBuilder()
    builder.add_initial("the")
    builder.add_transition("the", "cat")
    builder.add_sequence(["a", "cat"])
    chain = builder.build()
    builder.add_transition("the", "dog")
    assert chain.initial == Discrete.uniform(["the", "a"])
    assert chain.transition("the") == Discrete.certain("cat")
    assert builder.build().transition("the") == Discrete.uniform(["cat", "dog"])
    with pytest.raises(AmbleError, match="order"):
        builder + MarkovBuilder(2)
    with pytest.raises(AmbleError, match="Nothing"):
        MarkovBuilder().build()


def test_the_last_state_may_be_a_dead_end():
    chain = amble.fit([list("abac")])
    assert chain.transition("c") == Discrete.empty()
    with pytest.raises(AmbleError, match="end at 'c'"):
        chain.stationary()


@pytest.mark.parametrize("order", [1, 2])
def test_sequences_that_stop_early(order):
    with pytest.raises(AmbleError, match=r"end=.*censored=True"):
        amble.fit(VISITS, order)
    assert amble.fit(VISITS, order, end="exit").absorption(exact=True) == {
        "buy": Fraction(1, 3),
        "exit": Fraction(2, 3),
    }
    assert amble.fit(VISITS, order, censored=True).absorption() == {"buy": 1}
    with pytest.raises(AmbleError, match="new name"):
        amble.fit(VISITS, order, end="cart")


def test_a_series_that_happens_to_end_in_a_loop():
    with pytest.raises(AmbleError, match="'c' only once"):
        amble.fit([list("ababbabcc")]).stationary()
    assert amble.fit([list("abcccccc")]).stationary()["c"] == 1
    assert amble.fit([list("ababbabcc")] * 2).stationary()["c"] == 1


def test_smoothing_fills_observed_rows_only():
    chain = amble.fit([list("abac")], smoothing=0.5)
    assert chain.transition("b") == Discrete({"a": 3, "b": 1, "c": 1})
    assert (chain.transition("c"), chain.initial) == (Discrete.empty(), Discrete.certain("a"))
    assert chain.counts["b"] == {"a": 1}
    with pytest.raises(KeyError, match="does not occur"):
        amble.fit([list("abac")], order=2, smoothing=1).predict(["b", "b"])


def test_predict_pools_a_short_history():
    chain = amble.fit([list("abcabdbbc")], order=2)
    assert chain.predict(list("xyab")) == Discrete.uniform("cd")
    assert chain.predict(["b"]) == Discrete({"c": 2, "d": 1, "b": 1})
    assert chain.probability(list("bca"), history=["b"]) == Fraction(1, 2)
    with pytest.raises(KeyError, match="does not occur"):
        chain.predict(["c", "c"])
    with pytest.raises(AmbleError, match="history="):
        chain.after(1, start="b")


@pytest.mark.parametrize(
    ("data", "fix"),
    [
        (["sun", "rain"], r"fit\(\[sequence\]\)"),
        (np.arange(5), r"fit\(\[sequence\]\)"),
        (["ACGT"], r"list\('ACGT'\)"),
        ("ACGT", r"list\('ACGT'\)"),
        ([pd.Series(["a", None, "b"], dtype="string")], "Sequence 0 .* position 1"),
        ([[1.0], np.array([1.0, np.nan])], "Sequence 1 .* position 1"),
        (pd.DataFrame({"a": [1]}), "read_paths"),
    ],
)
def test_a_wrong_shape_is_refused_with_the_fix(data, fix):
    with pytest.raises(AmbleError, match=fix):
        amble.fit(data)


def test_fitting_simulated_steps_gives_the_chain_back():
    fitted = amble.fit(weather().simulate(1_000_000, rng=1))
    assert fitted.states == weather().states
    assert fitted.matrix().toarray() == pytest.approx(weather().matrix().toarray(), abs=0.004)
