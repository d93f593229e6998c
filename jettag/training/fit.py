"""From a model's settings to a trained tagger."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from jettag.data.samples import Sample
from jettag.data.splits import TRAIN, VALIDATION
from jettag.errors import JettagError
from jettag.models.base import Model, Tagger
from jettag.training.feed import Feed
from jettag.training.lessons import Source, lesson
from jettag.training.objective import Objective
from jettag.training.optimizers import make_optimizers
from jettag.training.recipe import Recipe
from jettag.training.state import Epoch, TrainingState, snapshot

_CALIBRATION_JETS = 10_000


@dataclass(frozen=True)
class Course:
    """All that decides a network's weights."""

    model: Model
    recipe: Recipe
    seed: int
    sources: list[Source]
    objective: Objective = field(default_factory=Objective)
    starting_weights: dict[str, Tensor] | None = None


def fit_feature(model: Model, sample: Sample, device: torch.device) -> Tagger:
    """Fit a model that needs no gradient steps, on the training jets."""
    with torch.random.fork_rng(devices=[]):
        tagger = model.build(rich_inputs=False).to(device)
    jets = Feed(tagger, lesson([Source(sample)], TRAIN, Objective()), device, reused=False)
    tagger.solve(jets.in_order(), jets.targets["label"], jets.targets["weight"])
    return tagger


def fit_network(
    course: Course,
    device: torch.device,
    checkpoint: Path,
    report: Callable[[Epoch], None] = lambda epoch: None,
    logger: Mapping[str, Any] | None = None,
    rank: tuple[int, int] = (0, 1),
) -> tuple[Tagger, list[Epoch]]:
    """Train, from the checkpoint if there is one. The tagger ends with its best validation weights."""
    from jettag.training.loop import Training

    recipe, objective = course.recipe, course.objective
    with torch.random.fork_rng(devices=[] if device.type == "cpu" else [device]):
        torch.manual_seed(course.seed)
        tagger = course.model.build(recipe.rich_inputs).to(device)
        if not list(tagger.parameters()):
            raise JettagError(f"{course.model.label} has no parameters to train")
        if recipe.dropout is not None:
            tagger.set_dropout(recipe.dropout)
        training, validation = (
            Feed(tagger, lesson(course.sources, split, objective, recipe.train_jets), device)
            for split in (TRAIN, VALIDATION)
        )
        if course.starting_weights:
            tagger.load_state_dict(course.starting_weights)
        else:
            tagger.calibrate(
                training.take(np.arange(0, len(training), len(training) // _CALIBRATION_JETS + 1))
            )
        state = TrainingState(tagger, make_optimizers(tagger, recipe), snapshot(tagger))
        if checkpoint.exists():
            state.load(checkpoint)

        def after_epoch(epoch: Epoch) -> None:
            if rank[0] == 0:
                state.save(checkpoint)
                report(epoch)

        loop = Training(tagger, state, (training, validation), recipe, objective, course.seed, after_epoch)
        loop.run(logger, rank[1])
    tagger.load_state_dict(state.best_weights)
    return tagger, state.history
