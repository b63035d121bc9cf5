"""`rules.py:name`: a process from the user's own Python file, which is run to get it."""

import os
import re
import runpy
import sys
import traceback
from typing import Any

from amble.base.display import show
from amble.base.errors import AmbleError, listing
from amble.markov.process import Markov

_loaded: set[str] = set()


def is_rule(source: str) -> bool:
    return bool(re.fullmatch(r".+\.py(:\w*)?", source, re.DOTALL))


def load_rule(source: str) -> Markov[Any]:
    path, name = (source, "") if source.endswith(".py") else source.rsplit(":", 1)
    os.stat(path)
    _loaded.add(path)
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    stdout, sys.stdout = sys.stdout, sys.stderr  # what the file prints is no part of the result
    try:
        names = runpy.run_path(path, run_name="amble_rules")
    finally:
        sys.stdout = stdout
    processes = {key: value for key, value in names.items() if isinstance(value, Markov)}
    if not name and len(processes) == 1:
        [name] = processes
    if name not in processes:
        problem = (
            f"{show(name)} in {path} is not a Markov or a Chain" if name in names else f"Name a process as {path}:name"
        )
        raise AmbleError(f"{problem}. The processes in it: {listing(processes)}.")
    return processes[name]


def blame(error: BaseException) -> str | None:
    """The line of a rules file that an error came from, if it did."""
    if isinstance(error, SyntaxError) and error.filename in _loaded:
        return f"{error.filename}, line {error.lineno}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in _loaded]
    return f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else None
