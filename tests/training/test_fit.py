from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

from jettag import stats
from jettag.data.batch import CPU
from jettag.data.samples import Sample
from jettag.data.splits import TEST, VALIDATION
from jettag.models import choose_model
from jettag.training import feed
from jettag.training.batching import batches_per_epoch, epoch_batches
from jettag.training.fit import Course, fit_feature, fit_network
from jettag.training.lessons import Lesson, Source
from jettag.training.recipe import choose_recipe
from tests.helpers import BRIEF, SMALL_PFN, scores


@pytest.fixture
def fit(pythia, tmp_path_factory):
    def fit(jets=pythia, model=SMALL_PFN, seed=0, checkpoint=None, report=lambda epoch: None, **recipe):
        checkpoint = checkpoint or tmp_path_factory.mktemp("fit") / "checkpoint"
        course = Course(
            choose_model(model), choose_recipe(BRIEF | recipe), seed, [Source(Sample("pythia", jets, 0.125))]
        )
        tagger, history = fit_network(course, CPU, checkpoint, report)
        return scores(tagger, pythia), history

    return fit


def test_the_seed_decides_the_scores_and_the_callers_generator_is_untouched(fit):
    state = torch.get_rng_state()
    assert_array_equal(fit()[0], fit()[0])
    assert not np.allclose(fit()[0], fit(seed=1)[0])
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize("model", [SMALL_PFN, "part"])
def test_a_resumed_training_equals_an_unbroken_one(fit, pythia, tmp_path, model):
    def interrupt(epoch):
        raise KeyboardInterrupt

    options, seen = {"jets": pythia[:400], "model": model, "max_epochs": 3}, []
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=tmp_path / "checkpoint", report=interrupt, **options)
    assert_array_equal(
        fit(checkpoint=tmp_path / "checkpoint", report=seen.append, **options)[0], fit(**options)[0]
    )
    assert [epoch.epoch for epoch in seen] == [2, 3]


def test_streamed_jets_train_like_resident_ones(fit, monkeypatch):
    resident = fit()[0]
    monkeypatch.setattr(feed, "_HOST_BYTES", 0)
    np.testing.assert_allclose(fit()[0], resident, atol=1e-3)


def test_early_stopping_restores_the_best_weights(fit, pythia):
    logits, history = fit(name="paper", model="dnn", max_epochs=100, patience=3, train_jets=500)
    best = min(history, key=lambda epoch: epoch.validation_loss)
    assert len(history) == best.epoch + 3 < 100
    rows = Sample("pythia", pythia, 0.125).rows(VALIDATION)
    loss = np.logaddexp(0, np.where(pythia.label, -logits, logits))[rows].mean()
    assert loss == pytest.approx(best.validation_loss, rel=1e-5)


def test_test_jets_steer_nothing(fit, pythia):
    is_test = Sample("pythia", pythia, 0.125).split == TEST
    particles = {
        **pythia.particles,
        "y": pythia.particles["y"] * np.repeat(1 + is_test, pythia.counts).astype("f"),
    }
    changed = replace(pythia, particles=particles, label=pythia.label ^ is_test, weight=1.0 + 9 * is_test)
    assert_array_equal(fit(changed)[0], fit()[0])


def test_weights_enter_the_loss_and_the_sign(fit, pythia):
    flipped = np.arange(len(pythia)) % 4 > 0
    misleading = replace(pythia, label=pythia.label ^ flipped)
    for weight, right_way in ((np.ones(len(pythia)), False), (np.where(flipped, 1e-9, 1e-6), True)):
        jets = replace(misleading, weight=weight)
        feature = fit_feature(choose_model("multiplicity"), Sample("pythia", jets, 0.125), CPU)
        for logits in (fit(jets, max_epochs=6)[0], scores(feature, pythia)):
            auc = stats.auc(pythia.label, logits).value
            assert auc > 0.7 if right_way else auc < 0.3


def test_bf16_training_learns_and_scores_in_float32(fit, pythia):
    logits, _ = fit(precision="bf16", max_epochs=6)
    assert len(np.unique(logits)) > 0.99 * len(logits)
    assert stats.auc(pythia.label, logits).value > 0.8


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::torch")
def test_compiled_training_follows_the_eager_one(fit):
    np.testing.assert_allclose(fit(compile=True)[0], fit()[0], atol=5e-3)


def test_the_paper_recipe_is_the_papers():
    expected = {"name": "paper", "learning_rate": 1e-3, "batch_size": 500, "max_epochs": 500, "patience": 10}
    assert choose_recipe("paper").model_dump(exclude_defaults=True) == expected


@pytest.mark.parametrize(("jets", "sizes"), [(201, [100, 101]), (202, [100, 100, 2]), (2, [2])])
def test_no_batch_is_a_lone_jet(pythia, random, monkeypatch, jets, sizes):
    monkeypatch.setattr(feed, "BLOCK_PARTICLES", 1)
    lesson = Lesson(pythia, np.arange(jets), {"id": np.arange(jets)})
    source, recipe = feed.Feed(choose_model("pfn").build(True), lesson, CPU), choose_recipe(BRIEF)
    batches = [batch.targets["id"] for batch in epoch_batches(source, recipe, random)]
    assert [len(batch) for batch in batches] == sizes
    assert (len(batches), sorted(torch.cat(batches).tolist())) == (
        batches_per_epoch(source, recipe),
        list(range(jets)),
    )
