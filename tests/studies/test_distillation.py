import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import norm, t

import jettag
from jettag import stats
from jettag.cli.main import main
from jettag.stats.lines import beats, gap_on_curve, gap_on_frontier, mixed_logits
from tests.helpers import BRIEF, SMALL_PFN


def test_mixed_logits(random):
    first, second = random.normal(0, 3, (2, 100))
    assert expit(mixed_logits(first, second, 0.3)) == pytest.approx(0.3 * expit(first) + 0.7 * expit(second))
    assert np.diff(mixed_logits(np.array([800.0, 900]), np.array([800.0, 900]), 0.5)) == pytest.approx(100)


def test_the_line_joins_undominated_points():
    points = np.array([[0.6, 0.7, 0.8, 0.9], [1, 4, 2, 9]])
    assert [gap_on_frontier(auc, *points) for auc in (0.5, 0.7, 0.85, 0.95)] == pytest.approx(
        [0, 1.5, 5.5, 9]
    )


def test_a_contour_is_followed_where_it_falls_or_turns_back():
    points = np.array([[0.7, 0.9, 0.8], [8, 2, 1]])
    assert [gap_on_curve(auc, *points) for auc in (0.6, 0.75, 0.85, 1)] == pytest.approx([4, 6.5, 1.5, 2])


def test_a_verdict_counts_jets_and_seeds():
    def verdict(gaps, error):
        auc, gap = np.array([0.7, 0.9, *[0.8] * len(gaps)]), np.array([2, 6, *gaps])
        variances = np.zeros((3, len(auc)))
        variances[2, 2:] = (0.8 * error / 100) ** 2
        tradeoff = stats.Tradeoff(np.array([auc, auc, auc * (1 - gap / 100)]), np.diag(variances.ravel()))
        return beats(tradeoff, [(2 + seed, [0, 1]) for seed in range(len(gaps))], gap_on_frontier)

    assert verdict([3.7], 0.3).probability == pytest.approx(norm.cdf(1), abs=0.03)
    over_seeds = verdict([3.4, 3.7, 4.0], 0)
    assert (over_seeds.line, *over_seeds.margin) == pytest.approx((4, 0.3, 0.3 / 3**0.5))
    assert over_seeds.probability == pytest.approx(t.cdf(3**0.5, 2), abs=0.03)


def test_the_contour_ends_at_the_two_models_and_the_report_gains_a_section(tmp_path, data):
    options = {"data": data, "recipe": BRIEF | {"max_epochs": 4}, "seeds": 2, "out": tmp_path}
    study = jettag.distill(students=[SMALL_PFN], model={"name": "pfn"}, **options)
    (row,), results = study.rows, jettag.frontier(tmp_path).rows
    for role, label in (
        ("teacher", "PFN (32, 64)"),
        ("baseline", "PFN (8, 16),"),
        ("student", "PFN (8, 16) distilled"),
    ):
        runs = [result for result in results if result["tagger"].startswith(label)]
        assert len(runs) == (1 if role == "teacher" else 2)
        assert row[f"{role}_auc"] == pytest.approx(np.mean([run["auc_nominal"] for run in runs]))
        assert row[f"{role}_gap_percent"] == pytest.approx(np.mean([run["gap_percent"] for run in runs]))
    assert all(path.stat().st_size for path in study.written)
    assert study.section.sentences[0] in (tmp_path / "report.html").read_text()


def test_an_ensemble_teacher_on_the_command_line(tmp_path, folder, capsys):
    teachers = [
        jettag.train(model, data=folder, out=tmp_path).path for model in ("angularity", "multiplicity")
    ]
    (tmp_path / "one.yaml").write_text("- {name: efn, latent: 8, width: 16}")
    keys = [
        f"teacher=[{teachers[0]},{teachers[1]}]",
        f"students={tmp_path}/one.yaml",
        "seeds=1",
        "recipe.max_epochs=3",
    ]
    main(["distill", *keys, f"data.path={folder}", f"out={tmp_path}"])
    assert "students of angularity beta=1 + multiplicity" in capsys.readouterr().out


def test_the_parts_of_a_gap_add_up(tmp_path, data):
    recipe = BRIEF | {"max_epochs": 8}
    jettag.benchmark([{"name": "angularity"}, SMALL_PFN], data=data, recipe=recipe, out=tmp_path)
    before = sorted((tmp_path / "runs").iterdir())
    study = jettag.difficulty(data=data, out=tmp_path)
    for row in study.rows:
        assert row["difficulty"] + row["transfer_loss"] == pytest.approx(
            row["auc_nominal"] - row["auc_shifted"]
        )
        assert (row["transfer_loss"] == 0) == row["tagger"].startswith("angularity")
    helpers = [run.config for run in jettag.runs.folder.finished_runs(tmp_path / "difficulty")]
    sizes = {config.saw_shifted: sum(seen.jets for seen in config.trained_on) for config in helpers}
    assert sizes["none"] == sizes["labelled"] == study.rows[-1]["equal_training_jets"]
    assert sorted((tmp_path / "runs").iterdir()) == before
    assert "Why there is a gap" in (tmp_path / "report.html").read_text()


def test_a_teacher_needs_scores_of_the_training_jets(tmp_path, data):
    run = jettag.train("multiplicity", data=data, out=tmp_path)
    tables = [pd.read_parquet(file).assign(sample=file.stem) for file in run.scores_files]
    pd.concat(tables).query("split != 'train'").to_parquet(tmp_path / "scores.parquet")
    added = jettag.add("outside", tmp_path / "scores.parquet", out=tmp_path)
    with pytest.raises(jettag.JettagError, match="no scores of the pythia training jets"):
        jettag.distill(added, data=data, out=tmp_path)


@pytest.mark.parametrize("study", ["distill", "difficulty", "kappa"])
def test_a_study_refuses_one_shifted_class_before_it_trains(tmp_path, pythia, herwig, study):
    with pytest.raises(jettag.JettagError, match=r"one class|both classes"):
        getattr(jettag, study)(
            data={"samples": {"pythia": pythia, "herwig": herwig[herwig.label == 1]}}, out=tmp_path
        )
    assert not [*tmp_path.iterdir()]
