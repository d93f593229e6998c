"""A data set: the nominal sample that trains, and the shifted samples that test."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from jettag.data.jets import Array, Jets
from jettag.data.preprocessing import jet_kinematics
from jettag.data.splits import SPLITS, TRAIN, split_of
from jettag.errors import JettagError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sample:
    name: str
    jets: Jets
    test_share: float
    shares_events: bool = False
    """Whether it varies the nominal sample's own events, so that their errors are correlated."""

    @cached_property
    def split(self) -> Array:
        return split_of(self.jets.event, self.test_share)

    @cached_property
    def kinematics(self) -> dict[str, Array]:
        return jet_kinematics(self.jets)

    @property
    def label(self) -> Array:
        if self.jets.label is None:
            raise JettagError("has no labels")
        return self.jets.label

    @property
    def has_both_classes(self) -> bool:
        return bool(np.ptp(self.label))

    def rows(self, split: int) -> Array:
        return np.flatnonzero(self.split == split)

    def check(self, trains: bool) -> None:
        """Refuse jets that cannot be trained on or measured, and report what is unusual."""
        label, weight = self.label, self.jets.weight
        classes = {int(label.min()), int(label.max())}
        if len(classes) == 1:
            if trains:
                raise JettagError(
                    f"all {len(label):,} jets have label {label[0]}, but both classes are needed"
                )
            log.warning(
                "%s: all jets have label %d, so it has an efficiency shift but no AUC", self.name, label[0]
            )
        if empty := np.count_nonzero(self.jets.counts == 0):
            log.warning("%s: %d jets have no particles; they are kept", self.name, empty)
        cell = 2 * self.split + label
        counts, weights = np.bincount(cell[weight != 0], minlength=6), np.bincount(cell, weight, minlength=6)
        for index in range(0 if trains else 2 * (TRAIN + 1), 6):
            which = f"{SPLITS[index // 2]} jets with label {index % 2}"
            if weights[index] <= 0 and (cell == index).any():
                raise JettagError(
                    f"the weights of its {which} sum to {weights[index]:g}, and must be positive"
                )
            if counts[index] < 2 and index % 2 in classes:
                events = len(np.unique(self.jets.event))
                raise JettagError(
                    f"too few {which}: {counts[index]} of {len(label):,} jets in {events:,} events"
                )


@dataclass(frozen=True)
class Dataset:
    name: str
    nominal: Sample
    shifted: list[Sample]
    adapt_on: str | None = None
    clustering: dict[str, Any] = field(default_factory=dict)
    """What was set of how HepMC events become jets."""

    def with_shifted(self) -> "Dataset":
        if not self.shifted:
            raise JettagError(f"{self.name}: a frontier needs a shifted sample beside {self.nominal.name}")
        return self

    @property
    def adapted(self) -> Sample:
        """The one shifted sample that training may use."""
        for sample in self.shifted:
            if sample.name == self.adapt_on:
                return sample
        raise JettagError("training on shifted jets needs data.adapt_on=SAMPLE")

    @property
    def samples(self) -> list[Sample]:
        return [self.nominal, *self.shifted]

    @property
    def digests(self) -> str:
        return repr(
            [self.name, *((sample.name, sample.jets.digest, sample.test_share) for sample in self.samples)]
        )
