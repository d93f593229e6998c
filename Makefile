PYTHON ?= python3
BIN := .venv/bin
ON_OLDEST := tests/models/test_efp.py tests/stats tests/data/test_jets.py tests/data/test_readers.py tests/cli \
	tests/report/test_results.py tests/test_stored.py tests/studies/test_kappa.py::test_the_study

.PHONY: demo test test-slow lint docs benchmark reproduce

demo: .venv/installed
	$(BIN)/jettag benchmark

test: lint
	$(BIN)/pytest

test-slow: docs .venv-oldest/installed
	$(BIN)/pytest -m slow
	.venv-oldest/bin/pytest -W ignore::DeprecationWarning -m "energyflow or not slow" $(ON_OLDEST)

docs: .venv/installed-slow
	$(BIN)/mkdocs build

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# JETS is a file of labelled jets. The peers get environments of their own.
benchmark: .venv/installed
	$(BIN)/python scripts/speed/compare.py $(JETS)

# The whole paper; see docs/results.md. FOLDER holds qg/ and top/, in place of the public sets.
SCAN ?= paper
SEEDS ?= 3
RETRAININGS ?= 10
OUT ?= outputs/reproduce
on = recipe=paper $(if $(FOLDER),"data.path=$(FOLDER)/$1",data=$1) "out=$(OUT)/$2" $(OPTIONS)

reproduce: .venv/installed
	$(BIN)/jettag benchmark "scan=$(SCAN)" $(call on,qg,qg)
	$(BIN)/jettag benchmark "scan=$(SCAN)" $(call on,top,top)
	$(BIN)/jettag distill seeds=$(SEEDS) $(call on,qg,qg)
	$(BIN)/jettag kappa retrainings=$(RETRAININGS) $(call on,qg,qg)
	$(BIN)/jettag benchmark scan=sizes $(call on,qg,sizes)
	$(BIN)/python scripts/collect_results.py "$(OUT)"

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

# The lowest versions that pyproject.toml allows. They include NumPy 1, which EnergyFlow needs.
.venv-oldest/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv --clear .venv-oldest
	{ grep ^torch== constraints.txt; sed -nE '/"torch/d; s/^    "([a-z0-9-]+)>=([0-9.]+)[^"]*",$$/\1==\2/p' pyproject.toml; } \
		> .venv-oldest/constraints.txt
	.venv-oldest/bin/python -m pip install --quiet -c .venv-oldest/constraints.txt -e '.[dev,energyflow]'
	touch $@
