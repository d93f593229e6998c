import csv
import re
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

import jettag
from jettag import stats
from jettag.report.figure import frontier_figure
from jettag.report.findings import findings
from tests.helpers import BRIEF, SHARED, SMALL_PFN, write_parquet

EXPERTS = [{"name": "angularity", "beta": [0.5, 2]}, {"name": "multiplicity", "min_pt": [0, 1, 5]}]


def test_results_follow_from_the_weighted_scores(tmp_path, data, random):
    samples = {k: replace(v, weight=random.exponential(size=len(v))) for k, v in data["samples"].items()}
    rows = jettag.benchmark(EXPERTS, data={"samples": samples}, out=tmp_path).rows

    def auc(row, sample, split):
        file = tmp_path / "runs" / row["run"] / "scores" / f"{sample}.parquet"
        jets = pq.read_table(file, filters=[("split", "=", split)]).to_pydict()
        return roc_auc_score(jets["label"], jets["logit"], sample_weight=jets["weight"])

    def point(row, split):
        nominal, shifted = auc(row, "pythia", split), auc(row, "herwig", split)
        return nominal, 100 * abs(nominal - shifted) / nominal

    for row in rows:
        assert (row["auc_nominal"], row["gap_percent"]) == pytest.approx(point(row, "test"))
    chosen = stats.pareto_front(*np.transpose([point(row, "validation") for row in rows]))
    assert [row["on_frontier"] for row in rows] == chosen.tolist()


def test_the_figure_shows_the_table(tmp_path, data):
    outcome = jettag.benchmark(EXPERTS, data=data, out=tmp_path)
    (axes,) = frontier_figure(outcome.comparisons).axes
    drawn = [tuple(point) for bars in axes.containers for point in bars.lines[0].get_xydata()]
    assert sorted(drawn) == sorted((row["auc_nominal"], row["gap_percent"]) for row in outcome.rows)
    widths = [np.ptp(bar[:, 0]) / 2 for bars in axes.containers for bar in bars.lines[2][0].get_segments()]
    assert sorted(widths) == pytest.approx(sorted(row["auc_nominal_error"] for row in outcome.rows))
    assert len({bars.lines[0].get_marker() for bars in axes.containers}) == 2


def test_other_data_has_its_own_frontier(tmp_path, data):
    jettag.benchmark([{"name": "angularity"}], data=data, out=tmp_path)
    outcome = jettag.benchmark([{"name": "multiplicity"}], data=data | {"max_jets": 1000}, out=tmp_path)
    assert len({comparison.title for comparison in outcome.comparisons}) == 2
    assert [row["on_frontier"] for row in outcome.rows] == [True, True]


def test_sample_names_stay_text(tmp_path, folder, herwig):
    write_parquet(folder / r"=1+$\x$[b].parquet", herwig[:800])
    jettag.benchmark(EXPERTS[:1], data=folder, out=tmp_path)
    rows = csv.DictReader((tmp_path / "results.csv").read_text().splitlines())
    assert {row["shifted"] for row in rows} == {"herwig", r"'=1+$\x$[b]"}


