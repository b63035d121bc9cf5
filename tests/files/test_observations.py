"""Series, logs, panels and paths, as people save them."""

import gzip
import io
import random
from datetime import datetime, timedelta

import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import amble
from amble import AmbleError, read_paths
from amble.files.tables import events, formats

EVENTS = [
    ("u1", datetime(2024, 2, 13, 9, 5), "cart"),
    ("u2", datetime(2023, 12, 31, 23, 0), "home"),
    ("u1", datetime(2024, 1, 30, 14, 0), "home"),
    ("u2", datetime(2024, 4, 1, 1, 0), "help"),
    ("u1", datetime(2024, 2, 13, 13, 0), "buy"),
    ("u2", datetime(2024, 4, 1, 1, 0), "home"),
]
PATHS = [["home", "cart", "buy"], ["home", "help", "home"]]


def log(form="%Y-%m-%d %H:%M", header="user,time,page\n"):
    spell = form if callable(form) else lambda time: f'"{time:{form}}"' if "," in form else f"{time:{form}}"
    return header + "".join(f"{user},{spell(time)},{page}\n" for user, time, page in EVENTS)


@pytest.fixture(params=[10**9, 0], ids=["copied", "in place"])
def both_routes(request, monkeypatch):
    """DuckDB reads a large file where it lies, and a small one from a clean copy."""
    monkeypatch.setattr(formats, "_COPIED_BYTES", request.param)


SAVED = {
    "clean": log(),
    "semicolons": log().replace(",", ";"),
    "tabs, windows": "\ufeff" + log().replace(",", "\t").replace("\n", "\r\n"),
    "padded": log().replace(",", " , "),
    "quoted": '"' + log().replace(",", '","').replace("\n", '"\n"')[:-1],
    "title": log(header="Clicks\nExported: 2024-05-01\n\nUser ID,Time,Page\n"),
    "empty rows": log().replace("\n", "\n\n,,\n"),
    "joined files": log().replace("u2,2024", "user,time,page\nu2,2024"),
    "more columns": log().replace("\n", ",x\n"),
    "day first": log("%d/%m/%Y %H:%M"),
    "month first": log("%m/%d/%y %I:%M %p"),
    "month names": log("%b %d, %Y %H:%M"),
    "long dates": log("%A %d %B %Y at %H:%M:%S"),
    "dots": log("%d.%m.%Y %H:%M"),
    "zones": log(
        lambda time: f"{time + timedelta(hours=(shift := 9 * (time.hour == 9))):%Y-%m-%dT%H:%M:%S}+0{shift}:00"
    ),
    "unix": log(lambda time: int(time.timestamp())),
    "numbers": log(lambda time: (time - datetime(2024, 2, 4)) / timedelta(days=1)),
    "date and clock apart": log(lambda time: f"{time:%Y-%m-%d,%H:%M}", "user,date,time,page\n"),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_gives_the_same_paths(write, both_routes, way):
    assert read_paths(write(SAVED[way])) == PATHS


def test_other_formats(tmp_path, both_routes, monkeypatch):
    frame = pd.DataFrame(EVENTS, columns=["who", "at", "what"])
    frame.to_parquet(tmp_path / "log.parquet")
    frame.to_excel(tmp_path / "log.xlsx", index=False)
    frame.to_json(tmp_path / "log.jsonl", orient="records", lines=True, date_format="iso")
    frame.to_csv(tmp_path / "log.csv.gz")
    frame.to_csv(tmp_path / "log [1].txt", sep="\t", encoding="utf-16")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(frame.to_csv().encode()))))
    others = ["-", io.StringIO(frame.to_csv()), frame, pl.from_pandas(frame), pl.from_pandas(frame).to_arrow()]
    for source in (*tmp_path.iterdir(), *others):
        assert read_paths(source, id="WHO", time="at", state="what") == PATHS, source


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(0, 20), st.sampled_from(["a", "b", "NA", ""])), min_size=1, max_size=25
    )
)
def test_any_log_matches_a_plain_sort(write, monkeypatch, rows):
    monkeypatch.setattr(events, "_BATCH_ROWS", 4)
    rows, expected = [(9, 0, "a"), *rows], []
    for user in dict.fromkeys(user for user, _, _ in rows):
        before = None
        for _, time, state in sorted((row for row in rows if row[0] == user), key=lambda row: row[1]):
            if before is None or time - before > 5 or not state:
                expected.append([])
            expected[-1] += [state] * bool(state)
            before = time
    path = write("id,t,state\n" + "".join(f"{user},{time},{state}\n" for user, time, state in rows))
    assert read_paths(path, id="id", time="t", state="state", gap=5) == list(filter(None, expected))


