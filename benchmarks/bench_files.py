"""Fitting an event log, and starting up. The bytecode of both sides is compiled beforehand."""

import compileall
import os
import statistics
import sys
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from harness import COMMAND, race, report, run_process, seconds, wanted
from synthetic import write_log

import amble

SMALL_WORK = """
import sys, amble
d6 = amble.Discrete.uniform(range(1, 7))
assert (d6 + d6).mean() == 7 and d6.sum_of(4, highest=3).mode() == 13 and "numpy" not in sys.modules
"""


def by_pandas(path):
    log = pd.read_csv(path, parse_dates=["time"]).sort_values(["user", "time"], kind="stable")
    log["next"] = log.groupby("user")["page"].shift(-1)
    return log.groupby(["page", "next"]).size()


def same_counts(ours, theirs):
    return ours.counts.total == theirs.sum() and all(ours.counts[a][b] == n for (a, b), n in theirs.items())


def by_command(path):
    run_process([COMMAND, "fit", path, "-o", path.with_suffix(".amble")])
    return amble.load(path.with_suffix(".amble"))


def start_up(work, ours, peer, **options):
    if wanted(work):
        commands = [sys.executable, "-c", f"import {peer}"], ours
        runs = [[run_process(command, **options)[0] for command in commands] for _ in range(15)]
        theirs, ours = map(statistics.median, zip(*runs))
        report(work, f"`import {peer}`", seconds(theirs), seconds(ours), theirs / ours, 1)


with TemporaryDirectory() as scratch:
    for package in ("amble", "icepool", "quantecon"):
        compileall.compile_dir(Path(find_spec(package).origin).parent, quiet=2)
    start_up("Start-up: exact work on a small `Discrete`", [sys.executable, "-c", SMALL_WORK], "icepool")
    (matrix := Path(scratch, "weather.csv")).write_text("from,sun,rain\nsun,0.8,0.2\nrain,0.4,0.6\n")
    write_log(small := Path(scratch, "small.csv"), 2000)
    uncached = os.environ | {"NUMBA_CACHE_DIR": str(Path(scratch, "no-kernels"))}
    for kind, file in (("matrix", matrix), ("log", small)):
        start_up(
            f"Start-up: `amble analyze`, small {kind}, first run", [COMMAND, "analyze", file], "quantecon", env=uncached
        )
    if wanted("Fit a 10M-row CSV log"):
        write_log(log := Path(scratch, "log.csv"), 10_000_000)
        peers = {"pandas": lambda: by_pandas(log)}
        race("Fit a 10M-row CSV log", 4, lambda: amble.fit(amble.read_paths(log, quiet=True)), peers, same_counts)
        race("Fit a 10M-row CSV log, whole command", 4, lambda: by_command(log), peers, same_counts)
