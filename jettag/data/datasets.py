"""From the `data` settings to a Dataset."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, InstanceOf, PositiveInt

from jettag.data.jets import Jets
from jettag.data.loading import load_sample
from jettag.data.matching import match_pt
from jettag.data.overlap import as_variation
from jettag.data.readers import Source, source_of
from jettag.data.readers.layouts import Reading
from jettag.data.readers.paths import entries, stem_of
from jettag.data.readers.selection import first_jets
from jettag.data.samples import Dataset, Sample
from jettag.data.splits import TEST_SHARES
from jettag.errors import JettagError, blame
from jettag.settings import Choice, FullPath, PathList, Settings, choose

log = logging.getLogger(__name__)

BUNDLED = Path(__file__).parent / "bundled"
"""The folder of the bundled jets, with `qg` and `top` in it."""


class Origin(Settings):
    """Where one sample's jets are. With no files, it is the nominal sample read another way."""

    path: PathList = []  # noqa: RUF012
    signal: PathList = []  # noqa: RUF012
    background: PathList = []  # noqa: RUF012
    jets: InstanceOf[Jets] | None = None
    read: Reading = Reading()

    @property
    def files(self) -> Source:
        source = [*source_of(self.path), *source_of(self.signal, 1), *source_of(self.background, 0)]
        for file, count in Counter(file for file, _ in source).items():
            if count > 1:
                raise JettagError(f"{file}: is listed under two of path, signal and background")
        return source

    @property
    def description(self) -> str:
        return ", ".join(map(str, self.path + self.signal + self.background))


def _as_origin(value: object) -> object:
    return value if isinstance(value, Mapping) else {"jets" if isinstance(value, Jets) else "path": value}


class Data(Settings):
    name: str
    path: FullPath | None = None
    bundled: str | None = None
    public: str | None = None
    samples: dict[str, Annotated[Origin, BeforeValidator(_as_origin)]] = {}  # noqa: RUF012
    read: Reading = Reading()
    nominal: str = "pythia"
    adapt_on: str | None = None
    max_jets: PositiveInt | None = None
    match_pt: bool = False


def choose_data(choice: Choice | Path) -> Data:
    options: Any = {"path": choice} if isinstance(choice, Path) else choice
    own_jets = isinstance(options, Mapping) and ("path" in options or "samples" in options)
    return Data.parse(choose("data", options, "folder" if own_jets else "bundled"), "data")


def load_dataset(choice: Data | Choice | Path) -> Dataset:
    data = choice if isinstance(choice, Data) else choose_data(choice)
    name, origins = origins_of(data)
    nominal_name = _named("data.nominal", data.nominal, origins)
    nominal_origin = origins.pop(nominal_name)
    if data.adapt_on is None:
        adapt_on = min(origins) if len(origins) == 1 else "herwig"
    else:
        adapt_on = _named("data.adapt_on", data.adapt_on, origins)

    nominal = Sample(nominal_name, _load(nominal_origin, data), TEST_SHARES["nominal"])
    with blame(nominal_origin.description or nominal_name):
        nominal.check(trains=True)
    shifted = []
    for sample_name, origin in origins.items():
        if not origin.description and origin.jets is None:
            origin = nominal_origin.model_copy(update={"read": nominal_origin.read.changed(origin.read)})
        jets = _load(origin, data)
        with blame(origin.description or sample_name):
            # A variation of the nominal events takes their split, or it would test on trained jets.
            if (varied := as_variation(nominal.jets, jets)) is not None:
                log.info("%s varies the events of %s, and takes their split", sample_name, nominal_name)
                shifted.append(Sample(sample_name, varied, nominal.test_share, shares_events=True))
            else:
                role = "shifted" if sample_name != adapt_on else "nominal" if data.public else "adapt"
                shifted.append(Sample(sample_name, jets, TEST_SHARES[role]))
            shifted[-1].check(trains=False)
    clustering = data.read.changed(nominal_origin.read).jets.model_dump(exclude_unset=True)
    dataset = Dataset(name, nominal, shifted, adapt_on, clustering)
    return match_pt(dataset) if data.match_pt else dataset


def origins_of(data: Data) -> tuple[str, dict[str, Origin]]:
    """The data set's name, and its samples: those of the folder or public set, then those listed."""
    name, origins = data.name, {}
    if data.path and (data.public or data.bundled):
        raise JettagError(f"data={data.name} takes no data.path; use data=folder")
    if data.public:
        from jettag.data.download import fetch_set

        origins = {
            sample: Origin(path=files) for sample, files in fetch_set(data.public, data.max_jets).items()
        }
    elif data.bundled:
        origins = _in_folder(BUNDLED / data.bundled)
    elif data.path:
        name, origins = data.path.resolve().name, _in_folder(data.path)
    elif not data.samples:
        raise JettagError("data=folder needs data.path=DIR, or data.samples.NAME=FILES")
    for sample, origin in data.samples.items():
        if re.search(r"^\.|[/\\]|^$", sample):
            raise JettagError(f"data.samples: '{sample}' cannot name a file of scores")
        if sample.lower() in origins and not origin.description and origin.jets is None:
            origin = origins[sample.lower()].model_copy(update={"read": origin.read})
        origins[sample.lower()] = origin
    return name, origins


def _in_folder(folder: Path) -> dict[str, Origin]:
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "no such folder"
        raise JettagError(
            f"{folder}: {cause}; data.path takes a folder with a file or subfolder per generator"
        )
    found: dict[str, Path] = {}
    for entry in entries(folder):
        if found.setdefault(name := stem_of(entry), entry) != entry:
            raise JettagError(f"{found[name]} and {entry} are both the sample '{name}'")
    if not found:
        raise JettagError(f"{folder}: found no jets")
    return {name: Origin(path=[entry]) for name, entry in found.items()}


def _load(origin: Origin, data: Data) -> Jets:
    if origin.jets is None:
        if not origin.description:
            raise JettagError(f"data.samples.{data.nominal} needs files")
        return load_sample(origin.files, data.read.changed(origin.read), data.max_jets)
    if origin.jets.label is None or not len(origin.jets):
        raise JettagError(f"data.samples: {origin.jets} has no labelled jets")
    jets = origin.jets
    if (np.diff(jets.id) <= 0).any():  # shuffled, or joined from several sources
        jets = replace(jets, id=np.arange(len(jets)))
    return Jets.concatenate(list(first_jets([jets], data.max_jets, both_classes=True)))


def _named(key: str, name: str, samples: Iterable[str]) -> str:
    if name.lower() not in samples:
        raise JettagError(f"{key}={name}: no such sample; choices: {', '.join(samples)}")
    return name.lower()
