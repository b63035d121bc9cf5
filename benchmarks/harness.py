"""Times amble beside a peer on the same work, and prints one row of the table."""

import gc
import gzip
import statistics
import subprocess
import sys
import time
from pathlib import Path

ROUNDS = 7
SECONDS_PER_SIDE = 4
COMMAND = Path(sys.executable).with_name("amble")
DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")


def dictionary_text():
    return gzip.decompress(DICTIONARY.read_bytes()).decode("cp1252", "replace")


def timed(calls):
    """Each call's median time over up to seven rounds, and its last result. The calls take turns, so that a
    machine whose speed drifts treats them alike. Two rounds warm up, and a slow call is its own warm-up."""
    times, results = {name: [] for name in calls}, {}
    for _ in range(ROUNDS + 2):
        for name, call in calls.items():
            if sum(times[name][:1]) < 3 * SECONDS_PER_SIDE and sum(times[name][1:]) < SECONDS_PER_SIDE:
                results[name] = None
                gc.collect()
                began = time.perf_counter()
                results[name] = call()
                times[name].append(time.perf_counter() - began)
    return {name: statistics.median(each[2:] or each[-1:]) for name, each in times.items()}, results


def seconds(value):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if value >= size:
            return f"{value / size:,.0f} {unit}" if value >= 100 * size else f"{value / size:.3g} {unit}"
    return f"{value * 1e9:.3g} ns"


def wanted(work):
    """Whether the command line, which may hold part of a row's name, selects this row."""
    return all(word.lower() in work.lower() for word in sys.argv[1:])


def report(work, peer, theirs, ours, ratio, target):
    goal = "" if target is None else f"{target:g}x" + ("" if ratio >= target else " (missed)")
    shown = f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.3g}"
    print(f"| {work} | {peer} | {theirs} | {ours} | {shown}x | {goal} |", flush=True)


def race(work, target, ours, peers, agree, per=1):
    """`peers` maps names to calls, of which the fastest counts. `agree(ours, theirs)` checks the answers."""
    if not wanted(work):
        return
    times, answers = timed({"amble": ours, **peers})
    peer = min(peers, key=times.get)
    assert agree(answers["amble"], answers[peer]), f"amble and {peer} disagree on {work}"
    report(work, peer, seconds(times[peer] / per), seconds(times["amble"] / per), times[peer] / times["amble"], target)


def skip(work, remedy):
    print(f"| {work} | not run: {remedy} | | | | |", flush=True)


def run_process(command, **options):
    """The seconds, the peak memory in MB and the output of a whole process."""
    # A child starts with its parent's peak, so a small process stands between.
    measure = (
        "import resource, subprocess, sys, time; began = time.perf_counter(); subprocess.check_call(sys.argv[1:]); "
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run(
        [sys.executable, "-c", measure, *map(str, command)], capture_output=True, text=True, **options
    )
    assert not done.returncode, done.stderr
    *output, figures = done.stdout.splitlines()
    elapsed, peak = figures.split()
    return float(elapsed), int(peak) * (1 if sys.platform == "darwin" else 1024) // 10**6, "\n".join(output)