def test_a_large_log_with_late_surprises(write):
    rng = random.Random(1)
    rows = [
        (f"u{rng.randrange(500)}", datetime(2024, 1, 1) + timedelta(minutes=i), rng.choice("abc"))
        for i in range(20_000)
    ]
    text = "user,time,page\n" + "".join(f"{user},{time:%d/%m/%Y %H:%M},{page}\n" for user, time, page in rows[::-1])
    by_user = {
        user: [page for who, _, page in rows if who == user] for user in dict.fromkeys(row[0] for row in rows[::-1])
    }
    assert read_paths(write(text)) == list(by_user.values())
    assert read_paths(write(text + 'new,02/01/2024,"a, b"\r\n\n'))[-1] == ["a, b"]
    with pytest.raises(AmbleError, match="line 20,002: 'soon' cannot be read as a time"):
        read_paths(write(text + "u1,soon,a\n"))
    with pytest.raises(AmbleError, match="line 20,002 has more cells"):
        read_paths(write(text + "u1,02/01/2024 10:00,a,b\n"))


def test_a_pause_starts_a_new_path(write, capsys):
    assert read_paths(write(log()), gap="4h") == [["home"], ["cart", "buy"], ["home"], ["help", "home"]]
    assert "4 paths, 2 transitions; began 2 new paths after a pause" in capsys.readouterr().err


def test_ids_join_across_files_unless_told(write, tmp_path, capsys):
    write("id,t,state\n1,1,a\n1,2,b\n", "day1.csv")
    write("State;ID;T\nc;1;3\n", "day2.csv")
    assert read_paths(tmp_path / "day*.csv") == [["a", "b", "c"]]
    assert "joined 1 id across files" in capsys.readouterr().err
    assert read_paths(tmp_path / "day*.csv", separate_files=True) == [["a", "b"], ["c"]]


def test_ambiguous_dates_ask_only_where_the_order_depends_on_them(write):
    assert read_paths(write("date,state\n01/03/2024,b\n01/02/2024,a\n")) == [["a", "b"]]
    path = write("date,state\n01/02/2024,a\n02/01/2024,b\n")
    with pytest.raises(AmbleError, match='dates="day-first" or dates="month-first"'):
        read_paths(path)
    assert read_paths(path, dates="day-first") == [["b", "a"]] != read_paths(path, dates="month-first")


def test_states_that_differ_in_case_ask(write):
    path = write("weather\nSunny\nsunny\nrain\n")
    with pytest.raises(AmbleError, match="differ only in case"):
        read_paths(path)
    assert read_paths(path, case="fold") == [["sunny", "sunny", "rain"]]
    assert read_paths(path, case="keep") == [["Sunny", "sunny", "rain"]]


