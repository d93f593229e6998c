import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jettag
from jettag import JettagError
from jettag.cli.main import main
from jettag.studies.scans import expand_scan
from jettag.training.recipe import choose_recipe
from tests.helpers import BRIEF, SMALL_PFN, logits_in

MODELS = """
import torch
class Packed(torch.nn.Module):
    def __init__(self, fail=False):
        super().__init__()
        self.fail, self.linear = fail, torch.nn.Linear(2, 2)
    def forward(self, particles, jet, jets):
        assert not self.fail, "a fault of the user's"
        return torch.zeros(jets, 2).index_add(0, jet, self.linear(particles.abs().log1p()))
"""


def test_the_paper_scan_spans_table_1():
    models = [model.model_dump() for model, _, _ in expand_scan("paper", choose_recipe("paper"))]

    def span(name, key):
        values = [model[key] for model in models if model["name"] == name]
        return min(values), max(values)

    assert (span("dnn", "layers"), span("dnn", "width"), span("part", "heads")) == ((2, 10), (1, 300), (2, 8))
    assert span("pfn", "latent") == span("efn", "latent") == (1, 1024)
    assert span("pfn", "width") == span("efn", "width") == (50, 500)
    standard = expand_scan("standard", choose_recipe({"max_epochs": 1}))
    assert {model.name for model, _, _ in standard} == {model["name"] for model in models}
    assert {
        (recipe.max_epochs, recipe.train_jets) for model, recipe, _ in standard if model.name == "part"
    } == {(1, 20_000)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name: pfn", "a scan is a list"),
        ("- {name: pfn", "flow mapping"),
        ("- {latent: 3}", "needs a `name`"),
        ("- {name: pfn, latnet: 3}", "unknown key 'model.latnet'"),
        ("- {name: pfn, latent: []}", "must give 1 to"),
        ("- {_target_: absent.py:Net}", "absent.py"),
    ],
)
def test_bad_scan_files(tmp_path, text, cause):
    (tmp_path / "scan.yaml").write_text(text)
    with pytest.raises(JettagError, match=rf"(?s)scan\.yaml: .*{cause}"):
        jettag.benchmark(tmp_path / "scan.yaml", out=tmp_path)


def test_a_dry_run_lists_what_is_left_and_writes_nothing(tmp_path, data, herwig):
    scan, out = [{"name": "angularity", "beta": [1, 2]}, SMALL_PFN], tmp_path / "out"
    assert (
        list(jettag.benchmark(scan, data=data, seeds=2, out=out, dry_run=True).states.values())
        == ["to train"] * 4
    )
    assert not out.exists()
    jettag.train("angularity", data=data, out=out)
    jettag.train(
        {"name": "angularity", "beta": 2}, data={"samples": {"pythia": data["samples"]["pythia"]}}, out=out
    )
    assert list(jettag.benchmark(scan, data=data, out=out, dry_run=True).states.values()) == [
        "done",
        "to score",
        "to train",
    ]


def test_failures_stop_no_other_run_and_are_all_listed(tmp_path, data):
    (tmp_path / "models.py").write_text(MODELS)
    scan = [
        {
            "_target_": f"{tmp_path}/models.py:Packed",
            "inputs": "packed",
            "columns": ["z", "pid"],
            "fail": [1, 2, 0],
        }
    ]
    with pytest.raises(
        JettagError, match=r"2 of 3 runs failed: packed-fail-1.*user's.*packed-fail-2.*user's"
    ):
        jettag.benchmark(scan, data=data, recipe=BRIEF, out=tmp_path)
    assert "Packed fail=0" in (tmp_path / "results.csv").read_text()
    assert "Traceback" in next(tmp_path.glob("runs/packed-fail-1*/train.log")).read_text()


def test_the_manuals_own_model(tmp_path, folder, pythia, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "your-tagger.md").read_text()
    source, scan = (
        re.search(rf"```{kind}[^\n]*\n(.*?)```", manual, re.DOTALL)[1] for kind in ("python", "yaml")
    )
    assert len(source.splitlines()) + len(scan.splitlines()) < 20
    monkeypatch.chdir(tmp_path)
    Path("my_tagger.py").write_text(source)
    Path("my_scan.yaml").write_text(scan)
    options = [f"data.path={folder}", "recipe.max_epochs=3"]
    main(["benchmark", "scan=my_scan.yaml", *options])
    assert [row["status"] for row in jettag.frontier().rows if row["family"] == "custom"] == ["ok", "ok"]

    runs = sorted(Path("outputs/runs").iterdir())
    main(["train", "model._target_=my_tagger.MeanPool", "model.hidden=16", *options])
    assert sorted(Path("outputs/runs").iterdir()) == runs
    (run,) = Path("outputs/runs").glob("meanpool-hidden-16*")
    expected = logits_in(jettag.runs.folder.Run(run))
    assert_allclose(jettag.load_tagger(run).score(pythia), expected, atol=1e-6)

    Path("my_tagger.py").write_text(source.replace("nn.ReLU", "nn.Tanh"))
    edited = jettag.train(
        {"_target_": "my_tagger.py:MeanPool", "hidden": 16}, data=folder, recipe={"max_epochs": 3}
    )
    assert not np.allclose(logits_in(edited), expected)
    moved = shutil.move(run, "sent")
    with pytest.raises(JettagError, match="trust_code"):
        jettag.load_tagger(moved)
    assert_allclose(jettag.load_tagger(moved, trust_code=True).score(pythia), expected, atol=1e-6)
