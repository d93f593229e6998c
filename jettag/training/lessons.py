"""The jets that a network learns from, with their targets."""

from dataclasses import dataclass, replace

import numpy as np

from jettag.data.jets import Array, Jets
from jettag.data.samples import Sample
from jettag.data.splits import TRAIN
from jettag.errors import JettagError
from jettag.training.objective import Objective


@dataclass(frozen=True)
class Lesson:
    jets: Jets
    rows: Array
    targets: dict[str, Array]
    """For those rows, in float32."""


@dataclass(frozen=True)
class Source:
    """A sample that takes part in a training, with the teacher's logits of all its jets."""

    sample: Sample
    share: float = 1
    shifted: bool = False
    teacher: Array | None = None
    only_label: int | None = None

    def rows(self, split: int, at_most: int | None) -> Array:
        """`at_most` training jets are evenly spaced, as files may be sorted by class."""
        rows = self.sample.rows(split)
        if self.only_label is not None:
            rows = rows[self.sample.label[rows] == self.only_label]
        if split == TRAIN and at_most and at_most < len(rows):
            return rows[np.arange(at_most) * len(rows) // at_most]
        return rows


def lesson(sources: list[Source], split: int, objective: Objective, at_most: int | None = None) -> Lesson:
    """The weights have a mean of 1, and each sample has its share of them."""
    parts = [_part(source, source.rows(split, at_most), objective) for source in sources]
    total = sum(len(part.rows) for part in parts)
    for source, part in zip(sources, parts, strict=True):
        part.targets["weight"] *= source.share * total / part.targets["weight"].sum()
    targets = {
        key: np.concatenate([p.targets[key] for p in parts], dtype=np.float32) for key in parts[0].targets
    }
    if len(parts) == 1:
        return replace(parts[0], targets=targets)
    shared = [name for name in parts[0].jets.particles if all(name in part.jets.particles for part in parts)]
    return Lesson(
        Jets.concatenate([p.jets.keeping(shared)[p.rows] for p in parts]), np.arange(total), targets
    )


def _part(source: Source, rows: Array, objective: Objective) -> Lesson:
    sample = source.sample
    targets = {"label": sample.label[rows], "weight": sample.jets.weight[rows]}
    if objective.reweights:
        if not targets["weight"].sum() > 0:
            raise JettagError(f"{sample.name}: has no {objective.reweights} jets to train a reweighter on")
        return Lesson(sample.jets, rows, targets | {"label": np.full(len(rows), source.shifted)})
    if source.shifted and objective.shifted == "unlabelled":
        targets["label"] = np.zeros(len(rows))
    elif (np.bincount(targets["label"], targets["weight"], minlength=2) <= 0).any():
        raise JettagError(f"{sample.name}: one class has no jets to train on; see recipe.train_jets")
    if objective.shifted != "none":
        targets["shifted"] = np.full(len(rows), source.shifted)
    if source.teacher is not None:
        targets["teacher"] = source.teacher[rows]
    return Lesson(sample.jets, rows, targets)
