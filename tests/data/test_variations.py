"""Shifted samples that are not simply more jets, and classes that come apart."""

from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

import jettag
from jettag import JettagError
from jettag.cli.main import main
from jettag.data.datasets import load_dataset
from jettag.report.findings import findings
from tests.data import formats
from tests.helpers import write_parquet

MULTIPLICITY = [{"name": "multiplicity"}]


@pytest.mark.parametrize("rows", [slice(None), slice(None, None, -1), slice(700, 1500)])
@pytest.mark.parametrize("renumbered", [False, True])
def test_the_same_jets_on_both_sides(folder, pythia, rows, renumbered):
    write_parquet(folder / "herwig.parquet", pythia[rows], **{"event": None} if renumbered else {})
    with pytest.raises(JettagError, match=r"herwig\.parquet: holds the same jets"):
        load_dataset(folder)


def test_a_weight_column_is_a_paired_sample(tmp_path, pythia, random):
    tilt = np.exp(np.where(pythia.label, 0.005, -0.005) * pythia.counts)
    columns = {"EventInfo_mcEventWeights": np.stack([np.full(3000, 2), 2 * tilt], 1)}
    file = formats.atlas(tmp_path, pythia, training_weights=random.exponential(size=3000), **columns)
    ratio = "EventInfo_mcEventWeights[1] / EventInfo_mcEventWeights[0]"
    data = {"samples": {"pythia": file, "fsr": {"read": {"weight": ratio}}}}
    dataset = load_dataset(data)
    assert_array_equal(dataset.shifted[0].split, dataset.nominal.split)
    assert_array_equal(dataset.shifted[0].jets.weight, tilt)
    assert dataset.nominal.jets.weight.std() > 0.5

    (row,) = jettag.benchmark(MULTIPLICITY, data=data, out=tmp_path).rows
    test = dataset.nominal.rows(2)

    def gap(rows):
        aucs = [
            jettag.stats.auc(pythia.label[rows], -pythia.counts[rows], w).value for w in (None, tilt[rows])
        ]
        return 100 * (1 - aucs[1] / aucs[0])

    resampled = np.std([gap(random.choice(test, len(test))) for _ in range(400)])
    assert row["signed_gap_percent"] == pytest.approx(gap(test))
    assert row["gap_percent_error"] == pytest.approx(resampled, rel=0.15)


def test_a_smeared_copy_takes_the_nominal_split(pythia):
    smeared = replace(pythia, particles={**pythia.particles, "pt": pythia.particles["pt"] * np.float32(1.01)})
    dataset = load_dataset({"samples": {"pythia": pythia, "scale_up": smeared}})
    assert dataset.shifted[0].shares_events
    assert_array_equal(dataset.shifted[0].split, dataset.nominal.split)


def test_one_class_has_an_efficiency_shift_and_no_auc(tmp_path, pythia, herwig):
    gluons = herwig[herwig.label == 0]
    (row,) = jettag.benchmark(
        MULTIPLICITY, data={"samples": {"pythia": pythia, "herwig": gluons}}, out=tmp_path
    ).rows
    assert (row["auc_shifted"], row["gap_percent"], row["signal_efficiency_shifted"]) == (None, None, None)
    assert row["background_shift_percent"] == pytest.approx(
        100 * (row["background_efficiency_shifted"] / row["background_efficiency_nominal"] - 1)
    )
    assert not row["on_frontier"]
    assert jettag.frontier(tmp_path, axes="rejection", shift_of="background").rows[0]["on_frontier"]


def test_classes_in_separate_files(tmp_path, pythia):
    for name, label in (("signal_0", 1), ("Background", 0)):
        write_parquet(tmp_path / "pythia" / f"{name}.parquet", pythia[pythia.label == label], label=None)
    listed = {"signal": tmp_path / "pythia" / "s*", "background": tmp_path / "pythia" / "B*"}
    for data in ({"path": tmp_path}, {"samples": {"pythia": listed}}):
        jets = load_dataset(data | {"max_jets": 1000}).nominal.jets
        assert np.bincount(jets.label).tolist() == [500, 500]
        assert jets.counts[jets.label == 1].mean() < jets.counts[jets.label == 0].mean() - 10


