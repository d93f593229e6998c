PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint benchmark

demo: .venv/installed
	$(BIN)/jettag benchmark

test: lint
	$(BIN)/pytest

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# JETS is a folder with a pythia sample. The peers get environments of their own.
benchmark: .venv/installed
	$(BIN)/python scripts/speed/compare.py $(JETS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
