import io
import json
import math
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import AmbleError, Chain, Discrete, TextModel
from amble.text import tokens

PETS = "The cat sat down. The dog sat up."


def sentences(text, **options):
    found = tokens.tokenise(text, options.get("unit", "word"), options.get("split", "sentence"))
    return [("" if options.get("unit") == "char" else " ").join(sentence[:-1]) for sentence in found]


@pytest.mark.parametrize(
    "expected",
    [
        ['He said "hi".', "She left (fast)."],
        ["Это мать моя.", "Кот спит."],
        ["वह आया।", "वह गया।"],
        ["هل جاء؟", "نعم جاء."],
        ["Mr. Smith met J. R. Jones, e.g. at noon.", "Why?", '"Stop!" he said.', "no capital here."],
    ],
)
def test_sentences_in_many_scripts(expected):
    assert sentences(" ".join(expected)) == expected


def test_wide_scripts_need_no_spaces():
    assert (
        sentences("猫が好き。犬も好き。")
        == sentences("猫が\n好き。犬も好き。", unit="char")
        == ["猫が好き。", "犬も好き。"]
    )


def test_wrapped_lines_join_and_paragraphs_do_not():
    text = "\ufeffA title\r\n\r\nOne two\r\nthree. Four"
    assert sentences(text) == ["A title", "One two three.", "Four"]
    assert sentences(text, split="line") == ["A title", "One two", "three. Four"]


@given(st.text("ab.猫 \n\t\xa0\0é", max_size=60), st.integers(1, 8), st.integers(1, 20))
def test_counts_match_a_plain_count_however_the_text_arrives(both_forms, monkeypatch, text, order, chunk):
    lines = [[*line.split(), None] for line in text.split("\n") if line.split()]
    if not lines:
        with pytest.raises(AmbleError, match="no words"):
            TextModel.train(text)
        return
    monkeypatch.setattr(tokens, "CHUNK", chunk)
    for source in (text, io.StringIO(text), text.split("\n")):
        assert TextModel.train(source, order, "line").chain.counts == amble.fit(lines, order).counts
    assert "".join(sentences(text)).replace(" ", "") == re.sub(r"\s", "", text)  # nothing is dropped


def test_a_word_that_looks_like_a_marker_is_a_word():
    text = "a ___END__ b ___BEGIN__ None c"
    assert TextModel.train(text).generate(original=False) == [text]


def test_the_chain_is_an_ordinary_chain():
    model = TextModel.train(PETS, order=1)
    assert isinstance(model.chain, Chain) and model.chain.absorption_time(exact=True)["The"] == 4
    assert model.predict("The dog sat") == Discrete.uniform(["down.", "up."])
    assert model.predict("up.") == Discrete.certain(None)


def test_adding_to_a_loaded_model_equals_training_on_both(tmp_path):
    amble.save(TextModel.train(PETS), tmp_path / "pets")
    model, more = amble.load(tmp_path / "pets"), "A dog sat down again."
    model.add(more)
    whole = TextModel.train(f"{PETS} {more}")
    assert model.chain.counts == whole.chain.counts
    assert set(model.generate(50, 1, max_overlap_ratio=1)) == {
        "The dog sat down.",
        "A dog sat up.",
        "The dog sat down again.",
        "A dog sat down.",
        "The cat sat down.",
    } - {"The cat sat down.", "The dog sat down.", "A dog sat down."}


def test_models_combine_with_weights():
    first, second = TextModel.train("a b.", 1), TextModel.train("a c.", 1)
    assert TextModel.combine([first, second], [1.5, 1]).predict("a") == Discrete({"b.": 3, "c.": 2})
    assert (first + second).predict("a") == Discrete.uniform(["b.", "c."])
    with pytest.raises(AmbleError, match="one order"):
        first + TextModel.train("a b.", 2)


@given(st.lists(st.lists(st.sampled_from("abcd"), min_size=1, max_size=5), min_size=2, max_size=6), st.integers(1, 3))
def test_perplexity_matches_plain_witten_bell(lines, order):
    def steps(some):
        padded = [["^"] * order + line + ["$"] for line in some]
        return [(tuple(line[i - order : i]), line[i]) for line in padded for i in range(order, len(line))]

    known, new = steps(lines[1:]), [*lines[0], "unseen"]

    def chance(history, word):
        lower = chance(history[1:], word) if history else 1 / (len({x for _, x in known}) + 1)
        seen = Counter(x for before, x in known if before[order - len(history) :] == history)
        return (seen[word] + len(seen) * lower) / (seen.total() + len(seen)) if seen else lower

    expected = math.exp(-sum(math.log(chance(*step)) for step in steps([new])) / (len(new) + 1))
    model = TextModel.train(map(" ".join, lines[1:]), order, "line")
    assert model.perplexity(" ".join(new)) == pytest.approx(expected)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("with_source", [False, True])
def test_markovify_models_open(write, compiled, with_source):
    parsed, rows = [["The", "cat", "sat."], ["The", "dog", "sat."], ["The", "cat", "ran."]], {}
    for words in parsed:
        padded = ["___BEGIN__", "___BEGIN__", *words, "___END__"]
        for *state, word in zip(padded, padded[1:], padded[2:]):
            rows.setdefault(tuple(state), Counter())[word] += 1
    if compiled:
        rows = {
            state: [list(row), [sum(list(row.values())[: i + 1]) for i in range(len(row))]]
            for state, row in rows.items()
        }
    saved = {
        "state_size": 2,
        "chain": json.dumps(list(rows.items())),
        "parsed_sentences": parsed if with_source else None,
    }
    model = amble.load(write(json.dumps(saved), "model.json"))
    assert model.chain.counts == TextModel.train(" ".join(map(" ".join, parsed))).chain.counts
    with pytest.raises(AmbleError, match="repeat its source" if with_source else "without its source"):
        model.generate()
