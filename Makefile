# Each target sets up .venv first. Only Python 3.11 or later and make are needed.
PYTHON ?= python3
BIN := .venv/bin
# Each core already has a worker, so the threads of BLAS would only wait for each other.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q -n auto

.PHONY: verify test test-slow lint benchmark

verify: .venv/installed
	$(BIN)/lemmacheck check properties
	@# The sample paper has one slip, so 1 is the right status.
	$(BIN)/lemmacheck scan examples/paper.tex; test $$? -eq 1

test: .venv/installed-dev
	$(PYTEST) -m "not slow" tests

# The tests that train networks or run whole pages and corpora, and the audits. Under pytest each core would prove the
# audits' lemmas for itself.
test-slow: .venv/installed-dev
	$(PYTEST) -m slow tests
	$(BIN)/lemmacheck check properties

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
