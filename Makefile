PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile -c constraints.txt
# Without npm, the tests of the JavaScript examples are skipped, and in CI they fail.
NODE_MODULES := $(if $(shell command -v npm),examples/javascript/node_modules/.ready)

# Without bytecode, every process that a test starts would compile PyTorch's source again.
export PYTHONDONTWRITEBYTECODE :=
# CONTRIBUTING.md has what MkDocs Material would say on every build.
export NO_MKDOCS_2_WARNING := 1

.PHONY: train table test test-slow test-browser test-tutorials lint bench docs docs-serve tutorials

train: .venv/.base
	$(BIN)/python train.py $(ARGS)

table: .venv/.table
	$(BIN)/scopa-table $(ARGS)

test: .venv/.dev
	$(BIN)/python -m tests.warm_up
	$(BIN)/python -m pytest -q -rfEs -n 2 $(ARGS)

test-slow: .venv/.dev $(NODE_MODULES)
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m 'slow and not browser and not tutorial'

test-browser: .venv/.dev $(NODE_MODULES)
	$(BIN)/python -m pytest -q -rfEs -n 2 --dist worksteal -m browser $(ARGS)

test-tutorials: .venv/.dev
	$(BIN)/python -m pytest -q -n 2 --dist worksteal -m tutorial $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.bench
	$(BIN)/python -m benchmarks.speed

# It fails on a dead link, and on a public name that the reference lacks or does not explain.
docs: .venv/.dev
	$(BIN)/python -m docs_tools.generate
	$(BIN)/mkdocs build
	@echo "The site is in site/. Its search needs a server: make docs-serve"

docs-serve: .venv/.dev
	$(BIN)/mkdocs serve

# Runs the tutorials, and writes their outputs into their pages.
tutorials: .venv/.dev
	$(BIN)/python -m docs_tools.notebooks $(ARGS)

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
