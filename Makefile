PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile --max-worker-restart 0
KERNEL_TESTS := -m "not slow" tests/puzzles --ignore tests/puzzles/numbers/test_whole_game.py

.PHONY: help install run serve test test-all campaign lint format bench
.DEFAULT_GOAL := help

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-10s %s\n", $$1, $$2 }' Makefile

install: .venv/.dev ## Set up .venv, with the development tools

run: .venv/.base ## Sweep the whole Countdown game, then list every solution of one selection
	$(BIN)/sweep numbers reach --out runs/game
	$(BIN)/sweep numbers solutions --tiles "25 50 75 100 3 6" --out runs/selection

serve: .venv/.web ## Serve the web page, with the runs in runs/
	$(BIN)/sweep serve

test: .venv/.dev ## Run the tests that take under five minutes in all
	$(PYTEST) -m "not slow"

test-all: test ## Run the slow tests too; then the kernels' with bounds checked, and for a plain processor
	$(PYTEST) -m slow
	NUMBA_BOUNDSCHECK=1 $(PYTEST) $(KERNEL_TESTS)
	NUMBA_CPU_NAME=generic $(PYTEST) $(KERNEL_TESTS)

campaign: .venv/.dev ## Inject faults into real commands; say ARGS="--rounds 300 --seed 0" to choose
	$(BIN)/python -m tests.campaign $(ARGS)

lint: .venv/.dev ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev ## Fix what ruff can
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

bench: .venv/.dev ## Run the benchmarks; say ARGS="reach --peer NAME=COMMAND" to choose
	$(BIN)/python -m benchmarks $(ARGS)

.venv/.base: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.11")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	@$(BIN)/python -m compileall -q pipeline jobs
	@touch $@

.venv/.web: .venv/.base
	$(PIP) --editable ".[web]"
	@touch $@

.venv/.dev: .venv/.base
	$(PIP) --editable ".[dev]"
	@touch $@