def test_negative_weights_train_and_count(tmp_path, data, random):
    samples = {
        k: replace(v, weight=random.choice([-1, 1], len(v), p=[0.1, 0.9]) * 1.0)
        for k, v in data["samples"].items()
    }
    (row,) = jettag.benchmark(
        [{"name": "pfn"}], data={"samples": samples}, recipe={"max_epochs": 3}, out=tmp_path
    ).rows
    jets = pq.read_table(
        tmp_path / "runs" / row["run"] / "scores" / "herwig.parquet", filters=[("split", "=", "test")]
    )
    label, logit, weight = (jets[name].to_numpy() for name in ("label", "logit", "weight"))
    pairs = np.outer(weight[label == 1], weight[label == 0])
    assert row["auc_shifted"] == pytest.approx(
        (pairs * (logit[label == 1, None] > logit[label == 0])).sum() / pairs.sum()
    )
    assert row["auc_nominal"] > 0.8


def test_a_preset_scan_says_what_it_cannot_do(tmp_path, data, caplog):
    bare = {"samples": {name: jets.keeping(()) for name, jets in data["samples"].items()}}
    assert not any(
        "charged" in name for name in jettag.benchmark(data=bare, out=tmp_path, dry_run=True).states
    )
    assert "needs charges or PDG ids" in caplog.text
    with pytest.raises(JettagError, match="needs charges or PDG ids"):
        jettag.train({"name": "multiplicity", "charged": True}, data=bare, out=tmp_path)


def test_pt_spectra_are_reported_and_matched(tmp_path):
    def remarks(match_pt):
        outcome = jettag.benchmark(
            MULTIPLICITY, data={"samples": tilted, "match_pt": match_pt}, out=tmp_path / str(match_pt)
        )
        return " ".join(findings(outcome.comparisons[0]))

    tilted = {}
    for sample in load_dataset("bundled").samples[:2]:
        slope = np.where(sample.label, 0.02, -0.02)
        tilted[sample.name] = replace(
            sample.jets, weight=np.exp(slope * (sample.kinematics["jet_pt"] - 525.0))
        )
    assert "between pythia signal and pythia background" in remarks(False)
    assert "spectra differ" not in remarks(True)


@pytest.mark.parametrize("numbering", ["none", "restarting"])
def test_a_variation_is_found_without_unique_event_numbers(tmp_path, pythia, numbering):
    def events(part):
        return None if numbering == "none" else np.arange(len(part))

    parts = [pythia[start : start + 1000] for start in (0, 1000, 2000)]
    for index, part in enumerate(parts):
        write_parquet(tmp_path / "pythia" / f"{index}.parquet", part, event=events(part))
    scaled = replace(
        parts[0], particles={**parts[0].particles, "pt": parts[0].particles["pt"] * np.float32(1.01)}
    )
    write_parquet(tmp_path / "scale_up.parquet", scaled, event=events(scaled))
    dataset = load_dataset(tmp_path)
    assert_array_equal(dataset.shifted[0].split, dataset.nominal.split[:1000])


def test_independent_samples_that_reuse_numbers_are_no_variation(pythia):
    halves = [
        replace(part, event=np.arange(1500) // 2, id=np.arange(1500))
        for part in (pythia[:1500], pythia[1500:])
    ]
    assert (
        not load_dataset({"samples": dict(zip(("pythia", "other"), halves, strict=True))})
        .shifted[0]
        .shares_events
    )


def test_listed_classes_replace_stored_labels_and_may_not_overlap(tmp_path, pythia):
    quarks, gluons = (
        write_parquet(tmp_path / f"{label}.parquet", pythia[pythia.label == label]) for label in (1, 0)
    )
    jets = load_dataset({"samples": {"pythia": {"signal": gluons, "background": quarks}}}).nominal.jets
    assert jets.counts[jets.label == 1].mean() > jets.counts[jets.label == 0].mean() + 10
    with pytest.raises(JettagError, match="listed under two"):
        load_dataset({"samples": {"pythia": {"signal": gluons, "background": tmp_path}}})


def test_max_jets_of_one_class(pythia, herwig):
    dataset = load_dataset(
        {"samples": {"pythia": pythia, "herwig": herwig[herwig.label == 1]}, "max_jets": 601}
    )
    assert dataset.shifted[0].jets.id.tolist() == np.flatnonzero(herwig.label)[:601].tolist()


@pytest.mark.parametrize("order", [1, -1])
def test_a_samples_path_and_its_options_on_the_command_line(tmp_path, folder, herwig, order):
    file = write_parquet(tmp_path / "other.parquet", herwig[:900], w=[[2.0, 6.0]] * 900)
    keys = [f"data.samples.dijets={file}", "data.samples.dijets.read.weight=w[1]/w[0]"][::order]
    main(
        ["train", "model=multiplicity", f"data.path={folder}", f"out={tmp_path}", "data.adapt_on=null", *keys]
    )
    assert (
        pq.read_table(next(tmp_path.glob("runs/*/scores/dijets.parquet")))["weight"].to_pylist() == [3] * 900
    )
