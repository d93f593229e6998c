import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import jettag
from jettag import JettagError
from jettag.data.datasets import load_dataset
from jettag.models import choose_model
from jettag.runs.spec import RunSpec
from jettag.training.recipe import choose_recipe
from tests.helpers import BRIEF, SMALL_PFN, logits_in, write_parquet


def stamps(run):
    return {file.name: file.stat().st_mtime_ns for file in run.path.rglob("[!.]*") if file.is_file()}


def test_folder_contents(tmp_path, data, pythia):
    run = jettag.train(SMALL_PFN, data=data, recipe=BRIEF, out=tmp_path)
    assert re.fullmatch(r"pfn-8-16-tuned-seed0-[0-9a-f]{12}", run.path.name)
    files = "config.json herwig.parquet history.csv manifest.json metrics.csv pythia.parquet train.log"
    assert sorted(stamps(run).keys() - {"hparams.yaml"}) == [*files.split(), "weights.safetensors"]
    table = pq.read_table(run.scores_file("pythia"))
    columns = "jet_id event split label weight logit jet_pt jet_y jet_mass"
    assert table.column_names == columns.split()
    assert set(table["split"].to_pylist()) == {"train", "validation", "test"}
    assert 499 < np.min(table["jet_pt"]) < np.max(table["jet_pt"]) < 551
    assert_array_equal(jettag.load_tagger(run).score(pythia), table["logit"])


def test_only_what_is_new_is_done(tmp_path, folder, herwig):
    def train(path):
        return jettag.train(SMALL_PFN, data=path, recipe=BRIEF, out=tmp_path / "out")

    before = stamps(run := train(folder))
    moved = shutil.move(folder, tmp_path / "moved")
    assert train(moved) == run
    assert stamps(run) == before
    moved = shutil.move(moved, folder)
    write_parquet(moved / "vincia.parquet", herwig[:700])
    write_parquet(moved / "herwig.parquet", herwig[700:])
    after = stamps(train(moved))
    assert {name for name in after if after[name] != before.get(name)} == {"herwig.parquet", "vincia.parquet"}
    assert len(logits_in(run, "herwig")) == 800


def test_identity(pythia):
    def hash_of(model="pfn", recipe="tuned", seed=0, jets=pythia):
        dataset = load_dataset({"samples": {"pythia": jets}})
        return RunSpec.plan(choose_model(model), choose_recipe(recipe), seed, dataset).hash

    different = [
        hash_of(),
        hash_of("efn"),
        hash_of({"latent": 3}),
        hash_of(recipe="paper"),
        hash_of(recipe={"train_jets": 100}),
        hash_of(recipe={"precision": "bf16"}),
        hash_of(seed=1),
        hash_of(jets=pythia[:-1]),
        hash_of(jets=replace(pythia, weight=np.linspace(1, 2, len(pythia)))),
    ]
    assert len(set(different)) == len(different)
    assert hash_of(recipe={"train_jets": 10**9, "compile": True, "name": "tuned"}) == hash_of()
    assert hash_of({"name": "angularity", "beta": 1.0}, "paper", 5) == hash_of("angularity")
    assert hash_of({"name": "dnn", "slots": 148}) == hash_of("dnn")


def test_top_jets_get_200_slots():
    spec = RunSpec.plan(choose_model("dnn"), choose_recipe("paper"), 0, load_dataset("bundled_top"))
    assert spec.model.slots == 200


def test_failed_runs_say_so_and_stay_off_the_frontier(tmp_path, data, pythia):
    dead = jettag.train({"name": "multiplicity", "min_pt": 1e4}, data=data, out=tmp_path)
    wild = jettag.train(SMALL_PFN, data=data, recipe={"name": "paper", "learning_rate": 1e30}, out=tmp_path)
    jettag.train("angularity", data=data, out=tmp_path)
    verdicts = {row["status"]: row["on_frontier"] for row in jettag.frontier(tmp_path).rows}
    assert verdicts == {"ok": True, "failed to learn": False, "diverged": False}
    assert all(np.isfinite(jettag.load_tagger(run).score(pythia)).all() for run in (dead, wild))


def test_two_processes_train_a_run_once(tmp_path, folder):
    command = [
        sys.executable,
        "-m",
        "jettag",
        "train",
        "data=folder",
        f"data.path={folder}",
        f"out={tmp_path}",
    ]
    processes = [
        subprocess.Popen([*command, "recipe.max_epochs=2"], stdout=subprocess.DEVNULL) for _ in range(2)
    ]
    assert [process.wait() for process in processes] == [0, 0]
    (log,) = tmp_path.glob("runs/*/train.log")
    assert len(re.findall("starting|resuming", log.read_text())) == 1


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("manifest.json", json.dumps({"format": 99}), "newer jettag"),
        ("config.json", "{", "config.json: damaged"),
        ("weights.safetensors", "", "angularity"),
    ],
)
def test_unreadable_runs(tmp_path, data, file, content, cause):
    run = jettag.train("angularity", data=data, out=tmp_path)
    (run.path / file).write_text(content)
    with pytest.raises(JettagError, match=cause):
        jettag.load_tagger(run)
