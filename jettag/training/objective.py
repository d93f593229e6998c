"""What a network is trained to do, and on which samples."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from jettag.errors import JettagError
from jettag.settings import Choice, FullPath, PathList, Settings, choose

Share = Annotated[float, Field(ge=0, le=1)]
Targets = Mapping[str, Tensor]
"""Per jet: `label` and `weight`; with a teacher its logit, `teacher`; with shifted jets, `shifted`."""


class Objective(Settings):
    name: str = "labels"
    teacher: PathList = []  # noqa: RUF012
    temperature: PositiveFloat = 1
    hard_share: Share = 0
    shifted: Literal["none", "unlabelled", "labelled"] = "none"
    shifted_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    penalty: NonNegativeFloat = 0
    start_from: FullPath | None = None
    reweights: Literal["background", "signal"] | None = None
    """Instead of the classes, it learns to tell shifted from nominal jets of this class."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.name == "distill" and not self.teacher:
            raise ValueError("distillation needs objective.teacher=RUN")
        if self.shifted == "unlabelled" and not self.teacher:
            raise ValueError("unlabelled shifted jets need a teacher")
        if self.penalty and (self.shifted != "labelled" or self.shifted_share == 1):
            raise ValueError("a penalty needs labelled jets of both samples")
        if self.reweights and (self.shifted != "labelled" or self.penalty or self.teacher):
            raise ValueError("a reweighter needs labelled shifted jets, and takes no penalty or teacher")
        return self

    @property
    def identity(self) -> dict[str, Any]:
        """Other runs count by their hashes, wherever their folders are."""
        options = self.model_dump(exclude_defaults=True, exclude={"name"})
        hashes = {
            "teacher": sorted(map(_hash, self.teacher)),
            "start_from": self.start_from and _hash(self.start_from),
        }
        return {key: hashes.get(key, value) for key, value in options.items()}

    @property
    def label(self) -> str:
        if self.reweights:
            return f"{self.reweights} reweighter"
        words = ["distilled"] * bool(self.teacher) + ["fine-tuned"] * bool(self.start_from)
        if self.temperature != 1 or self.hard_share:
            words.append(f"T={self.temperature:g} hard={self.hard_share:g}")
        if self.shifted != "none":
            words.append(f"{100 * self.shifted_share:g}% {self.shifted} shifted")
        return " ".join(words + [f"penalty={self.penalty:g}"] * bool(self.penalty))

    def loss(self, logits: Tensor, targets: Targets, jets: int) -> Tensor:
        """These jets' part of the mean loss of `jets` in all. With a penalty, they must be all of them."""
        label, weight = targets["label"], targets["weight"]
        hard = cross_entropy(logits, label, reduction="none")
        if self.shifted == "unlabelled":
            hard = hard * (1 - targets["shifted"])
        losses = hard
        if self.teacher:
            soft = self.temperature**2 * divergence(
                targets["teacher"] / self.temperature, logits / self.temperature
            )
            losses = torch.lerp(soft, hard, self.hard_share)
        total = losses @ weight / jets
        return total + self.penalty * _excess_separation(logits, targets) if self.penalty else total


def divergence(teacher: Tensor, student: Tensor) -> Tensor:
    """KL(teacher || student) between two-class distributions, from their logits."""
    soft = teacher.sigmoid()
    return cross_entropy(student, soft, reduction="none") - cross_entropy(teacher, soft, reduction="none")


def _excess_separation(logits: Tensor, targets: Targets) -> Tensor:
    """By how much the classes lie further apart on nominal jets than on shifted ones.

    The distance of their mean outputs is in units of their spread, so shrinking the outputs gains nothing.
    """
    label, shifted, output = targets["label"], targets["shifted"], logits.sigmoid()
    groups = torch.stack([side * kind for side in (1 - shifted, shifted) for kind in (label, 1 - label)])
    weights = groups * targets["weight"]
    totals = weights.sum(1)
    means, squares = (weights @ x / totals.clamp_min(1e-12) for x in (output, output.square()))
    variances = (squares - means.square()).clamp_min(0)
    separations = (means[::2] - means[1::2]) / (variances[::2] + variances[1::2] + 1e-4).sqrt()
    return (separations[0] - separations[1]).relu() * (totals > 0).all()


def _hash(run: Path) -> str:
    if not (found := re.search(r"-([0-9a-f]{12})$", run.resolve().name)):
        raise JettagError(
            f"{run}: a run is known by the hash that ends its folder's name; give that name back"
        )
    return found[1]


def choose_objective(choice: Choice) -> Objective:
    return Objective.parse(choose("objective", choice, "labels"), "objective")
