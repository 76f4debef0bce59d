# Each target sets up .venv first. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: verify test lint benchmark

verify: .venv/installed
	$(BIN)/lemmacheck check properties
	@# The sample paper has one slip, so 1 is the right status.
	$(BIN)/lemmacheck scan examples/paper.tex; test $$? -eq 1

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/installed
	$(BIN)/pip install -q -e ".[benchmarks]"
	$(BIN)/python benchmarks/compare.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	$(BIN)/python -m compileall -q src generators
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	$(BIN)/python -m compileall -q src generators
	touch $@ .venv/installed
