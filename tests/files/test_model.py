import errno
import os
import struct
import zlib
from collections import namedtuple
from datetime import date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from examples_of_chains import gambler, weather
from hypothesis import given
from hypothesis import strategies as st
from oracles import weight_matrices

import amble
from amble import AmbleError, Chain, Discrete, MarkovBuilder, TextModel

KEPT = Path(__file__).parent / "models"
TYPED = [1, "1", 2.5, None, (1, ("a", None)), 10**40, Fraction(1, 3), Decimal("0.10"), b"\0", frozenset([1, "x"])]
TYPED += [False, date(2024, 1, 2), datetime(2024, 1, 2, 3), timedelta(hours=1), "猫\ud800", -np.inf]


def builder():
    counted = MarkovBuilder(order=2)
    counted.add_sequence(["a", "b", "a", "c"], weight=0.5)
    counted.add_sequence(["b", "a"], weight=10**30)
    return counted


MODELS = {
    "matrix": weather,
    "rule": lambda: gambler().explore(),
    "typed": lambda: amble.fit([[*TYPED, 1]]),
    "smoothed": lambda: amble.fit([list("abacab"), list("ba")], order=2, end="stop", smoothing=0.5),
    "builder": builder,
    "text": lambda: TextModel.train("The cat sat down. The dog sat up.", order=1),
}


def assert_whole(loaded, model):
    assert type(loaded) is type(model)
    if isinstance(model, TextModel):
        assert (loaded.unit, loaded.split) == (model.unit, model.split)
        assert np.array_equal(loaded.source.tokens, model.source.tokens)
        loaded, model = loaded.chain, model.chain
    assert loaded == model and loaded.counts == model.counts
    assert repr(getattr(loaded, "states", "")) == repr(getattr(model, "states", "")) or set(TYPED) == set(model.states)


@pytest.mark.parametrize("kind", MODELS)
def test_each_kind_comes_back_whole(kind, tmp_path):
    amble.save(MODELS[kind](), tmp_path / "model")
    assert_whole(amble.load(tmp_path / "model"), MODELS[kind]())


@pytest.mark.parametrize("path", sorted(KEPT.glob("*/*.amble")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_released_format_open(path):
    """These files are never written again. A new format version adds a folder."""
    assert_whole(amble.load(path), MODELS[path.stem]())


def test_each_kind_is_kept_in_the_current_format():
    assert {path.stem for path in (KEPT / f"v{amble.files.container.VERSION}").iterdir()} == set(MODELS)


def test_states_keep_their_types():
    assert [(type(x), x) for x in amble.load(KEPT / "v1/typed.amble").states] == [(type(x), x) for x in TYPED]


@given(weight_matrices())
def test_any_counts_come_back(tmp_path, weights):
    amble.save(chain := Chain.from_counts(weights, initial=0), tmp_path / "model")
    assert_whole(amble.load(tmp_path / "model"), chain)


def test_any_damage_is_noticed(tmp_path):
    whole, path = (KEPT / "v1/text.amble").read_bytes(), tmp_path / "model"
    for place in range(len(whole)):
        for spoiled in (whole[:place], whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :]):
            path.write_bytes(spoiled)
            with pytest.raises(AmbleError, match=r"damaged|newer"):
                amble.load(path)


@given(st.sampled_from(["matrix", "smoothed"]), st.integers(20, 10**6), st.integers(0, 255))
def test_a_file_with_a_right_checksum_but_wrong_parts_is_refused_or_usable(tmp_path, kind, place, byte):
    data = bytearray((KEPT / f"v1/{kind}.amble").read_bytes()[:-4])
    data[-1 - place % 120] = byte
    (tmp_path / "model").write_bytes(data + struct.pack("<I", zlib.crc32(data)))
    try:
        paths = amble.load(tmp_path / "model").simulate(5, rng=1)
    except AmbleError as error:
        assert "damaged" in str(error)
    else:
        assert len(paths[0]) <= 6


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    data = (KEPT / "v1/matrix.amble").read_bytes()
    (tmp_path / "model").write_bytes(data[:8] + struct.pack("<I", 99) + data[12:])
    with pytest.raises(AmbleError, match=r"version 99.*upgrade"):
        amble.load(tmp_path / "model")


def test_a_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    amble.save(weather(), path := tmp_path / "model")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"No space.*model"):
        amble.save(builder(), path)
    assert amble.load(path) == weather() and list(tmp_path.iterdir()) == [path]


def test_what_would_need_code_is_refused(tmp_path):
    point = namedtuple("Point", "x y")(1, 2)
    with pytest.raises(AmbleError, match="would run code"):
        amble.save(amble.fit([[point, point]]), tmp_path / "model")
    for unsaved in (gambler(), Discrete.certain(1)):
        with pytest.raises(TypeError, match="explore"):
            amble.save(unsaved, tmp_path / "model")
    assert not list(tmp_path.iterdir())
