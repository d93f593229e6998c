"""A data set: the nominal sample that trains, and the shifted samples that test."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import InstanceOf, PositiveInt

from jettag.data.jets import Array, Jets
from jettag.data.preprocessing import jet_kinematics
from jettag.data.readers import is_jet_file, read_jets
from jettag.data.splits import SPLITS, TEST_SHARES, TRAIN, split_of
from jettag.errors import JettagError, blame
from jettag.files import as_path
from jettag.settings import Choice, Settings, choose

log = logging.getLogger(__name__)

BUNDLED = Path(__file__).parent / "bundled"


class Data(Settings):
    name: str
    path: Path | None = None
    bundled: str | None = None
    samples: dict[str, InstanceOf[Jets] | Path] = {}  # noqa: RUF012
    nominal: str = "pythia"
    adapt_on: str | None = None
    max_jets: PositiveInt | None = None


@dataclass(frozen=True)
class Sample:
    name: str
    jets: Jets
    test_share: float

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

    def rows(self, split: int) -> Array:
        return np.flatnonzero(self.split == split)


@dataclass(frozen=True)
class Dataset:
    name: str
    nominal: Sample
    shifted: list[Sample]

    @property
    def samples(self) -> list[Sample]:
        return [self.nominal, *self.shifted]


def load_dataset(choice: Choice | Path) -> Dataset:
    options: Any = {"path": choice} if isinstance(choice, Path) else choice
    own_jets = isinstance(options, Mapping) and ("path" in options or "samples" in options)
    data = Data.parse(choose("data", options, "folder" if own_jets else "bundled"), "data")
    name, sources = _sources(data)
    nominal = _named("data.nominal", data.nominal, sources)
    shifted = [other for other in sources if other != nominal]
    if data.adapt_on is None:
        adapt_on = shifted[0] if len(shifted) == 1 else "herwig"
    else:
        adapt_on = _named("data.adapt_on", data.adapt_on, {other: sources[other] for other in shifted})

    samples = []
    for sample_name in (nominal, *shifted):
        source = sources[sample_name]
        role = {adapt_on: "adapt", nominal: "nominal"}.get(sample_name, "shifted")
        jets = source[: data.max_jets] if isinstance(source, Jets) else read_jets(source, data.max_jets)
        sample = Sample(sample_name, jets, TEST_SHARES[role])
        with blame(sample_name if isinstance(source, Jets) else source):
            _check(sample, trains=role == "nominal")
        samples.append(sample)
    return Dataset(name, samples[0], samples[1:])


def _sources(data: Data) -> tuple[str, dict[str, Jets | Path]]:
    if data.samples:
        return "samples", {name.lower(): source for name, source in data.samples.items()}
    if data.bundled:
        folder = BUNDLED / data.bundled
    elif data.path:
        folder = as_path(data.path)
    else:
        raise JettagError("data=folder needs data.path=DIR")
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "no such folder"
        raise JettagError(
            f"{folder}: {cause}; data.path takes a folder with a file or subfolder per generator"
        )
    sources: dict[str, Jets | Path] = {}
    for entry in sorted(folder.glob("[!._]*"), key=lambda entry: entry.name.lower()):
        name = (entry.name if entry.is_dir() else entry.stem).lower()
        if not (entry.is_dir() or is_jet_file(entry)):
            log.info("%s is left out: not a format of jets", entry)
        elif sources.setdefault(name, entry) != entry:
            raise JettagError(f"{sources[name]} and {entry} are both the sample '{name}'")
    if not sources:
        raise JettagError(f"{folder}: found no jets")
    return data.name if data.bundled else folder.resolve().name, sources


def _named(key: str, name: str, sources: Mapping[str, object]) -> str:
    if name.lower() not in sources:
        raise JettagError(f"{key}={name}: no such sample; choices: {', '.join(sources)}")
    return name.lower()


def _check(sample: Sample, trains: bool) -> None:
    label, weight = sample.label, sample.jets.weight
    if label.min() == label.max():
        raise JettagError(f"all {len(label):,} jets have label {label[0]}, but both classes are needed")
    cell = 2 * sample.split + label
    counts, weights = np.bincount(cell[weight != 0], minlength=6), np.bincount(cell, weight, minlength=6)
    for index in range(0 if trains else 2 * (TRAIN + 1), 6):
        which = f"{SPLITS[index // 2]} jets with label {index % 2}"
        if weights[index] <= 0 and (cell == index).any():
            raise JettagError(f"the weights of its {which} sum to {weights[index]:g}, and must be positive")
        if counts[index] < 2:
            events = len(np.unique(sample.jets.event))
            raise JettagError(f"too few {which}: {counts[index]} of {len(label):,} jets in {events:,} events")
