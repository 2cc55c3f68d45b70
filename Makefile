PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
# Without npm, the tests of the JavaScript examples are skipped, and in CI they fail.
NODE_MODULES := $(if $(shell command -v npm),examples/javascript/node_modules/.ready)

# Without bytecode, every process that a test starts would compile PyTorch's source again.
export PYTHONDONTWRITEBYTECODE :=

.PHONY: train table test test-slow test-browser lint bench

train: .venv/.base
	$(BIN)/python train.py $(ARGS)

table: .venv/.table
	$(BIN)/scopa-table $(ARGS)

test: .venv/.dev
	$(BIN)/python -m tests.warm_up
	$(BIN)/python -m pytest -q -rfEs -n 2 $(ARGS)

test-slow: .venv/.dev $(NODE_MODULES)
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m 'slow and not browser'

test-browser: .venv/.dev $(NODE_MODULES)
	$(BIN)/python -m pytest -q -rfEs -n 2 --dist worksteal -m browser $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed

%/node_modules/.ready: %/package-lock.json
	npm ci --prefix $* --ignore-scripts --no-audit --no-fund --loglevel=error
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e '.[$*]'
	touch $@ .venv/.base

include libraries.mk
