"""What users stored must open in every later release. Never rewrite tests/stored: add a folder per format."""

import shutil
from pathlib import Path

import pytest

import jettag
from jettag.runs.folder import FORMAT, finished_runs
from tests.helpers import logits_in

STORED = Path(__file__).with_name("stored")


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    return shutil.copytree(STORED / f"format{request.param}", tmp_path / "stored")


def test_stored_taggers_give_their_stored_scores(stored):
    jets, runs = jettag.read_jets(stored / "jets" / "herwig.parquet"), finished_runs(stored)
    assert len(runs) >= 5
    for run in runs:
        assert jettag.load_tagger(run).score(jets) == pytest.approx(logits_in(run, "herwig"), abs=1e-4)


def test_stored_runs_are_reused_and_reported(stored):
    options = {"scan": stored / "scan.yaml", "data": stored / "jets", "out": stored}
    assert {*jettag.benchmark(**options, dry_run=True).states.values()} == {"done"}
    assert [row["auc_shifted"] > 0 for row in jettag.benchmark(**options).rows] == [True] * len(
        finished_runs(stored)
    )
