"""The per-jet scores of one run on one sample. Every table and figure is drawn from these files."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jettag.data.jets import Array
from jettag.data.samples import Sample
from jettag.data.splits import SPLITS
from jettag.errors import blame
from jettag.files import atomic
from jettag.stats import Roc


class Origin(NamedTuple):
    """Which jets were scored, and how they were split."""

    digest: str
    test_share: str

    @classmethod
    def of(cls, sample: Sample) -> "Origin":
        return cls(sample.jets.digest, str(sample.test_share))


@dataclass(frozen=True)
class Scores:
    sample: str
    origin: Origin
    validation: Roc
    test: Roc


def write_scores(path: Path, sample: Sample, logits: Array) -> None:
    jets = sample.jets
    columns = {
        "jet_id": jets.id,
        "event": jets.event,
        "split": pa.DictionaryArray.from_arrays(sample.split, SPLITS),
        "label": jets.label,
        "weight": jets.weight,
        "logit": logits,
        **sample.kinematics,
    }
    table = pa.table(columns, metadata=Origin.of(sample)._asdict())
    with atomic(path) as temporary:
        pq.write_table(table, temporary, use_dictionary=["split", "label", "weight"])


def read_origin(path: Path) -> Origin:
    with blame(
        f"{path}: damaged; delete it and repeat the command that made it", pa.ArrowException, KeyError
    ):
        metadata = pq.read_schema(path).metadata or {}
        return Origin(*(metadata[field.encode()].decode() for field in Origin._fields))


def read_scores(path: Path) -> Scores:
    origin, names = read_origin(path), ["label", "logit", "weight", "event"]
    with blame(path, pa.ArrowException, OSError), pq.ParquetFile(path) as file:
        table = file.read(["split", *names])
        parts = (table.filter(pc.equal(table["split"], split)) for split in ("validation", "test"))
        return Scores(path.stem, origin, *(Roc(*(part[name].to_numpy() for name in names)) for part in parts))
