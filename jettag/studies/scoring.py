"""Apply a trained tagger to a file."""

import logging
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.readers import stream_jets
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path, atomic
from jettag.progress import progress
from jettag.runs.folder import Run
from jettag.runs.trained import load_tagger

log = logging.getLogger(__name__)

_SCHEMA = pa.schema({"jet_id": pa.int64(), "logit": pa.float32()})


def score(
    run: PathLike, input: PathLike, output: PathLike = "scores.parquet", *, device: str = "auto"
) -> Path:
    """Write `jet_id` and `logit` for every jet of `input`, in input order, and return the file's path."""
    tagger, target = load_tagger(run, device), as_path(output)
    if (status := Run(as_path(run)).manifest.status) != "ok":
        log.warning("%s: this run %s", as_path(run), status)
    _check_target(target)
    with (
        atomic(target) as temporary,
        pq.ParquetWriter(temporary, _SCHEMA, use_dictionary=False) as writer,
        progress("reading", None),
    ):
        for jets in stream_jets(input):
            with blame(input):
                writer.write_table(pa.table([jets.id, tagger.score(jets)], schema=_SCHEMA))
    return target


def _check_target(target: Path) -> None:
    if target.suffix.lower() != ".parquet":
        raise JettagError(f"output={target}: scores are written as Parquet, so the name must end in .parquet")
    if target.exists():
        with blame(f"output={target}: will not replace it", pa.ArrowException):
            if pq.read_schema(target).names != _SCHEMA.names:
                raise JettagError("it holds something other than scores")
