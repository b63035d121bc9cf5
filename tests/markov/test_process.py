import math
from collections import Counter
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest
from examples_of_chains import gambler
from oracles import all_paths, assert_follows

from amble import AmbleError, Discrete, LimitError, Markov

walker = Markov(Discrete.certain(0), lambda x: Discrete.uniform([x - 1, x + 1]))
fibonacci = Markov(Discrete.uniform([0, 1]), lambda last: Discrete({sum(last) % 3: 2, 1: 1}), order=2)


def test_the_gambler():
    assert gambler().probability([4, 3, 2]) == Fraction(1, 16)
    assert gambler().log_probability([4, 3, 2]) == pytest.approx(math.log(1 / 16))
    assert gambler().log_probability([4, 6]) == -math.inf
    assert list(gambler().sample(rng=1))[-1] in (0, 10)
    ruin = gambler().explore()
    assert ruin.absorption(exact=True) == {0: Fraction(9, 20), 10: Fraction(11, 20)}
    assert ruin.absorption_time(exact=True)[5] == 25


def test_an_endless_process_is_lazy_and_needs_no_list_of_states():
    assert len(list(islice(walker.sample(rng=1), 50))) == 50
    assert walker.after(4, exact=True) == {k: Fraction(math.comb(4, k // 2 + 2), 16) for k in (-4, -2, 0, 2, 4)}
    assert walker.simulate(7, paths=3, rng=1).lengths.tolist() == [8, 8, 8]
    assert walker.after(1, start=10) == {9: 0.5, 11: 0.5}


@pytest.mark.parametrize("process", [gambler(8), fibonacci], ids=["order 1", "order 2"])
def test_a_rule_and_its_chain_agree_with_listing_every_path(process):
    paths, ends = all_paths(process, 3), Counter()
    for path, chance in paths.items():
        ends[path[-1]] += chance
    for form in (process, process.explore()):
        assert {path: form.probability(path) for path in paths} == paths
        assert {state: p for state, p in form.after(3, exact=True).items() if p} == ends
        assert_follows(map(tuple, form.simulate(3, 40_000, rng=1)), paths)


def test_a_history_is_only_short_at_the_start():
    seen = []
    list(
        islice(
            Markov(Discrete.certain(0), lambda h: seen.append(h) or Discrete.certain(h[-1] + 1), 2).sample(),
            4,
        )
    )
    assert seen == [(0,), (0, 1), (1, 2)]
    assert fibonacci.probability([2, 0], history=[0, 1, 2]) == Fraction(2, 3)


@pytest.mark.parametrize(
    "rule",
    [lambda x: Discrete.certain(x + 1), lambda x: Discrete.certain(x * 3**50 + 1)],
    ids=["many states", "growing states"],
)
def test_explore_refuses_an_endless_space(rule):
    with pytest.raises(LimitError, match="max_states"):
        Markov(Discrete.certain(0), rule).explore()


def test_max_states_is_exact():
    assert len(gambler().explore(max_states=11).states) == 11
    with pytest.raises(AmbleError, match="max_states"):
        gambler().explore(max_states=10)


def test_a_bad_transition_is_reported_with_its_state():
    broken = Markov(Discrete.certain("a"), lambda x: Discrete.certain("b") if x == "a" else None)
    for call in (broken.explore, lambda: list(broken.sample()), lambda: broken.probability(["a", "b", "c"])):
        with pytest.raises(AmbleError, match="from 'b' returned None"):
            call()


def test_a_users_distribution_gets_a_generator_and_may_give_vectors():
    class Jitter:
        def __init__(self, centre):
            self.centre = centre

        def sample(self, rng=None):
            assert isinstance(rng, np.random.Generator)
            return self.centre + rng.normal(size=2)

    process = Markov(Jitter(np.zeros(2)), Jitter)
    assert np.shape(process.simulate(5, rng=1)[0]) == (6, 2)
    with pytest.raises(AmbleError, match="cannot be listed"):
        process.explore()


def test_running_to_the_end():
    assert {path[-1] for path in gambler().simulate(None, 50, rng=1)} == {0, 10}
    counter = Markov(Discrete.certain(0), lambda n: Discrete.empty() if n < 0 else Discrete.uniform([n + 1, -1]))
    assert {path[-1] for path in counter.simulate(None, 20, rng=1)} == {-1}
    with pytest.raises(AmbleError, match="never end"):
        fibonacci.simulate(None)
