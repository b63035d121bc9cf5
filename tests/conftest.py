import json
import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from amble.cli import main
from amble.kernels.compiler import Kernel

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def reference():
    """The folder of real data files, which belong to others and are not part of the project."""
    if not (folder := os.environ.get("AMBLE_REFERENCE_DATA")):
        pytest.skip("AMBLE_REFERENCE_DATA is not set")
    return Path(folder)


@pytest.fixture(params=["interpreted", "compiled"])
def both_forms(request, monkeypatch):
    """Runs a test once with every kernel as plain Python, and once compiled."""
    monkeypatch.setattr(Kernel, "sized", lambda kernel, work: getattr(kernel, request.param))


@pytest.fixture
def write(tmp_path):
    def write(text, name="data.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def run(capsys):
    """Runs the command in this process. Gives its output, as JSON if that was asked for, and keeps `run.notes`."""

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        output, run.notes = capsys.readouterr()
        assert stop.value.code == status, run.notes
        return json.loads(output) if "json" in arguments and not status else run.notes if status else output

    return run
