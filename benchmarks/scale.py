"""amble alone on large inputs, each job in a process of its own: `scale.py [part of a job's name]`."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import COMMAND, DICTIONARY, dictionary_text, run_process, seconds, skip, wanted
from synthetic import absorbing_at_zero, grid_weights, line_weights, random_matrix, write_log

from amble import Chain, Discrete, Markov

SHAPES = {
    "line": lambda: line_weights(10**6),
    "1000x1000 grid": lambda: grid_weights(1000),
    "random, 10 successors": lambda: random_matrix(10**6),
}
QUESTIONS = ("classes", "stationary", "absorption_time")


def ask(shape, question):
    weights = SHAPES[shape]()
    weights = absorbing_at_zero(weights) if question == "absorption_time" else weights
    began = time.perf_counter()
    getattr(Chain.from_counts(weights), question)()
    print(time.perf_counter() - began)


def row(work, elapsed, peak):
    print(f"| {work} | {seconds(elapsed)} | {peak:,} MB |", flush=True)


def exploring():
    def bet(chips):
        return Discrete.empty() if chips in (0, 300_000) else Discrete.uniform([chips - 1, chips + 1])

    began = time.perf_counter()
    states = Markov(Discrete.certain(1), bet).explore().states
    explored = time.perf_counter()
    for state in states:
        bet(state)
    ratio = (explored - began) / (time.perf_counter() - explored)
    print(
        f"| `explore`, 300,001 states: {ratio:.1f}x the rule's own time | {seconds(explored - began)} | |", flush=True
    )


def main(folder):
    print("| Work | Time | Peak memory |\n|---|--:|--:|", flush=True)
    if wanted("explore"):
        exploring()
    for shape in SHAPES:
        for question in QUESTIONS:
            if wanted(work := f"`{question}`, a million states: {shape}"):
                _, peak, elapsed = run_process([sys.executable, __file__, "--ask", shape, question])
                row(work, float(elapsed), peak)
    for millions in (10, 100):
        if wanted(work := f"`amble fit`, a log of {millions}M rows"):
            write_log(folder / "log.csv", millions * 10**6)
            row(work, *run_process([COMMAND, "fit", folder / "log.csv", "-o", folder / "model"])[:2])
    for copies in (1, 10):
        if not DICTIONARY.exists():
            skip("amble text train", "install Debian's dict-gcide")
        elif wanted(work := f"`amble text train`, {40 * copies} MB"):
            text = dictionary_text()
            with open(folder / "text.txt", "w", encoding="utf-8") as file:
                for copy in range(copies):  # each copy swaps two other letters, so that it brings new words
                    file.write(text.translate({ord("z"): 97 + copy, 97 + copy: ord("z")}))
            row(work, *run_process([COMMAND, "text", "train", folder / "text.txt", "-o", folder / "model"])[:2])


if sys.argv[1:2] == ["--ask"]:
    ask(*sys.argv[2:])
else:
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
