"""Removal effects at order n, where a state is a group of nodes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_eight_digits

import amble
from amble import Discrete, Markov
from amble.markov.flows import Flows

journeys = st.lists(st.tuples(st.lists(st.integers(0, 4), min_size=1, max_size=9), st.floats(0, 1)), max_size=12)


@given(journeys, st.integers(2, 3), st.sampled_from([0, 8, 30, 200]))
def test_floats_match_the_exact_answer(both_forms, journeys, order, span):
    paths = [[0, "buy"], *([*path, "buy" if i % 2 else "gone"] for i, (path, _) in enumerate(journeys))]
    chain = amble.fit(paths, order, [1, *(10 ** round(span * size) for _, size in journeys)])
    assert_eight_digits(chain.removal_effects(["buy"]), chain.removal_effects(["buy"], exact=True))


@pytest.mark.parametrize("span", [0, 6, 15, 30])
@pytest.mark.parametrize("seed", range(5))
def test_paths_that_return_very_often(span, seed):
    rng = np.random.default_rng(seed)
    moves = {(a, b): [10 ** int(n) for n in rng.integers(span + 1, size=4)] for a in range(4) for b in range(4)}

    def rule(history):
        if history[-1] in ("buy", "gone"):
            return Discrete.empty()
        return Discrete([*enumerate(moves[history[0], history[-1]]), ("buy" if history[0] else "gone", 1)])

    chain = Markov(Discrete.certain(0), rule, order=2).explore()
    assert_eight_digits(chain.removal_effects(["buy"]), chain.removal_effects(["buy"], exact=True))


def test_a_long_thin_chain_needs_no_solve_for_each_state(monkeypatch):
    def rule(history):
        now = history[-1]
        return Discrete.empty() if now in (0, 60) else Discrete({now - 1: 2, now + 1: 2 + (history[0] > now)})

    chain = Markov(Discrete.certain(30), rule, order=2).explore()
    exact = chain.removal_effects([60], exact=True)
    monkeypatch.delattr(Flows, "arrivals")
    assert_eight_digits(chain.removal_effects([60]), exact)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("rare", [20, 90])
def test_an_effect_whose_own_chance_is_too_small_for_a_float(order, rare):
    rows = {
        "start": Discrete({"gone": 10**200, "buy": 10 ** (200 - rare), "far": 1}),
        "far": Discrete({"gone": 10 ** (80 + rare), "farther": 1}),
        "farther": Discrete.certain("buy"),
    }
    chain = Markov(Discrete.certain("start"), lambda x: rows.get(x if order == 1 else x[-1], Discrete.empty()), order)
    effects = chain.explore().removal_effects
    assert_eight_digits(effects(["buy"]), effects(["buy"], exact=True))
