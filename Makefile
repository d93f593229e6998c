PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow lint benchmark

demo: .venv/installed
	$(BIN)/jettag benchmark

test: lint
	$(BIN)/pytest

test-slow: .venv/installed-slow .venv-numpy1/installed
	$(BIN)/pytest -m slow
	.venv-numpy1/bin/pytest -m "energyflow or not slow" tests/models/test_efp.py tests/stats tests/data/test_jets.py \
		tests/data/test_readers.py tests/report/test_results.py tests/training

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# JETS is a file of labelled jets. The peers get environments of their own.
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

.venv/installed-slow: .venv/installed-dev
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[slow]'
	touch $@

# EnergyFlow can only be imported under NumPy 1.
.venv-numpy1/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-numpy1
	.venv-numpy1/bin/python -m pip install --quiet $(shell grep ^torch== constraints.txt) -e '.[dev,energyflow]'
	touch $@
