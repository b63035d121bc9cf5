import csv
import io
import os
import subprocess
import sys

import pytest

import amble

JSON = ("--format", "json")
RULES = """
from amble import Discrete, Markov
print("loading")
gambler = Markov(Discrete.certain(2), lambda n: Discrete.empty() if n in (0, 4) else Discrete.uniform([n - 1, n + 1]))
walk = Markov(Discrete.certain(0), lambda n: Discrete.uniform([n - 1, n + 1]))
broken = Markov(Discrete.certain(0), lambda n: Discrete.certain(1 // n))
"""


@pytest.fixture(autouse=True)
def files(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("from,sun,rain\nsun,0.8,0.2\nrain,0.4,0.6\n", "weather.csv")
    write("user,t,page,plan\n1,1,home,x\n1,2,cart,x\n1,3,buy,x\n2,1,home,y\n3,1,home,y\n3,2,cart,y\n", "visits.csv")
    write(RULES, "rules.py")
    write("The cat sat down. The dog sat up.", "pets.txt")


def test_the_demo(run):
    assert "The exact chance is" in run("demo")


def test_analyze_as_json(run):
    answer = run("analyze", "weather.csv", "--exact", *JSON)
    assert answer["states"] == ["sun", "rain"] and answer["transitions"]["rain"] == {"sun": "2/5", "rain": "3/5"}
    assert answer["stationary"] == {"sun": "2/3", "rain": "1/3"} and answer["irreducible"] is True
    assert answer["initial"] is answer["absorption"] is answer["absorption_time"] is None
    assert answer["classes"] == [{"states": ["sun", "rain"], "recurrent": True, "period": 1}]


def test_infinity_is_spelled(run, write):
    write("from,to\na,b\na,end\nb,c\nc,b\n", "edges.csv")
    assert run("analyze", "edges.csv", *JSON)["absorption_time"]["a"] == "inf"


def test_a_large_chain_is_summarised(run, write):
    write("from,to\n" + "".join(f"s{i},s{(i * k + 1) % 3000}\n" for i in range(3000) for k in (1, 7)), "large.csv")
    assert len((report := run("analyze", "large.csv")).splitlines()) < 80 and "of 3,000" in report


def test_fit_asks_about_early_stops_in_the_commands_own_terms(run):
    assert "--end exit" in (message := run("fit", "visits.csv", "-o", "m.amble", status=2)) and "--censored" in message
    run("fit", "visits.csv", "-o", "m.amble", "--end", "exit")
    assert run("analyze", "m.amble", "--exact", *JSON)["absorption"]["home"] == {"buy": "1/3", "exit": "2/3"}
    assert run("predict", "m.amble", "home", "--exact", *JSON) == {"cart": "2/3", "exit": "1/3"}
    assert run("probability", "m.amble", "home", "cart", "buy", "--exact", *JSON)["probability"] == "1/3"
    assert run("attribute", "m.amble", "--target", "buy", *JSON)["channels"][0]["credit"] == 0.5


def test_saved_counts_add_up(run):
    run("fit", "visits.csv", "-o", "a.amble", "--censored", "--order", 2)
    run("fit", "a.amble", "a.amble", "-o", "b.amble", "--censored")
    assert amble.load("b.amble").counts["home", "cart"] == {"buy": 2}
    assert run("predict", "b.amble", "home", "cart", *JSON) == {"buy": 1}


def test_simulate_gives_the_same_paths_in_each_format(run, write):
    asked = "simulate", "weather.csv", "--start", "sun", "-n", 30, "--paths", 3, "--seed", 1
    paths = run(*asked, *JSON)
    assert paths == amble.read_chain("weather.csv").simulate(30, 3, 1, start="sun")
    assert paths == [line.split() for line in run(*asked).splitlines()]
    assert paths == amble.read_paths(write(run(*asked, "--format", "csv")))
    assert {path[-1] for path in run(*asked, "--ending-at", "rain", *JSON)} == {"rain"}


def test_rules(run):
    assert run("analyze", "rules.py:gambler", *JSON)["absorption_time"]["2"] == 4
    assert {path[-1] for path in run("simulate", "rules.py:gambler", "--paths", 20, "--seed", 1, *JSON)} == {0, 4}
    assert len(run("simulate", "rules.py:walk", *JSON)[0]) == 21
    assert run("forecast", "rules.py:walk", "-n", 2, "--last", *JSON)[0]["probabilities"]["0"] == 0.5
    assert run("probability", "rules.py:walk", 0, 1, 0, *JSON)["probability"] == 0.25
    assert run("predict", "rules.py:walk", 7, *JSON) == {"6": 0.5, "8": 0.5}


def test_negative_states_are_no_options(run):
    assert run("probability", "rules.py:walk", 0, -1, -2, *JSON)["probability"] == 0.25


def test_forecast_from_every_start_and_with_rewards(run, write):
    assert run("forecast", "weather.csv", "-n", 1, *JSON)["rain"][1]["probabilities"] == {"sun": 0.4, "rain": 0.6}
    write("state;sales\nsun;10\nrain;(2,5)\n", "sales.csv")
    write("from,to,cost\nsun,rain,5\n", "moves.csv")
    asked = "forecast", "weather.csv", "--start", "sun", "--exact", *JSON
    assert run(*asked, "-n", 1, "--rewards", "sales.csv") == {"sales": "35/2"}
    assert run(*asked, "-n", 1, "--rewards", "moves.csv") == {"cost": "1"}
    assert run(*asked, "--rewards", "sales.csv") == {"sales": "inf"}


def test_check(run, write):
    steps = amble.read_chain("weather.csv").simulate(50, 40, 1, start="sun").to_pandas()
    write(steps.assign(half=steps.path % 2).to_csv(index=False), "steps.csv")
    asked = "--by", "half", "--periods", 2, "--against", "weather.csv", "--bootstrap", 50, "--seed", 1
    answer = run("check", "steps.csv", *asked, *JSON)
    assert [test["p_value"] > 0.01 for test in answer["tests"]] == [False, True, True, True, True]
    assert min(answer["orders"], key=lambda score: score["bic"])["order"] == 1
    assert answer["bootstrap"][1]["low"] < 2 / 3 < answer["bootstrap"][1]["high"]


def test_export(run, write):
    assert amble.read_chain(write(run("export", "weather.csv"))) == amble.read_chain("weather.csv")
    for name, opening in (("a.dot", b"digraph"), ("a.mmd", b"flowchart"), ("a.svg", b"<?xml"), ("a.png", b"\x89PNG")):
        run("export", "weather.csv", "-o", name)
        with open(name, "rb") as stream:
            assert stream.read().startswith(opening)


def test_text(run, write, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("A bird sat still."))
    run("text", "train", "pets.txt", "-o", "pets.amble", "--order", 1)
    assert run("text", "generate", "pets.amble", "--end", "up.", "--seed", 1) == "The cat sat up.\n"
    run("text", "train", "pets.amble", "-", "-o", "more.amble")
    run("text", "combine", "pets.amble", "more.amble", "-o", "both.amble", "--weight", 2, "--weight", 1)
    assert run("predict", "both.amble", "sat", "--exact", *JSON) == {"down.": "3/7", "up.": "3/7", "still.": "1/7"}
    assert (
        run("text", "generate", "pets.txt", "-n", 2, "--no-original", "--contains", "dog", *JSON)
        == ["The dog sat up."] * 2
    )
    known, new = run("text", "perplexity", "pets.amble", "pets.txt", write("Fish swim.", "new.txt"), *JSON)
    assert 1 < known["perplexity"] < new["perplexity"] < 1000


@pytest.mark.parametrize("command", ["analyze", "forecast", "check", "simulate", "export"])
def test_labels_stay_text_in_terminals_and_spreadsheets(run, write, command):
    write("state\n" + "=1+1\n\x1b[31mred\n[bold]x\n" * 3, "odd.csv")
    cells = [cell for row in csv.reader(io.StringIO(run(command, "odd.csv", "--format", "csv"))) for cell in row]
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)
    if command != "export":
        assert "\x1b" not in (table := run(command, "odd.csv")) and "[bold]x" in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze nothing.csv", "nothing.csv: No such file"),
        ("analyze .", "Is a directory"),
        ("analyze rules.py:gamble", "'gambler', 'walk'"),
        ("analyze rules.py:walk --max-states 50", "raise --max-states"),
        ("analyze rules.py:broken", "rules.py, line 6: ZeroDivisionError"),
        ("analyze weather.csv --order 2", "applies to observations"),
        ("simulate weather.csv", "--start"),
        ("probability rules.py:walk 0 --exat", "No such option: --exat"),
        ("predict weather.csv snu", "Did you mean 'sun'"),
        ("fit visits.csv --censored -o visits.csv", "would be lost"),
        ("fit weather.csv -o nowhere/m.amble", "nowhere/m.amble: No such file"),
        ("check weather.csv", "need counts"),
        ("text generate pets.txt", "--no-original"),
        ("text generate pets.txt --temperature 0", "above 0"),
    ],
)
def test_a_mistake_is_one_message(run, arguments, message):
    last = run(*arguments.split(), status=2).splitlines()[-1]
    assert last.startswith("Error: ") and message in last


def test_a_small_job_is_the_same_in_any_process_and_never_loads_the_compiler():
    code = (
        "import atexit, sys; from amble.cli import main; atexit.register(lambda: print('numba' in sys.modules)); main()"
    )
    for arguments in (["analyze"], ["simulate", "--seed", "1", "--paths", "20"]):
        command = [sys.executable, "-c", code, *arguments, "visits.csv", "--end", "exit"]
        outputs = {
            subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}, text=True) for seed in "12"
        }
        assert len(outputs) == 1 and outputs.pop().endswith("False\n")
