import pytest
from examples_of_chains import gambler, weather
from oracles import all_paths, assert_follows, given

import amble
from amble import AmbleError, Chain
from amble.markov.conditioned import Conditioned


@pytest.fixture(params=[True, False], ids=["rejection", "backward pass"])
def both_methods(request, monkeypatch):
    monkeypatch.setattr(Conditioned, "_rejection_pays", lambda *_: request.param)


@pytest.mark.parametrize(
    ("chain", "end", "through"),
    [
        (weather(), ["R"], ["S"]),
        (gambler(8).explore(), [8, 2], [5]),
        (amble.fit([list("abacabbcaacb"), list("bcaab")], order=2, smoothing=1), ["a"], ["c"]),
    ],
)
def test_conditioned_paths_match_listing_every_path(both_methods, chain, end, through):
    expected = given(all_paths(chain, 3), lambda path: path[-1] in end and set(path) & set(through))
    assert_follows(map(tuple, chain.simulate(3, 60_000, rng=1, end=end, through=through)), expected)


def test_paths_to_a_given_ending(both_methods):
    chain = Chain.from_counts(
        {"a": {"a": 1, "b": 1, "lose": 2}, "b": {"a": 1, "win": 3}, "lose": {"lose": 1}}, initial="a"
    )
    paths = {path: p for path, p in all_paths(chain.restrict(lambda s: True), 14).items() if path[-1] == "win"}
    drawn = [tuple(path) for path in chain.simulate(None, 60_000, rng=1, end=["win"]) if len(path) <= 15]
    assert_follows(drawn, given(paths, bool))


def test_a_very_rare_ending_is_reached():
    chain = Chain.from_counts({i: {i + 1: 1, "out": 9} for i in range(40)}, initial=0)
    assert chain.simulate(None, 3, rng=1, end=[40]) == [list(range(41))] * 3


def test_an_impossible_condition_is_named():
    with pytest.raises(AmbleError, match=r"No path of 2 steps can meet end=\[0\]\."):
        gambler().explore().simulate(2, end=[0], through=[5])
