import math
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import jettag
from jettag import JettagError
from jettag.data.augmentation import smear
from jettag.data.batch import Packed
from jettag.data.datasets import load_dataset
from jettag.data.preprocessing import centre
from jettag.data.splits import TEST
from jettag.training.objective import Objective
from tests.helpers import BRIEF, SMALL_PFN, logits_in


def loss(objective, logits, **targets):
    targets = {name: torch.tensor(values, dtype=torch.float64) for name, values in targets.items()}
    return float(objective.loss(torch.tensor(logits, dtype=torch.float64), targets, len(logits)))


def test_distillation_loss_by_hand():
    # At T = 2, logits of ln 9 and ln 4 are the chances 3/4 and 2/3.
    soft = 4 * (3 / 4 * math.log(9 / 8) + 1 / 4 * math.log(3 / 4))
    jets = {"logits": [math.log(4), 5], "teacher": [math.log(9), 5], "label": [0, 1], "weight": [2, 0]}
    objective = Objective(teacher=["run"], temperature=2)
    assert loss(objective, **jets) == pytest.approx(soft)
    mixed = objective.model_copy(update={"hard_share": 0.25})
    assert loss(mixed, **jets) == pytest.approx(0.75 * soft + 0.25 * math.log(5))
    assert loss(objective, [5], teacher=[5], label=[0], weight=[1]) == pytest.approx(0)


def test_penalty_by_hand():
    def penalty(shifted):
        jets = {"label": [1, 1, 0, 0] * 2, "shifted": shifted, "weight": [1] * 8}
        logits = [math.log(p / (1 - p)) for p in (0.9, 0.7, 0.3, 0.1, 0.8, 0.6, 0.5, 0.3)]
        plain, penalised = (loss(Objective(shifted="labelled", penalty=p), logits, **jets) for p in (0, 10))
        return penalised - plain

    assert penalty([0] * 4 + [1] * 4) == pytest.approx(10 * (0.6 - 0.3) / 0.0201**0.5)
    assert penalty([1] * 4 + [0] * 4) == penalty([0] * 8) == 0


def test_smearing_has_its_width_and_leaves_its_input_alone(pythia, random):
    centred = centre(Packed.of(pythia))
    smeared = smear(centred, 0.1, random)
    steps = np.stack([smeared[name] - centred[name] for name in ("dy", "dphi")])
    assert np.cov(steps) == pytest.approx(0.01 * np.eye(2), abs=2e-4)


@pytest.fixture
def train(tmp_path, data):
    return lambda objective="labels", model=SMALL_PFN, data=data, **recipe: jettag.train(
        model, data=data, recipe=BRIEF | recipe, objective=objective, out=tmp_path
    )


def test_a_student_follows_its_teacher_and_not_the_labels(train):
    teacher = train(model="angularity")
    student, baseline = (
        train({"name": "distill", "teacher": teacher, "temperature": 0.05}, max_epochs=6),
        train(max_epochs=6),
    )
    follows, ignores = (np.corrcoef(logits_in(run), logits_in(teacher))[0, 1] for run in (student, baseline))
    assert follows > max(0.95, ignores + 0.1)


def test_what_was_seen_is_recorded_inherited_and_kept_off_the_frontier(train, tmp_path):
    plain, pooled = train(), train("pooled")
    unlabelled = train({"name": "distill", "teacher": plain, "shifted": "unlabelled"})
    runs = [
        plain,
        unlabelled,
        pooled,
        train({"name": "distill", "teacher": [plain, pooled]}),
        train({"start_from": pooled}),
    ]
    rows = {row["run"]: row for row in jettag.frontier(tmp_path).rows}
    assert [rows[run.path.name]["saw_shifted"] for run in runs] == ["none", "unlabelled", *["labelled"] * 3]
    assert [name for name, row in rows.items() if row["p_on_frontier"] or row["on_frontier"]] == [
        plain.path.name
    ]
    assert all(
        row["p_on_frontier"] is not None for row in jettag.frontier(tmp_path, saw_shifted="labelled").rows
    )


def test_only_the_adapted_samples_training_side_is_used(train, data, herwig):
    def with_labels(label):
        return {"samples": data["samples"] | {"herwig": replace(herwig, label=label)}}

    is_test = load_dataset(data).adapted.split == TEST
    assert_array_equal(
        logits_in(train("pooled", data=with_labels(herwig.label ^ is_test))), logits_in(train("pooled"))
    )
    students = []
    for jets in (data, with_labels(1 - herwig.label)):
        objective = {
            "name": "distill",
            "teacher": train(data=jets),
            "shifted": "unlabelled",
            "hard_share": 0.5,
        }
        students.append(train(objective, data=jets))
    assert students[0] != students[1]
    assert_array_equal(*map(logits_in, students))


def test_fine_tuning_starts_from_the_run(train):
    start = train()
    assert_allclose(logits_in(train({"start_from": start}, learning_rate=1e-9)), logits_in(start), atol=1e-4)


def test_a_moved_teacher_trains_nothing_and_a_foreign_one_is_refused(train, data, tmp_path):
    teacher = train(model="multiplicity")
    student = train({"name": "distill", "teacher": teacher})
    assert (
        train(
            {"name": "distill", "teacher": shutil.copytree(teacher, tmp_path / "moved" / teacher.path.name)}
        )
        == student
    )
    with pytest.raises(JettagError, match="has no scores of these pythia jets"):
        train({"name": "distill", "teacher": teacher}, data=data | {"max_jets": 1000})
    with pytest.raises(JettagError, match="is not a EFN"):
        train({"start_from": student}, model="efn")


def test_dropout_acts_in_training_alone(train, pythia):
    run = train(dropout=0.3)
    assert not np.allclose(logits_in(run), logits_in(train()))
    assert_array_equal(jettag.load_tagger(run).score(pythia), logits_in(run))


def test_a_renamed_teacher_is_refused(train, tmp_path):
    renamed = shutil.copytree(train(model="multiplicity"), tmp_path / "counting-best")
    with pytest.raises(jettag.JettagError, match="hash that ends"):
        train({"name": "distill", "teacher": renamed})


def test_a_score_that_is_no_logit_is_calibrated_before_it_teaches(train):
    student = train({"name": "distill", "teacher": train(model="multiplicity")})
    assert abs(logits_in(student).mean()) < 0.5  # the teacher's scores average -40
