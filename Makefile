PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install -qq --constraint constraints.txt

PYTEST := $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: demo check test lint

demo: .venv/has-skerry
	$(BIN)/skerry demo

check: .venv/has-dev-tools
	$(PYTEST) tests/data tests/metrics tests/selection tests/export

test: .venv/has-dev-tools
	$(PYTEST)

lint: .venv/has-dev-tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' || \
		{ echo "Skerry needs Python 3.11 to 3.14. Name one, as in: make demo PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-skerry: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Skerry into .venv, which takes a minute or two."
	$(INSTALL) --editable .
	@touch $@

.venv/has-dev-tools: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Skerry and its test tools into .venv, which takes a few minutes."
	$(INSTALL) --editable '.[dev]'
	@touch .venv/has-skerry $@
