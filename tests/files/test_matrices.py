"""Matrices and edge lists, as people save them."""

import gzip
from fractions import Fraction

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amble import AmbleError, Chain, read_chain
from amble.files.tables.numbers import parse, parse_plain

ROWS = {
    "sun": {"sun": 0.5, "fog": 0.25, "rain": 0.25},
    "fog": {"sun": 0.2, "rain": 0.8},
    "rain": {"fog": 0.4, "rain": 0.6},
}
RIGHT = Chain.from_matrix(ROWS)
CLEAN = "from,sun,fog,rain\nsun,0.5,0.25,0.25\nfog,0.2,0,0.8\nrain,0,0.4,0.6\n"
EDGES = "from,to,count\nsun,sun,2\nsun,fog,1\nsun,rain,1\nfog,sun,1\nfog,rain,4\nrain,fog,2\nrain,rain,3\n"
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": 'from,sun,fog,rain\nsun,"0,5","0,25","0,25"\nfog,"0,2",0,"0,8"\nrain,0,"0,4","0,6"\n',
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "padded": CLEAN.replace(",", " , "),
    "title and notes": "Weather, by day\n\n" + CLEAN + "\nSource: made up for this test\n",
    "empty rows and columns": ",,,,\n," + CLEAN.replace("\n", ",\n,,,,,\n,"),
    "empty corner": CLEAN.removeprefix("from"),
    "no corner": CLEAN.removeprefix("from,"),
    "header in capitals": CLEAN.replace("from,sun,fog,rain", "FROM,SUN,FOG,RAIN"),
    "blank for zero": CLEAN.replace(",0,", ",,"),
    "shuffled": ",rain,sun,fog\nfog,0.8,0.2,0\nsun,0.25,0.5,0.25\nrain,0.6,0,0.4\n",
    "fractions": ",sun,fog,rain\nsun,1/2,1/4,1/4\nfog,1/5,0,4/5\nrain,0,2/5,3/5\n",
    "percents": ",sun,fog,rain\nsun,50,25,25\nfog,20,0,80\nrain,0,40,60\n",
    "percent signs": ",sun,fog,rain\nsun,50%,25%,25%\nfog,20%,-,80%\nrain,-,40 %,60%\n",
    "counts with totals": ",sun,fog,rain,Total\nsun,2,1,1,4\nfog,1,0,4,5\nrain,0,2,3,5\nTotal,3,3,8,14\n",
    "thousands": ',sun,fog,rain\nsun,"2,000","1,000","1,000"\nfog,1,0,4\nrain,0,2,3\n',
    "only a header": "sun,fog,rain\n0.5,0.25,0.25\n0.2,0,0.8\n0,0.4,0.6\n",
    "only row labels": CLEAN.split("\n", 1)[1],
    "markdown": "| " + CLEAN.replace(",", " | ").replace("\n", " |\n| ").replace("\n", "\n|---|---|---|---|\n", 1)[:-2],
    "edges": EDGES,
    "edges without a header": EDGES.split("\n", 1)[1],
    "edges in other columns": "Weight;Target;Source\n"
    + "\n".join(";".join(line.split(",")[::-1]) for line in EDGES.split()[1:]),
    "edges with padded labels": EDGES.replace("sun,fog", "sun ,fog ").replace("rain,rain", "rain ,rain"),
    "one row for each move": "from,to\n" + "".join(f"{line[:-2]}\n" * int(line[-1]) for line in EDGES.split()[1:]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_gives_the_same_chain(write, way):
    assert read_chain(write(SAVED[way])) == RIGHT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    assert read_chain(write(CLEAN.replace("sun", "été"), encoding=encoding)).states == ("été", "fog", "rain")


def test_other_formats(tmp_path, write):
    (tmp_path / "m.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    frame, book = pd.read_csv(write(CLEAN), index_col=0), openpyxl.Workbook()
    for row in (["A title"], [], [None, *frame.columns], *([name, *cells] for name, cells in frame.iterrows())):
        book.active.append(row)
    book.save(tmp_path / "m.xlsx")
    frame.to_parquet(tmp_path / "m.parquet")
    pd.read_csv(write(EDGES)).to_json(tmp_path / "m.jsonl", orient="records", lines=True)
    spaced, edges = write(CLEAN.replace(",", "   "), "m.txt"), pl.read_csv(write(EDGES))
    for source in (*tmp_path.glob("m.*"), spaced, frame, frame[["rain", "sun", "fog"]], edges, edges.to_arrow()):
        assert read_chain(source) == RIGHT, source


def test_without_labels_the_states_are_numbered(write):
    chain = read_chain(write("0.5 0.5\n0.25 0.75\n", "m.txt"))
    assert chain.stationary(exact=True) == {"0": Fraction(1, 3), "1": Fraction(2, 3)}


def test_labels_stay_text(write):
    chain = read_chain(write("from,01,1-5,NA,e\u0301\n01,0,1,0,0\n1-5,0,0,1,0\nNA,0,0,0,1\n é ,1,0,0,0\n"))
    assert chain.states == ("01", "1-5", "NA", "é")


def test_a_column_without_a_row_is_a_dead_end(write, capsys):
    assert not read_chain(write(",a,b\na,0.5,0.5\n")).transition("b")
    assert "paths end at 'b'" in capsys.readouterr().err


def test_rounded_rows_are_rescaled_and_reported(write, capsys):
    chain = read_chain(write(",a,b,c\na,0.33,0.33,0.33\nb,0,0,1\nc,1,0,0\n"))
    assert chain.transition("a").probability("b") == Fraction(1, 3)
    assert (
        "as a matrix" in (note := capsys.readouterr().err)
        and "rescaled 1 rounded row" in note
        and note.count("\n") == 1
    )


def test_counts_are_kept(write):
    assert read_chain(write(EDGES)).counts["fog"]["rain"] == 4 and read_chain(write(CLEAN)).counts is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0.500,0.490\nb,0.5,0.5\n", r"row of 'a' sums to 0\.99, not 1"),
        (",a,b\na,0.5,0.4\nb,0.5,0.5\n", r"row of 'a' sums to 0\.9,"),
        (",a,b\na,0.9,0.5\nb,0.1,0.5\n", "looks transposed"),
        (",a,b\na,1.5,-0.5\nb,0.5,0.5\n", "from 'a' to 'b'.*negative"),
        (",a,b\na,0.5,O.5\nb,0.5,0.5\n", "from 'a' to 'b'.*not a number"),
        (",a,b\na,0.5,0.5\na,0.5,0.5\nb,1,0\n", "more than one row for 'a'"),
        (",a,b\nx,0.5,0.5\ny,0.5,0.5\n", "share no label"),
        (";a;b\na;1.000;2.000\nb;3;4\n", "decimal="),
        ("from,to,count\na,b,1\na,c,2\nb,a,-2\n", "from 'b' to 'a': '-2' is negative"),
        ("from,to,count\na,b,1\nb,,2\n", "line 3 lacks a state"),
        ("from,to,count\nSun,sun,1\nsun,Sun,2\n", "differ only in case"),
        ("day,state\n1,a\n2,b\n3,a\n", "holds observations"),
        ("\n\n", "is empty"),
    ],
)
def test_the_cause_is_named(write, text, message):
    with pytest.raises(AmbleError, match=message):
        read_chain(write(text))


@given(st.lists(st.from_regex(r"[ +-]?[0-9]{0,17}\.?[0-9]{0,20}([eE][+-]?[0-9]{1,3})?", fullmatch=True), max_size=2))
def test_plain_numbers_are_read_as_any_other(cells):
    if (values := parse_plain(cells, None, ",")) is not None:
        assert values.tolist() == [parse(cell, "point").value for cell in cells]


def test_only_plain_numbers_take_the_short_cut():
    assert parse_plain(["0.25", "1e-3", "7"], None, ",").tolist() == [0.25, 0.001, 7]
    for cell in ("nan", "inf", "1_0", "-1", "1 000", "1/2", "5%", "", str(2**53 + 1)):
        assert parse_plain(["1", cell], None, ",") is None
    assert parse_plain(["1.250"], None, ";") is None
