import csv

import networkx
import pytest
from examples_of_chains import random_weights, weather
from hypothesis import assume, given
from hypothesis import strategies as st
from oracles import weight_matrices
from pygraphviz import AGraph

import amble
from amble import AmbleError, Chain

LABELS = ["=1+1", "+cmd", "-x", "@SUM(A1)", "'=a", "-1", "01", "NA", 'say "hi"', "a,b;c", "猫", "Total", "AA", "Aa"]
LABELS += ["from", "a > b", "two\nlines", "# note", "0.5", "2024-01-01", "id"]


@pytest.mark.parametrize("form", ["matrix", "edges"])
@pytest.mark.parametrize("counts", [False, True])
@given(weights=weight_matrices(), labels=st.permutations(LABELS))
def test_an_export_reads_back_unchanged(tmp_path, form, counts, weights, labels):
    assume(any(map(any, weights)))
    chain, path = Chain.from_counts(weights, labels[: len(weights)]), tmp_path / "chain.csv"
    amble.export(chain, path, form, counts=counts)
    back = amble.read_chain(path, case="keep" if {"AA", "Aa"} <= set(chain.states) else None)
    assert back == chain and (not counts or back.counts == chain.counts)
    with open(path, encoding="utf-8", newline="") as stream:
        assert not [cell for row in csv.reader(stream) for cell in row if cell[0] in "=+-@" and cell != "-1"]


def test_a_label_that_would_not_read_back_is_refused(tmp_path):
    with pytest.raises(AmbleError, match="would not read back"):
        amble.export(Chain.from_counts([[1]], [" padded"]), tmp_path / "chain.csv")


def test_labels_stay_text_in_dot_and_mermaid(tmp_path):
    labels = ['a"] x [label="', "b\\", "<b>&lt;", "end", "c --> d"]
    chain = amble.fit([labels])
    amble.export(chain, tmp_path / "chain.dot")
    graph = AGraph(tmp_path / "chain.dot")
    assert (len(graph.nodes()), len(graph.edges())) == (5, 4)
    amble.export(chain, tmp_path / "chain.mmd")
    mermaid = (tmp_path / "chain.mmd").read_text()
    assert (
        mermaid.count("-->") == 4
        and "<" not in mermaid
        and all(line.count('"') == 2 for line in mermaid.splitlines()[1:])
    )


def test_a_large_diagram_shows_its_heaviest_part_and_says_so(tmp_path):
    amble.export(Chain.from_counts(random_weights(500, 5)), tmp_path / "chain.dot")
    graph = AGraph(tmp_path / "chain.dot")
    assert len(graph.nodes()) == 20 and "20 of 500 states" in graph.graph_attr["label"]


def test_networkx_both_ways():
    assert Chain.from_networkx(weather().to_networkx(), initial=weather().initial) == weather()
    assert Chain.from_networkx(networkx.path_graph(3)).stationary() == {0: 0.25, 1: 0.5, 2: 0.25}
