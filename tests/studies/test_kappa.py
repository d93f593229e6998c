import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import jettag
from jettag import JettagError, stats
from jettag.cli.main import main
from jettag.data.datasets import BUNDLED
from jettag.runs.folder import finished_runs
from jettag.training import fit
from tests.helpers import BRIEF, SMALL_PFN, write_parquet

QUICK = {"recipe": BRIEF, "reweighter": SMALL_PFN, "experiments": 20, "jets": 1000}


@pytest.fixture
def _no_figures(monkeypatch):
    monkeypatch.setattr("jettag.report.style.save_figure", lambda draw, paths: [p.touch() for p in paths])


def test_the_study(tmp_path):
    study = jettag.kappa([SMALL_PFN], fractions=[0.5, 0, 1], data={"max_jets": 8000}, out=tmp_path, **QUICK)
    rows = {(r["pseudo_data"], r["calibration"], r["kappa_true"]): r for r in study.rows}
    assert len(rows) == 3 * (1 + 4 + 4)
    assert rows["pythia", "none", 0.5]["within_two_errors"]
    assert rows["herwig", "none", 0.5]["equivalence"] == "biased"
    for method in ("templates", "direct"):
        row = rows["herwig", method, 0.5]
        assert abs(row["kappa_mean"] - 0.5) < 3 * row["kappa_error"] < 0.12
        assert rows["vincia", method, 0.5]["calibrated_on"] == "herwig"
    assert all(0 <= row["kappa_mean"] <= 1 and 0 < row["kappa_error"] < 1 for row in study.rows)
    assert rows["pythia", "none", 0]["within_two_errors"]
    assert {row["retrainings"] for row in study.rows} == {2}

    assert all(path.stat().st_size for path in study.written)
    assert "Measuring kappa" in (tmp_path / "report.html").read_text()
    assert "±" in study._repr_html_()
    assert "reweighter" not in (tmp_path / "results.csv").read_text()
    assert len(finished_runs(tmp_path / "reweighters")) == 4


