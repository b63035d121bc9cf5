import gzip

import numpy as np
import pytest
from hypothesis import given as for_all
from hypothesis import strategies as st
from oracles import all_paths, assert_follows, given

from amble import AmbleError, LimitError, TextModel
from amble.markov.conditioned import Conditioned
from amble.text.tokens import tokenise

PETS = "The cat sat down. The dog sat up."
VERSE = "a b c\na c\nb a longer c\nc a b\nb b\na longer\nlonger b c a c"


def test_a_model_that_can_only_copy_says_so():
    with pytest.raises(AmbleError, match=r"repeat its source.*order 1"):
        TextModel.train(PETS).generate()


@pytest.mark.parametrize(
    ("asked", "only"),
    [
        ({"start": "The cat sat"}, "The cat sat down."),
        ({"end": "up."}, "The dog sat up."),
        ({"contains": "dog"}, "The dog sat up."),
    ],
)
def test_the_one_sentence_that_fits(asked, only):
    assert TextModel.train(PETS).generate(5, original=False, **asked) == [only] * 5


def test_rare_sentences_are_found_every_time():
    model = TextModel.train("a\n" * 99 + "a b c", 1, "line")
    assert model.generate(20, 1, min_words=3, original=False) == ["a b c"] * 20
    rare = TextModel.combine([TextModel.train("a"), TextModel.train("a b c")], [10**12, 1])
    assert rare.generate(3, 1, contains="b", original=False) == ["a b c"] * 3


def meets(words, start="", end="", contains=(), min_words=0, max_words=99, min_chars=0, max_chars=999):
    text = f" {' '.join(words)} "
    phrases = text.startswith(f" {start} ".rstrip() + " " * bool(start)) and text.endswith(" " * bool(end) + f"{end} ")
    lengths = min_words <= len(words) <= max_words and min_chars <= len(text) - 2 <= max_chars
    return phrases and lengths and all(f" {phrase} " in text for phrase in contains)


@pytest.mark.parametrize("backward", [False, True], ids=["as needed", "backward"])
@pytest.mark.parametrize(
    ("order", "asked"),
    [
        (1, {"max_words": 4}),
        (1, {"start": "a b", "end": "c", "max_words": 6}),
        (1, {"contains": ["longer", "b b"], "min_words": 4, "max_words": 5}),
        (1, {"start": "b a", "contains": ["a c"], "max_chars": 14}),
        (1, {"end": "a c", "min_chars": 6, "max_chars": 12}),
        (2, {"contains": ["c"], "min_words": 3, "max_chars": 17}),
    ],
)
def test_conditioned_sentences_match_enumeration(order, asked, backward, monkeypatch):
    if backward:
        monkeypatch.setattr(Conditioned, "_rejection_pays", lambda *_: False)
    model = TextModel.train(VERSE, order, "line")
    ended = {path[:-1]: chance for path, chance in all_paths(model.chain, 9).items() if path[-1] is None}
    expected = {" ".join(words): chance for words, chance in given(ended, lambda words: meets(words, **asked)).items()}
    assert_follows(model.generate(60_000, 1, original=False, **asked), expected)


def test_conditions_without_a_limit_on_length(monkeypatch):
    monkeypatch.setattr(Conditioned, "_rejection_pays", lambda *_: False)
    model = TextModel.train("a a b\na c", 1, "line")
    lengths = [len(text.split()) for text in model.generate(40_000, 1, end="b", min_words=3, original=False)]
    assert_follows(lengths, {n: 2 / 3 ** (n - 2) for n in range(3, 40)})


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"contains": "dgo"}, "contains='dgo'.*Did you mean 'dog'"),
        ({"start": "cat"}, "start='cat': none opens"),
        ({"start": "The sat"}, "never follows"),
        ({"contains": "cat", "end": "up.", "max_words": 9}, "meet end='up.' and contains='cat' at once"),
        ({"contains": "cat", "min_words": 5}, "meet min_words=5\\."),
        ({"max_chars": 14}, "meet max_chars=14"),
        ({"min_words": 5, "max_words": 4}, "min_words=5 and max_words=4"),
    ],
)
def test_the_condition_that_cannot_be_met_is_named(asked, message):
    with pytest.raises(AmbleError, match=message) as caught:
        TextModel.train(PETS).generate(original=False, **asked)
    assert not isinstance(caught.value, LimitError)


def test_a_search_past_its_limit_is_another_error():
    with pytest.raises(LimitError, match="work limit"):
        TextModel.train("a a", 1).generate(min_words=10**7, original=False)


words = st.lists(st.sampled_from("abc"), min_size=1, max_size=9)


@for_all(st.lists(words, min_size=1, max_size=6), st.lists(words, min_size=1, max_size=8), st.integers(0, 9))
def test_the_index_matches_a_scan(both_forms, source, tried, longest):
    model = TextModel.train(["a b c", *map(" ".join, source)], 1, "line")
    known = ["abc", *map("".join, source)]
    candidates = tokenise(["a b c", *map(" ".join, tried)], "word", "line")[1:]

    def copies(text):
        runs = (text[i : i + longest + 1] for i in range(len(text) - longest))
        return text in known or any(run in line for run in runs for line in known)

    found = model.source.copies(candidates, np.full(len(tried), longest))
    assert found.tolist() == [copies("".join(each)) for each in tried]


def test_originality_goes_by_whole_words():
    model = TextModel.train("Bathe cats now.\nthe dog\nmy the\ncat\nx the cat y", 1, "line")
    assert "the cat" in model.generate(200, 1, max_overlap_ratio=1)
    assert "the cat" not in model.generate(200, 1, max_overlap=1)


def test_invented_names_are_never_from_the_list():
    names = ["anna", "hanna", "nana", "ann", "hal", "lana", "alan"]
    invented = TextModel.train(names, 1, "line", "char").generate(500, 1, min_chars=3, max_chars=6)
    assert (
        not set(invented) & set(names) and len(set(invented)) > 20 and {len(name) for name in invented} == {3, 4, 5, 6}
    )


def test_temperature_reweights_each_step():
    model = TextModel.train("a b\na b\na c\nd", 1, "line")
    assert_follows(model.generate(40_000, 1, temperature=0.5, original=False), {"a b": 0.72, "a c": 0.18, "d": 0.1})


def test_the_bible(reference):
    text = gzip.decompress((reference / "kjv.txt.gz").read_bytes()).decode()
    model, flat = TextModel.train(text, split="line"), " " + text.replace("\n", " \n ") + " "
    assert np.count_nonzero(model.source.tokens) == 789_634
    asked = {"start": "And the", "end": "sea.", "min_words": 5, "max_words": 20, "max_chars": 140}
    made = model.generate(5, 1, contains="king", **asked)
    assert made == model.generate(5, 1, contains="king", **asked) and len(made) == 5
    for each in map(str.split, made):
        run = min(15, round(0.7 * len(each))) + 1
        assert meets(each, contains=["king"], **asked)
        assert not any(f" {' '.join(each[i : i + run])} " in flat for i in range(len(each) - run + 1))
