import os
import random
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_follows

from amble import Chain
from amble.kernels.arrays import whole_array
from amble.kernels.compiler import Kernel
from amble.kernels.draw import DECIDED_UNITS, UNITS, Alias
from amble.kernels.table import Table
from amble.kernels.walk import walk
from amble.kernels.words import STRIDE, scramble


def test_the_generator_is_splitmix64():
    words = scramble(np.uint64(1234567) + np.arange(1, 4, dtype=np.uint64) * STRIDE)
    assert words.tolist() == [6457827717110365317, 3203168211198807973, 9817491932198370423]


@given(st.lists(st.one_of(st.integers(1, 9), st.integers(1, 10**40)), min_size=1, max_size=12))
def test_no_outcome_owns_more_than_its_share_and_all_units_are_owned(weights):
    owned = Counter()
    for cut, below, above in Alias(Table.of_one_row(whole_array(weights))).cells.tolist():
        assert 0 <= cut <= DECIDED_UNITS
        owned[below] += cut
        owned[above] += DECIDED_UNITS - cut
    for outcome, weight in enumerate(weights):
        assert 0 <= Fraction(weight, sum(weights)) * len(weights) * UNITS - owned[outcome] <= 2 * len(weights)


def test_undecided_draws_are_settled_exactly():
    alias = Alias(Table.of_one_row(np.array([1, 2, 4])), decided_units=UNITS * 3 // 4)
    drawn = alias.draws(100_000, np.arange(3), random.Random(1).getrandbits)
    assert_follows(drawn.tolist(), {0: 1 / 7, 1: 2 / 7, 2: 4 / 7})


@pytest.mark.parametrize(("paths", "steps", "last_row"), [(1, 150, [1, 1, 1]), (30, 5, [1, 1, 1]), (60, 5, [0, 0, 0])])
def test_walks_go_on_exactly_after_an_undecided_draw(paths, steps, last_row):
    alias = Alias(Chain.from_counts([[1, 2, 4], [5, 0, 1], last_row]).table, decided_units=UNITS * 97 // 100)
    bits, after_zero = random.Random(1).getrandbits, Counter()
    for _ in range(700):
        nodes, offsets = walk(alias, np.zeros(paths, dtype=np.int64), steps, bits)
        for path in np.split(nodes, offsets[1:-1]):
            assert path[0] == 0
            assert len(path) == steps + 1 or (path[-1] == 2 and not any(last_row))
            after_zero.update(b for a, b in pairwise(path.tolist()) if a == 0)
    assert_follows(after_zero, {0: 1 / 7, 1: 2 / 7, 2: 4 / 7})


@pytest.mark.parametrize("back", [1, 0], ids=["pieces come back", "pieces drift away"])
def test_a_walk_in_pieces_is_one_true_walk(back, monkeypatch):
    monkeypatch.setattr("amble.kernels.walk._SPLIT_STEPS", 10)
    monkeypatch.setattr("amble.kernels.walk._PILOT_STEPS", 2)
    chain = Chain.from_counts([[40, 1, 0], [0, 60, 1], [back, 0, 20]], initial=0)
    paths = [chain.simulate(100, 4, rng=seed).codes.reshape(4, 101) for seed in range(2500)]
    assert set(np.diff(np.concatenate(paths)).ravel().tolist()) == {0, 1, -2 * back}
    assert_follows(np.concatenate(paths)[:, 100].tolist(), dict(chain.after(100)))


def test_compiled_and_interpreted_kernels_agree(monkeypatch):
    def results(form):
        monkeypatch.setattr(Kernel, "sized", lambda kernel, work: getattr(kernel, form))
        chain = Chain.from_counts([[1, 2, 4], [5, 0, 1], [1, 1, 0]], initial={0: 1, 1: 2})
        return (
            chain.simulate(500, rng=1),
            chain.simulate(9, 40, rng=1),
            chain.initial.samples(99, rng=1).tolist(),
        )

    assert results("compiled") == results("interpreted")


def run(code, **environment):
    return subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | environment)


def test_results_do_not_depend_on_threads_or_hash_seed():
    code = """
import amble, zlib
chain = amble.fit([list("abracadabra")])
print(zlib.crc32(chain.simulate(1000, 3000, rng=1).codes), zlib.crc32(chain.predict(["a"]).map(ord).samples(2**21, 1)))
"""
    assert run(code, NUMBA_NUM_THREADS="1", PYTHONHASHSEED="1") == run(code, NUMBA_NUM_THREADS="3", PYTHONHASHSEED="2")


def test_a_small_job_never_imports_the_compiler():
    code = """
import amble, sys
chain = amble.fit([list("abracadabra")])
chain.simulate(100, 10), chain.stationary(), chain.initial.samples(1000), chain.hitting_time(["c"])
print("numba" in sys.modules)
"""
    assert run(code).strip() == "False"


def test_an_install_that_cannot_write_its_cache_still_works():
    code = """
import tempfile
def refuse(*arguments, **options): raise PermissionError
tempfile.TemporaryFile = refuse  # how Numba tests a cache folder
import amble
print(len(amble.fit([[0, 1, 1, 0]]).simulate(10**6, rng=1).codes))
"""
    assert run(code).strip() == "1000001"


@pytest.mark.parametrize("leaving", [0, 1], ids=["endless", "ending"])
def test_rounds_in_lanes_walk_as_single_draws_do(leaving, monkeypatch):
    def paths():
        return Chain.from_counts([[30, 50, leaving], [70, 20, 0], [1 - leaving, 0, 0]], initial=0).simulate(90, 50, 1)

    monkeypatch.setattr(Kernel, "sized", lambda kernel, work: kernel.compiled)
    in_lanes = paths()
    monkeypatch.setattr(Kernel, "sized", lambda kernel, work: kernel.interpreted)
    assert paths() == in_lanes
    monkeypatch.setattr("amble.kernels.walk._CALM_ROUNDS", 0)
    assert paths() == in_lanes
