PYTHON ?= python3
# The peers' newest releases need Python 3.12 or newer.
BENCH_PYTHON ?= $(PYTHON)
BIN := .venv/bin

.PHONY: demo test lint bench wheel-check clean

demo: .venv/.core
	$(BIN)/amble demo

test: lint
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv-bench/.peers
	.venv-bench/bin/python benchmarks/run.py $(ONLY)

wheel-check: .venv/.dev
	$(BIN)/python tests/check_install.py $(PYTHONS)

clean:
	rm -rf .venv .venv-bench build dist

.venv/.core: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.core
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.venv-bench/.peers: pyproject.toml benchmarks/requirements.txt
	$(BENCH_PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip install --quiet --requirement benchmarks/requirements.txt --editable .
	touch $@