@pytest.mark.usefixtures("_no_figures")
def test_training_templates_and_pseudo_data_share_no_event(tmp_path, pythia, herwig, monkeypatch):
    paired = {
        "pythia": replace(pythia, event=np.arange(len(pythia)) // 2),
        "herwig": replace(herwig, event=np.arange(len(herwig)) // 2 + 10**6),
    }
    options, trained, lesson = QUICK | {"data": {"samples": paired}, "retrainings": 1}, set(), fit.lesson

    def spy(sources, split, *rest):
        made = lesson(sources, split, *rest)
        trained.update(made.jets.event[made.rows].tolist() if split == 0 else [])
        return made

    monkeypatch.setattr(fit, "lesson", spy)
    clean = jettag.kappa([SMALL_PFN], out=tmp_path / "clean", **options)
    for file in finished_runs(tmp_path / "clean")[0].scores_files:
        table = pq.read_table(file).to_pandas()
        assert (table.groupby("event")["split"].nunique() == 1).all()
        assert {*table[table["event"].isin(trained)]["split"]} == {"train"}

    def with_halved(split):
        shutil.copytree(tmp_path / "clean", out := tmp_path / split)
        for file in out.rglob("scores/*.parquet"):
            table = pq.read_table(file)
            factor = np.where(np.array(table["split"]) == split, np.float32(0.5), np.float32(1))
            pq.write_table(table.set_column(5, "logit", pa.array(factor * np.array(table["logit"]))), file)
        study = jettag.kappa([SMALL_PFN], out=out, **options)
        return study.rows, [path.read_text() for path in sorted(out.glob("kappa_workspaces/*"))]

    templates = [path.read_text() for path in sorted(tmp_path.glob("clean/kappa_workspaces/*"))]
    assert with_halved("train") == (clean.rows, templates)
    rows, from_others = with_halved("test")
    assert from_others == templates
    assert [row["validation_miss"] for row in rows] == [row["validation_miss"] for row in clean.rows]
    assert [row["kappa_mean"] for row in rows] != [row["kappa_mean"] for row in clean.rows]


@pytest.mark.usefixtures("_no_figures")
def test_the_papers_reweighters_have_the_taggers_architecture(tmp_path, data):
    options = QUICK | {"recipe": {"name": "paper", "max_epochs": 6, "batch_size": 50}, "reweighter": None}
    jettag.kappa([SMALL_PFN], retrainings=2, data=data, out=tmp_path, **options)
    configs = [run.config for run in finished_runs(tmp_path / "reweighters")]
    assert sorted((c.model["width"], c.seed, c.objective["reweights"]) for c in configs) == [
        (16, seed, name) for seed in (0, 1) for name in ("background", "signal")
    ]


@pytest.mark.usefixtures("_no_figures")
def test_a_stored_run_needs_no_training(tmp_path, pythia, herwig):
    numbered = {
        "pythia": pythia[:1500],
        "herwig": herwig,
    }  # unrelated samples often number their events alike
    data = {"samples": {name: replace(jets, event=np.arange(1500)) for name, jets in numbered.items()}}
    run = jettag.train("multiplicity", data=data, out=tmp_path)
    study = jettag.kappa(run=run, calibrations=["none", "direct"], fractions=0.3, data=data, out=tmp_path)
    assert [(row["retrainings"], row["retraining_spread"]) for row in study.rows] == [(1, None)] * 3
    assert not (tmp_path / "reweighters").exists()
    again = jettag.kappa(
        run=[run, run], calibrations=["none", "ratio"], fractions=0.3, data=data, out=tmp_path, **QUICK
    )
    assert [row["retrainings"] for row in again.rows] == [1, 1, 2]
    assert not [*tmp_path.glob("kappa_workspaces/*")]
    with pytest.raises(JettagError, match="trained on other jets"):
        jettag.kappa(run=run, out=tmp_path)


@pytest.mark.usefixtures("_no_figures")
def test_a_tagger_with_no_power(tmp_path, data, folder):
    blind = {"name": "multiplicity", "min_pt": 1e5}
    with pytest.raises(JettagError, match="no tagger has learned"):
        jettag.kappa([blind], calibrations="none", data=data, out=tmp_path)
    with pytest.raises(JettagError, match="failed to learn"):
        jettag.kappa(run=jettag.train(blind, data=data, out=tmp_path), input=folder, out=tmp_path)
    found = jettag.frontier(tmp_path, axes="kappa")
    assert [row["kappa_bias_percent"] is None for row in found.rows] == [
        row["status"] != "ok" for row in found.rows
    ]


@pytest.mark.usefixtures("_no_figures")
def test_the_bias_as_the_frontiers_axis(tmp_path):
    run = jettag.train("multiplicity", out=tmp_path)
    study = jettag.kappa(run=run, calibrations="none", fractions=0.25, experiments=400, out=tmp_path)
    rows = [
        row
        for row in jettag.frontier(tmp_path, axes="kappa", fraction=0.25).rows
        if row["run"] == run.path.name
    ]
    read = [rows[0]["kappa_nominal"], *(row["kappa_shifted"] for row in rows)]
    assert read == pytest.approx([row["kappa_mean"] for row in study.rows], abs=0.002)
    assert rows[0]["kappa_bias_percent"] == pytest.approx(100 * (read[1] / read[0] - 1))


def test_a_measurement(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    run = jettag.train("multiplicity", data={"max_jets": 6000})
    unseen = jettag.read_jets(BUNDLED / "qg" / "pythia.parquet")[6000:]
    weight = np.where(unseen.label, 0.3 / unseen.label.mean(), 0.7 / (1 - unseen.label.mean()))
    write_parquet(tmp_path / "data.parquet", unseen, label=None, weight=weight)
    main(["kappa", f"run={run.path}", "input=data.parquet"])
    assert "That mixture describes these jets" in capsys.readouterr().out
    nominal, *others = csv.DictReader((tmp_path / "outputs" / "measurement.csv").read_text().splitlines())
    value, error = float(nominal["kappa"]), float(nominal["kappa_error"])
    assert abs(value - 0.3) < 3 * error < 0.08
    assert float(nominal["template_error"]) > float(nominal["data_error"])
    assert float(nominal["modelling_error"]) == max(abs(float(row["kappa"]) - value) for row in others)

    (edges,) = json.loads((tmp_path / "outputs" / "measurement_edges.json").read_text()).values()
    assert jettag.kappa(run=run, input="data.parquet", bins=edges).rows[0]["kappa"] == value
    counts = np.bincount(stats.bin_of(edges, jettag.load_tagger(run).score(unseen)), weight)
    observed = json.loads((tmp_path / "outputs" / "measurement_pythia.pyhf.json").read_text())["observations"]
    assert np.ptp(counts / observed[0]["data"]) < 1e-6

    other = jettag.kappa(
        run=run, input=write_parquet(tmp_path / "cut.parquet", unseen[abs(unseen.counts - 40) < 8])
    )
    assert other.section.sentences[1].startswith("No mixture of any generator's")


@pytest.mark.usefixtures("_no_figures")
def test_a_measurement_guards_its_bins_and_events(tmp_path, data, herwig, caplog):
    run = jettag.train("multiplicity", data=data, out=tmp_path)

    def measure(bins=8, **columns):
        file = write_parquet(tmp_path / "data.parquet", herwig[200:], **columns)
        return jettag.kappa(run=run, input=file, bins=bins, out=tmp_path)

    measure(bins=200)
    assert len(*json.loads((tmp_path / "measurement_edges.json").read_text()).values()) < 8
    assert "own herwig jets" in caplog.text
    for bins, cause in (
        ([-1, 0, 1], "fall in one bin"),
        ([-20, -30], "must rise"),
        ([{"a": 1}], "valid number"),
    ):
        with pytest.raises(JettagError, match=cause):
            measure(bins)
    with pytest.raises(JettagError, match="1 events are too few"):
        measure(event=np.zeros(len(herwig) - 200, int))


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("fractions=[1.5]", "fractions.0=1.5"),
        ("calibrations=[best]", "calibrations.0=best"),
        ("retrainings=0", "retrainings=0"),
        ("input=jets.parquet", "needs one trained tagger"),
        ("reweighter=multiplicity", "not a network"),
        ("bins=1", "bins=1"),
        ("run=[1,2]", "run.0=1"),
    ],
)
def test_bad_keys_train_nothing(tmp_path, argument, cause):
    with pytest.raises(SystemExit, match=cause):
        main(["kappa", argument, f"out={tmp_path}", "data.max_jets=1000"])
    assert not [*tmp_path.iterdir()]
