import csv
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

import jettag
from jettag import stats
from jettag.report.figure import frontier_figure
from tests.helpers import write_parquet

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
