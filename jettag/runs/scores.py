"""The per-jet scores of one run on one sample. Every table and figure is drawn from these files."""

import json
import logging
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from jettag.data.jets import Array
from jettag.data.samples import Sample
from jettag.data.splits import SPLITS
from jettag.errors import JettagError, blame
from jettag.files import atomic
from jettag.runs.folder import Run

log = logging.getLogger(__name__)

_KEY = b"jettag"


class Scored(NamedTuple):
    """Which jets were scored, and how they were split."""

    digest: str
    test_share: float
    shares_events: bool

    @classmethod
    def of(cls, sample: Sample) -> "Scored":
        return cls(sample.jets.digest, sample.test_share, sample.shares_events)


def jet_table(sample: Sample, data: str) -> pa.Table:
    """Every column of a scores file but the logit."""
    jets = sample.jets
    columns = {
        "jet_id": jets.id,
        "event": jets.event,
        "split": pa.DictionaryArray.from_arrays(sample.split, SPLITS),
        "label": jets.label,
        "weight": jets.statistics_weight,
        **sample.kinematics,
    }
    metadata = {_KEY: json.dumps(Scored.of(sample)._asdict()), "sample": sample.name, "data": data}
    return pa.table(columns, metadata=metadata)


def write_scores(path: Path, jets: pa.Table, logits: Array) -> None:
    with atomic(path) as temporary:
        table = jets.add_column(5, "logit", pa.array(logits))
        pq.write_table(table, temporary, use_dictionary=["split", "label", "weight"])


def _reading(path: Path) -> AbstractContextManager[None]:
    cure = "delete it and repeat the command that made it"
    return blame(f"{path}: damaged; {cure}", pa.ArrowException, OSError, KeyError, ValidationError)


def scored_by(schema: pa.Schema) -> Scored:
    return _SCORED.validate_json((schema.metadata or {})[_KEY])


def read_scored(path: Path) -> Scored:
    with _reading(path):
        return scored_by(pq.read_schema(path))


def read_names(path: Path) -> tuple[str, str]:
    """Those of the data set and of the sample."""
    with _reading(path):
        metadata = pq.read_schema(path).metadata or {}
        return metadata[b"data"].decode(), metadata[b"sample"].decode()


def nominal_file(run: Run) -> Path:
    """By its digest, as another sample may since have taken its name."""
    seen = run.config.trained_on[0]
    files = sorted(run.scores_files, key=lambda file: file != run.scores_file(seen.sample))
    return next(
        (file for file in files if read_scored(file).digest == seen.digest), run.scores_file(seen.sample)
    )


def make_room(run: Run, sample: Sample, data: str) -> None:
    """Other scores under this name are set aside if they are another data set's, or the nominal ones."""

    def aside(scored: Scored) -> Path:
        return run.scores_file(f"{sample.name}.{scored.digest[:12]}")

    file = run.scores_file(sample.name)
    if file.exists() and (old := read_scored(file)).digest != sample.jets.digest:
        if read_names(file)[0] != data or old.digest == run.config.trained_on[0].digest:
            file.replace(aside(old))
        else:
            log.info("%s: the %s jets have changed, so they are scored anew", run.config.label, sample.name)
    aside(Scored.of(sample)).unlink(missing_ok=True)


def read_jet_table(path: Path) -> pa.Table:
    with _reading(path), pq.ParquetFile(path) as file:
        return file.read([name for name in file.schema_arrow.names if name != "logit"])


def typical_pt(path: Path) -> float:
    with _reading(path), pq.ParquetFile(path) as file:
        return float(next(file.iter_batches(columns=["jet_pt"]))["jet_pt"].to_numpy().mean())


def read_logits(path: Path) -> Array:
    with _reading(path), pq.ParquetFile(path) as file:
        logits: Array = file.read(["logit"])["logit"].to_numpy()
    return logits


def has_scored(run: Run, sample: Sample) -> bool:
    return (file := run.scores_file(sample.name)).exists() and read_scored(file) == Scored.of(sample)


def logits_on(run: Run, sample: Sample) -> Array:
    if not has_scored(run, sample):
        raise JettagError(
            f"{run.path}: has no scores of these {sample.name} jets; train it on this data first"
        )
    return read_logits(run.scores_file(sample.name))


_SCORED = TypeAdapter(Scored)
