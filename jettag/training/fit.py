"""From a model's settings to a trained tagger."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from jettag.data.samples import Sample
from jettag.data.splits import TRAIN, VALIDATION
from jettag.errors import JettagError
from jettag.models.base import Model, Tagger
from jettag.training.feed import Feed
from jettag.training.optimizers import make_optimizers
from jettag.training.recipe import Recipe
from jettag.training.state import Epoch, TrainingState, snapshot

_CALIBRATION_JETS = 10_000


def fit_feature(model: Model, sample: Sample, device: torch.device) -> Tagger:
    """Fit a model that needs no gradient steps, on the training jets."""
    with torch.random.fork_rng(devices=[]):
        tagger = model.build(rich_inputs=False).to(device)
    jets = Feed(tagger, sample.jets, sample.rows(TRAIN), device, reused=False)
    tagger.solve(jets.in_order(), jets.label, jets.weight)
    return tagger


def fit_network(
    model: Model,
    recipe: Recipe,
    seed: int,
    sample: Sample,
    device: torch.device,
    checkpoint: Path,
    report: Callable[[Epoch], None] = lambda epoch: None,
    logger: Mapping[str, Any] | None = None,
    rank: tuple[int, int] = (0, 1),
) -> tuple[Tagger, list[Epoch]]:
    """Train, from the checkpoint if there is one. The tagger ends with its best validation weights."""
    from jettag.training.loop import Training

    rows = sample.rows(TRAIN)
    if (wanted := recipe.train_jets or len(rows)) < len(
        rows
    ):  # evenly spaced, as files may be sorted by class
        rows = rows[np.arange(wanted) * len(rows) // wanted]
    if (np.bincount(sample.label[rows], sample.jets.weight[rows], minlength=2) <= 0).any():
        raise JettagError(f"recipe.train_jets={recipe.train_jets} leaves one class without training jets")
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device]):
        torch.manual_seed(seed)
        tagger = model.build(recipe.rich_inputs).to(device)
        training_jets = Feed(tagger, sample.jets, rows, device)
        validation_jets = Feed(tagger, sample.jets, sample.rows(VALIDATION), device)
        tagger.calibrate(training_jets.take(np.arange(0, len(rows), len(rows) // _CALIBRATION_JETS + 1)))
        if not list(tagger.parameters()):
            raise JettagError(f"{model.label} has no parameters to train")
        state = TrainingState(tagger, make_optimizers(tagger, recipe), snapshot(tagger))
        if checkpoint.exists():
            state.load(checkpoint)

        def after_epoch(epoch: Epoch) -> None:
            if rank[0] == 0:
                state.save(checkpoint)
                report(epoch)

        Training(tagger, state, (training_jets, validation_jets), recipe, seed, after_epoch).run(
            logger, rank[1]
        )
    tagger.load_state_dict(state.best_weights)
    return tagger, state.history
