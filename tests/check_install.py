"""Installs amble outside the checkout, from its wheel and from a git URL, and runs the main job from each.

Usage: check_install.py [PYTHON ...]. The git URL gives the last commit.
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent
COMPILED_JOB = """
import amble
chain = amble.load("days.amble")
share = amble.fit(chain.simulate(3_000_000, rng=1)).stationary()["sun"]
assert abs(share - chain.stationary()["sun"]) < 0.002 and "site-packages" in amble.__file__
"""


def run(*command, folder, status=0):
    done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stderr if status else done.stdout


def check(python, source, folder):
    tools = folder / "environment" / "bin"
    run(python, "-m", "venv", tools.parent, folder=folder)
    run(tools / "pip", "install", source, folder=folder)
    assert "The exact chance is 11/60" in run(tools / "amble", "demo", folder=folder)

    (folder / "days.csv").write_text("weather\nsun\nsun\nrain\nsun\n")
    run(tools / "amble", "fit", "days.csv", "-o", "days.amble", folder=folder)
    analyze = tools / "amble", "analyze", "days.amble"
    answers = json.loads(run(*analyze, "--exact", "--format", "json", folder=folder))
    assert answers["stationary"] == {"sun": "2/3", "rain": "1/3"}
    run(tools / "python", "-c", COMPILED_JOB, folder=folder)

    assert "pip install" in run(*analyze, "--html", "page.html", folder=folder, status=2)
    run(tools / "pip", "install", "amble[plot]", folder=folder)
    run(*analyze, "--html", "page.html", folder=folder)
    assert "<svg" in (folder / "page.html").read_text(encoding="utf-8")


def main(pythons):
    with TemporaryDirectory() as built:
        run(sys.executable, "-m", "build", "--outdir", built, ROOT, folder=built)
        [wheel] = Path(built).glob("*.whl")
        for python in pythons:
            for name, source in (("wheel", wheel.as_uri()), ("git URL", f"git+{ROOT.as_uri()}")):
                with TemporaryDirectory() as scratch:
                    check(python, source, Path(scratch))
                print(f"{python}, from the {name}: works", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [sys.executable])
