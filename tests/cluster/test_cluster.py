"""A real cluster of worker processes on loopback must give exactly the one-process model."""

import os
import random
from contextlib import suppress

import dask.dataframe
import distributed
import pandas as pd
import pytest

import amble
from amble import AmbleError, cluster


@pytest.fixture(scope="module")
def scheduler():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=True, **settings) as local:
        yield local.scheduler_address


@pytest.fixture
def log(tmp_path):
    """A synthetic log in four files, with tied times and missing states. Every path spans files."""
    rng = random.Random(1)
    rows = [
        (f"u{rng.randrange(40)}", f"{rng.randint(1, 28)}/{rng.randint(1, 12)}/2024", rng.choice([*"abcabc", None]))
        for _ in range(2000)
    ]
    rows[:500] = [(user, "1/2/2024" if i % 2 else "2/1/2024", page) for i, (user, _, page) in enumerate(rows[:500])]
    frame = pd.DataFrame(rows, columns=["user", "time", "page"])
    for part in range(4):
        frame[500 * part : 500 * part + 500].to_csv(tmp_path / f"part{part}.csv", index=False)
    return frame


@pytest.mark.parametrize("options", [(), ("--order", 2, "--gap", "10d"), ("--separate-files",)])
def test_the_command_gives_the_same_file(scheduler, log, run, tmp_path, options):
    run("fit", tmp_path / "part*.csv", "-o", tmp_path / "alone", *options)
    alone = run.notes.splitlines()[0]
    run("fit", tmp_path / "part*.csv", "-o", tmp_path / "spread", "--scheduler", scheduler, *options)
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()
    assert sorted(run.notes.splitlines()[0].rstrip(".").split("; ")) == sorted(alone.rstrip(".").split("; "))


def test_a_dask_frame(scheduler, log):
    log = log.assign(time=pd.to_datetime(log["time"], dayfirst=True), page=log["page"].map({"a": 1, "b": 2, "c": 10}))
    spread = cluster.fit(dask.dataframe.from_pandas(log, npartitions=5), 2, scheduler=scheduler, state="page")
    alone = amble.fit(amble.read_paths(log), 2)
    assert spread.states == alone.states and spread.counts == alone.counts


def test_other_layouts_and_text(scheduler, write, run, tmp_path):
    files = [write("a b c\nb a\n", "one.txt"), write("c c a\nd a b\n", "two.txt")]
    assert cluster.fit(files, scheduler=scheduler).counts == amble.fit(amble.read_paths(files)).counts
    run("text", "train", *files, "-o", tmp_path / "alone")
    run("text", "train", *files, "-o", tmp_path / "spread", "--scheduler", scheduler)
    assert (tmp_path / "spread").read_bytes() == (tmp_path / "alone").read_bytes()


def dying_once(marker):
    """Ends one worker's process when it is first asked to count, which loses its share of the shuffle."""

    class Plugin(distributed.WorkerPlugin):  # local, so that it travels to workers that cannot import this file
        def transition(self, key, start, finish, **_):
            if finish == "executing" and "count_rows" in str(key):
                with suppress(FileExistsError):
                    marker.touch(exist_ok=False)
                    os._exit(1)

    return Plugin()


def test_a_worker_lost_midway(scheduler, log, tmp_path):
    with distributed.Client(scheduler) as client:
        client.register_plugin(dying_once(tmp_path / "died"), name="die")
        spread = cluster.fit(tmp_path / "part*.csv")
        client.wait_for_workers(2)
        client.unregister_worker_plugin("die")
    assert (tmp_path / "died").exists() and spread.counts == amble.fit(amble.read_paths(tmp_path / "part*.csv")).counts


def test_faults_are_named_by_their_place(scheduler, log, write, tmp_path):
    write("user,time,page\nu1,1/1/2024,a\nu1,never,b\n", "part9.csv")
    with pytest.raises(AmbleError, match=r"part9\.csv, line 3: 'never'"):
        cluster.fit(tmp_path / "part*.csv", scheduler=scheduler)
    write("user,time,page\nnew,1/1/2024,A\n", "part9.csv")
    with pytest.raises(AmbleError, match="differ only in case"):
        cluster.fit(tmp_path / "part*.csv", scheduler=scheduler)
