"""From a model's settings to a trained tagger."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from jettag import stats
from jettag.data.samples import Sample
from jettag.data.splits import TRAIN, VALIDATION
from jettag.errors import JettagError
from jettag.models.base import Model, Tagger
from jettag.training.feed import Feed
from jettag.training.recipe import Recipe
from jettag.training.scoring import score_jets
from jettag.training.state import Epoch, TrainingState, snapshot

_CALIBRATION_JETS = 10_000


def fit_feature(model: Model, sample: Sample, device: torch.device) -> Tagger:
    """Point an expert feature so that the signal of the training jets scores higher."""
    tagger, rows = model.build(rich_inputs=False), sample.rows(TRAIN)
    values = score_jets(tagger, sample.jets, device)[rows]
    if stats.auc(sample.label[rows], values, sample.jets.weight[rows]).value < 0.5:
        tagger.get_buffer("sign").neg_()
    return tagger


def fit_network(
    model: Model,
    recipe: Recipe,
    seed: int,
    sample: Sample,
    device: torch.device,
    checkpoint: Path,
    report: Callable[[Epoch], None] = lambda epoch: None,
) -> tuple[Tagger, list[Epoch]]:
    """Train, from the checkpoint if there is one. The tagger ends with its best validation weights."""
    from jettag.training.loop import Training

    rows = sample.rows(TRAIN)[: recipe.train_jets]
    if (np.bincount(sample.label[rows], sample.jets.weight[rows], minlength=2) <= 0).any():
        raise JettagError(f"recipe.train_jets={recipe.train_jets} leaves one class without training jets")
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device]):
        torch.manual_seed(seed)
        tagger = model.build(recipe.rich_inputs).to(device)
        training_jets = Feed(tagger, sample.jets, rows, device)
        validation_jets = Feed(tagger, sample.jets, sample.rows(VALIDATION), device)
        tagger.calibrate(training_jets.take(np.arange(0, len(rows), len(rows) // _CALIBRATION_JETS + 1)))
        optimizer = torch.optim.AdamW(tagger.parameters(), weight_decay=recipe.weight_decay, fused=True)
        state = TrainingState(tagger, optimizer, snapshot(tagger))
        if checkpoint.exists():
            state.load(checkpoint)

        def after_epoch(epoch: Epoch) -> None:
            state.save(checkpoint)
            report(epoch)

        Training(tagger, state, (training_jets, validation_jets), recipe, seed, after_epoch).run()
    tagger.load_state_dict(state.best_weights)
    return tagger, state.history