@pytest.mark.parametrize(
    ("text", "name", "options", "expected"),
    [
        ("state\n01\n1-5\nNA\n01\n", "a.csv", {}, [["01", "1-5", "NA", "01"]]),
        ("state\na\nb\nNA\na\n", "a.csv", {"missing": "NA"}, [["a", "b"], ["a"]]),
        ("# Source: a diary\nstate\nsun\nｓｕｎ\n", "a.csv", {}, [["sun", "sun"]]),
        ("day,rain,Remarks\n1,a,\n2,b,wet\n", "a.csv", {}, [["a", "b"]]),
        ("a\nb\na\n", "a.txt", {}, [["a", "b", "a"]]),
        ("state\na\nb\n\na\n", "a.csv", {"blank_lines": "break"}, [["a", "b"], ["a"]]),
        ("day,rain\n10,b\n9,a\n11,\n12,c\n", "a.csv", {}, [["a", "b"], ["c"]]),
        ("a b c\n\nb a\n", "a.txt", {}, [["a", "b", "c"], ["b", "a"]]),
        ("a,b,c\nb,a\nc,c,a,b\n", "a.csv", {}, [["a", "b", "c"], ["b", "a"], ["c", "c", "a", "b"]]),
        (">one\nACG\nT\n>two\nGG\n", "a.fa", {}, [list("ACGT"), list("GG")]),
        ("AB\nBA\nA\n", "a.txt", {"layout": "letters"}, [list("ABBAA")]),
        ("id,w1,w2,w10\n1,a,b,b\n2,,a,c\n3,b,,a\n", "a.csv", {}, [["a", "b", "b"], ["a", "c"], ["b"], ["a"]]),
        ("name,2021,2020\nx,b,a\ny,a,a\nz,c,b\n", "a.csv", {}, [["a", "b"], ["a", "a"], ["b", "c"]]),
        ("a > b > c\nb\n", "a.txt", {}, [["a", "b", "c"], ["b"]]),
    ],
)
def test_layouts(write, text, name, options, expected):
    assert read_paths(write(text, name), **options) == expected


def test_paths_count_as_often_as_the_file_says(write):
    counts = amble.fit(read_paths(write("path,count\na > b,3\na>c,1\n"))).counts
    assert counts["a"] == {"b": 3, "c": 1}
    counts = amble.fit(read_paths(write("path;total_conversions;total_null\na > b;2;5\na;0;1\n"))).counts
    assert (counts["a"], counts["b"]) == ({"b": 7, "null": 1}, {"conversion": 2, "null": 5})


def test_frames_keep_their_numbers():
    frame = pd.DataFrame({"id": [1, 1, 1, 1], "t": [1, 2, 3, 4], "state": [10, 2, None, 10]})
    assert read_paths(frame) == [[10, 2], [10]]


def test_labels_and_names_stay_text_in_sql(write, both_routes):
    name = "x'); DROP TABLE events_1; --"
    assert read_paths(write(f'id,t,"{name}"\n1,1,"{name}"\n1,2,b\n', "it's.csv"), state=name) == [[name, "b"]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (log(), {"state": "pgae"}, "no column 'pgae'. Its columns are 'user'"),
        (log() + ",2024-01-01 00:00,home\n", {}, "line 8 has a state but no id"),
        (log() + "u1,,home\n", {}, "line 8 has a state but no time"),
        (log() + "u1,2024-02-30 10:00,home\n", {}, "line 8.*cannot be read as a time"),
        (log() + 'u1,"2024,home\n', {}, "line 8: its quotes"),
        (log(), {"gap": "soon"}, "like 90s"),
        (log(header="user,time,page\n")[:15], {}, "no states"),
        ("state\na\nb\n  \na\n", {}, "blank_lines="),
        ("day,rain\n#DIV/0!,a\n2,b\n3,a\n", {}, "line 2: '#DIV/0!'"),
        ("user,date\nu1,2024-01-01\nu1,2024-01-02\n", {}, "not clear"),
        (",a,b\na,0.5,0.5\nb,1,0\n", {}, "read_chain"),
    ],
)
def test_the_cause_is_named(write, text, options, message):
    with pytest.raises(AmbleError, match=message):
        read_paths(write(text), **options)
