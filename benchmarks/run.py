"""Runs every benchmark, each file in a process of its own. Arguments select files: `run.py dice text`."""

import subprocess
import sys
from pathlib import Path

print("| Work | Fastest peer | Peer | amble | Ratio | Target |\n|---|---|--:|--:|--:|--:|", flush=True)
files = sorted(Path(__file__).parent.glob("bench_*.py"))
chosen = [file for file in files if not sys.argv[1:] or file.stem.removeprefix("bench_") in sys.argv[1:]]
sys.exit(max(subprocess.call([sys.executable, file]) for file in chosen))
