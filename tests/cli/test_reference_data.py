"""Real files through the command, against published or independently computed values."""

from fractions import Fraction

import pytest
from pytest import approx

import amble

JSON = ("--format", "json")
SHOP = ("--id", "customer_no", "--time", "timestamp", "--state", "location", "--censored")


@pytest.fixture(autouse=True)
def among_the_files(reference, monkeypatch):
    monkeypatch.chdir(reference)


def test_textbook_matrices(run):
    assert run("analyze", "weather.tsv", "--exact", *JSON)["stationary"] == {"S": "13/47", "C": "18/47", "R": "16/47"}
    assert run("probability", "weather.tsv", *"CSRCR", "--start", "S=.4,C=.3,R=.3", *JSON)["probability"] == 0.00144
    assert run("analyze", "land_of_oz.csv", "--exact", *JSON)["stationary"] == {"R": "2/5", "N": "1/5", "S": "2/5"}
    drunkard = run("analyze", "drunkard.csv", "--exact", *JSON)
    assert [drunkard["absorption_time"][corner] for corner in "123"] == ["3", "4", "3"]
    assert [drunkard["absorption"][corner]["0"] for corner in "123"] == ["3/4", "1/2", "1/4"]


def test_chutes_and_ladders(run, write):
    rules = write(
        "import csv\nfrom amble import Discrete, Markov\n"
        "jumps = {int(row['from']): int(row['to']) for row in csv.DictReader(open('chutes_board.csv'))}\n"
        "turn = lambda at: Discrete.uniform(at if to > 100 else jumps.get(to, to) for to in range(at + 1, at + 7))\n"
        "game = Markov(Discrete.certain(0), turn)\n",
        "rules.py",
    )
    assert Fraction(run("analyze", f"{rules}:game", "--exact", *JSON)["absorption_time"]["0"]) == Fraction(
        225837582538403273407117496273279920181931269186581786048583,
        5757472998140039232950575874628786131130999406013041613400,
    )


def test_alofi(run):
    answer = run("analyze", "alofi_rain.csv", *JSON)
    assert [list(row.values()) for row in answer["counts"].values()] == [[362, 126, 60], [136, 90, 68], [50, 79, 124]]
    assert answer["stationary"] == approx({"0": 0.5008871, "1-5": 0.2693656, "6+": 0.2297473}, abs=5e-8)
    assert "0.500887" in run("analyze", "alofi_rain.csv")
    checked = run("check", "alofi_rain.csv", *JSON)
    [test] = [test for test in checked["tests"] if test["test"] == "order 1 against 2"]
    assert (test["statistic"], test["df"], test["p_value"]) == approx((26.09575, 12, 0.01040395), rel=1e-6)
    assert checked["transitions"][0]["standard_error"] == approx(0.0202274, abs=5e-8)


def test_ten_million_simulated_steps_fit_the_same_chain(run, tmp_path):
    run("fit", "alofi_rain.csv", "-o", tmp_path / "rain.amble")
    chain = amble.load(tmp_path / "rain.amble")
    steps = chain.simulate(10_000_000, rng=1)
    assert amble.stats.fit_test(steps, chain).p_value > 0.001
    for each in amble.stats.transitions(amble.fit(steps)):
        assert abs(each.probability - chain.transition(each.source).probability(each.target)) < 4 * each.standard_error


def test_dna_and_a_panel(run):
    assert run("predict", "preproglucacon.txt", "C", "--exact", *JSON)["G"] == "6/263"
    counts = run("analyze", "holson.csv", *JSON)["counts"]
    assert [list(row.values()) for row in counts.values()] == [[6562, 379, 9], [289, 1020, 219], [6, 174, 1342]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (("jlt_1997.csv", "--start", "BBB"), 0.0447458847),
        (("jlt_1997.csv", "--start", "CCC"), 0.6248725737),
        (("ratings_percent.csv", "--start", "CCC/C"), 0.4978347991),
        (("ratings_percent.csv", "--start", "CCC/C", "--without", "NR"), 0.6819057639),
    ],
)
def test_default_within_five_years(run, arguments, expected):
    assert run("forecast", *arguments, "--steps", 5, *JSON)[5]["probabilities"]["D"] == approx(expected, abs=1e-10)


def test_a_log_with_day_first_dates(run):
    columns = "--id", "CustomerId", "--time", "Date", "--state", "Rating"
    assert run("analyze", "rating_data_raw.csv", *columns, "--censored", *JSON)["counts"]["BBB+"]["BB+"] == 115
    assert "1,829 paths, 2,171 transitions" in run.notes


def test_the_supermarket(run):
    monday = run("analyze", "supermarket_monday.csv", *SHOP, *JSON)
    assert "1,447 paths, 3,437 transitions" in run.notes
    assert (monday["counts"]["dairy"]["checkout"], sum(monday["counts"]["dairy"].values())) == (310, 891)
    assert monday["absorption_time"]["dairy"] == approx(2.5346519273, abs=1e-10)
    run("analyze", "supermarket_*day.csv", *SHOP, "--separate-files")
    assert "7,445 paths, 17,432 transitions" in run.notes
    matrix = run("analyze", "supermarket_transition_matrix.csv", *JSON)
    assert (len(matrix["states"]), matrix["absorption_time"]["entrance"]) == (6, approx(7.2439220954, abs=1e-10))


def test_attribution(run):
    answer = run("attribute", "three_paths.csv", "--exact", *JSON)
    assert answer["conversion_probability"] == "1/3"
    effects = {row["channel"]: (row["removal_effect"], row["credit"]) for row in answer["channels"]}
    assert effects == {"C1": ("1/2", "1/5"), "C2": ("1", "2/5"), "C3": ("1", "2/5")}


def test_a_cohort_model(run):
    asked = "forecast", "sicksicker_soc.csv", "--rewards", "sicksicker_rewards.csv", "--start", "H", "--steps", 75
    asked += "--discount-factor", "1/1.03", *JSON
    assert run(*asked)["cost_soc"] == approx(153_541.41, abs=0.005)
    assert run(*asked, "--time-weights", "1/3,2/3,4/3,...,1/3")["cost_soc"] == approx(151_580, abs=0.5)