def read_csv(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_the_best_tagger_under_a_limit(tmp_path):
    rows = [row for row in jettag.benchmark(EXPERTS, out=tmp_path).rows if row["shifted"] == "herwig"]
    limit = float(np.median([row["validation_gap_percent"] for row in rows]))
    best = max(
        (row for row in rows if row["validation_gap_percent"] < limit),
        key=lambda row: row["validation_auc_nominal"],
    )
    sentence = findings(jettag.frontier(tmp_path, max_gap=limit).comparisons[0])[0]
    assert best["run"] in sentence
    signed = norm(best["signed_gap_percent"], best["gap_percent_error"])
    probability = float(re.search(r"with probability (\d\.\d+)", sentence)[1])
    assert probability == pytest.approx(signed.cdf(limit) - signed.cdf(-limit), abs=0.04)
    assert findings(jettag.frontier(tmp_path, max_gap=1e-6).comparisons[0])[0].startswith("No tagger")


def test_herwig_and_vincia_rank_taggers_differently(tmp_path):
    """The angularity moves least under Herwig and most under Vincia, but only the full samples can tell."""
    assert jettag.benchmark(EXPERTS, data={"max_jets": 1000}, out=tmp_path / "few").disagreements == []
    if SHARED.is_dir():
        (sentence,) = jettag.benchmark(
            EXPERTS, data=SHARED / "jets" / "qg", out=tmp_path / "all"
        ).disagreements
        assert re.match("herwig and vincia rank .*: angularity .* more resilient than multiplicity", sentence)


def test_seed_spread_stands_apart(tmp_path, data):
    rows = jettag.benchmark(
        [SMALL_PFN, {"name": "angularity"}], data=data, recipe=BRIEF, seeds=3, out=tmp_path
    ).rows
    networks = [row for row in rows if row["family"] == "pfn"]
    assert sorted(row["tagger"] for row in networks) == [f"PFN (8, 16), seed {seed}" for seed in range(3)]
    assert networks[0]["auc_nominal_seed_spread"] == pytest.approx(
        np.std([r["auc_nominal"] for r in networks], ddof=1)
    )
    assert [(row["seeds"], row["auc_nominal_seed_spread"]) for row in rows if row not in networks] == [
        (1, None)
    ]


def test_paired_differences_and_pt_bins(tmp_path, data):
    jettag.benchmark([{"name": "multiplicity", "min_pt": [0, 1]}], data=data, out=tmp_path)
    outcome = jettag.frontier(tmp_path, pt_bins=[500, 520, 551, 600])
    (pair,) = read_csv(tmp_path / "differences.csv")
    files = (tmp_path / "runs" / pair[key] / "scores" / "pythia.parquet" for key in ("run", "other"))
    first, second = (pq.read_table(file, filters=[("split", "=", "test")]).to_pydict() for file in files)
    covariance = stats.auc_covariance(first["label"], [first["logit"], second["logit"]])
    assert float(pair["auc_difference_error"]) == pytest.approx(
        np.sqrt([1, -1] @ covariance @ [1, -1]), rel=1e-3
    )
    assert float(pair["auc_difference_error"]) < outcome.rows[0]["auc_nominal_error"] / 2

    low, _, empty = (row for row in read_csv(tmp_path / "by_pt.csv") if row["run"] == pair["run"])
    inside = (np.array(first["jet_pt"]) >= 500) & (np.array(first["jet_pt"]) < 520)
    assert float(low["auc_nominal"]) == pytest.approx(
        roc_auc_score(first["label"], first["logit"], sample_weight=inside)
    )
    assert empty["auc_nominal"] == ""


def test_the_working_point_as_axes(tmp_path, data):
    jettag.benchmark(EXPERTS, data=data, out=tmp_path)
    outcome = jettag.frontier(tmp_path, axes="rejection", efficiency=0.7)
    drawn = [
        tuple(p)
        for bars in frontier_figure(outcome.comparisons).axes[0].containers
        for p in bars.lines[0].get_xydata()
    ]
    assert sorted(drawn) == sorted(
        (row["rejection70_nominal"], abs(row["signal_shift_percent"])) for row in outcome.rows
    )
    row = next(row for row in outcome.rows if row["family"] == "angularity")
    file = tmp_path / "runs" / row["run"] / "scores" / "herwig.parquet"
    logits = pq.read_table(file, filters=[("split", "=", "test"), ("label", "=", 1)])["logit"].to_numpy()
    assert row["signal_efficiency_shifted"] == pytest.approx((logits > row["threshold"]).mean())


def test_data_sets_that_share_their_nominal_jets_keep_their_own_results(tmp_path, pythia, herwig):
    def gaps(name, **options):
        outcome = jettag.benchmark(
            EXPERTS[:1], data={"path": tmp_path / name} | options, out=tmp_path / "out"
        )
        return {(row["data"], row["shifted"], row["run"]): row["gap_percent"] for row in outcome.rows}

    for name, part in (("a", herwig[:700]), ("b", herwig[700:])):
        write_parquet(tmp_path / name / "pythia.parquet", pythia)
        write_parquet(tmp_path / name / "herwig.parquet", part)
    first, both = gaps("a"), gaps("b")
    assert first.items() < both.items()
    assert len(set(both.values())) == 4
    assert gaps("a") == both

    write_parquet(tmp_path / "c" / "old.parquet", pythia)
    write_parquet(tmp_path / "c" / "pythia.parquet", herwig[700:])
    renamed = gaps("c", nominal="old")
    assert {gap for key, gap in renamed.items() if key[0] == "c"} == {
        gap for key, gap in both.items() if key[0] == "b"
    }


def test_names_show_what_differs_and_only_the_users_limits_cap(tmp_path, data):
    scan = [SMALL_PFN | {"recipe": {"max_epochs": [1, 21]}}]
    assert len(jettag.benchmark(scan, data=data, out=tmp_path, dry_run=True).jobs) == 2
    rows = jettag.benchmark(scan, data=data, recipe=BRIEF, out=tmp_path).rows
    assert sorted(row["tagger"] for row in rows) == [f"PFN (8, 16), max_epochs={epochs}" for epochs in (1, 2)]
