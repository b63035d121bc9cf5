import runpy
import sys
from pathlib import Path

import pytest

EXPECTED = {
    "medical_test": ["after 1 positive: 2/13"],
    "gambler": [f"chance {18**5}/{18**5 + 19**5}", "8 9 10\n"],
    "weather": ["sun to rain: 3 of 9", "long run: 9/13"],
    "funnel": ["to buy: 1/4", "Without cart, 100%"],
    "credit_default": ["B: 17.32% default"],
    "chutes_and_ladders": ["39.225122 turns", "shortest takes 7"],
    "text_generator": ["\nA heron", "bridge", "at dusk.\n"],
    "step_size": ["look too small", "look too large", "draws. Converged.\nStep 200"],
}


@pytest.mark.parametrize("file", sorted(Path(__file__).parent.parent.glob("examples/*.py")), ids=lambda file: file.stem)
def test_example(file, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(file)])
    runpy.run_path(str(file), run_name="__main__")
    output = capsys.readouterr().out
    assert [part for part in EXPECTED[file.stem] if part not in output] == []
