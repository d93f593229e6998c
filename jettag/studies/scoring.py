"""Apply a trained tagger to a file."""

import logging
import math
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.jets import Array, Jets
from jettag.data.readers import source_of, stream
from jettag.data.readers.layouts import Reading
from jettag.data.readers.paths import Paths
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path, atomic, with_suffix
from jettag.progress import progress
from jettag.runs.folder import Run
from jettag.runs.scores import nominal_file, typical_pt
from jettag.runs.trained import load_tagger
from jettag.training.scoring import score_jets

log = logging.getLogger(__name__)

_UNIT_FACTOR = 100
_SCHEMA = pa.schema({"jet_id": pa.int64(), "logit": pa.float32()})


def score(
    run: PathLike,
    input: Paths,
    output: PathLike = "scores.parquet",
    *,
    read: Mapping[str, Any] | None = None,
    device: str = "auto",
    trust_code: bool = False,
) -> Path:
    """Write `jet_id` and `logit` for every jet of `input`, in input order, and return the file's path."""
    target = with_suffix(output, ".parquet")
    if target.exists():
        with blame(f"output={target}: will not replace it", pa.ArrowException):
            if pq.read_schema(target).names != _SCHEMA.names:
                raise JettagError("it holds something other than scores")
    with atomic(target) as temporary, pq.ParquetWriter(temporary, _SCHEMA, use_dictionary=False) as writer:
        for jets, logits in scored_chunks(Run(as_path(run)), input, read, device, trust_code):
            writer.write_table(pa.table([jets.id, logits], schema=_SCHEMA))
    return target


def scored_chunks(
    run: Run,
    input: Paths,
    read: Mapping[str, Any] | None,
    device: str,
    trust_code: bool,
    scalars: Collection[str] = (),
) -> Iterator[tuple[Jets, Array]]:
    """Every jet of the files, with its logit."""
    tagger = load_tagger(run, device, trust_code)
    reading = Reading.parse({"jets": run.config.clustering}).changed(Reading.parse(read or {}, "read"))
    usual_pt = typical_pt(nominal) if (nominal := nominal_file(run)).exists() else math.nan
    if (status := run.manifest.status) != "ok":
        log.warning("%s: this run %s", run.path, status)
    empty = cut = count = total_pt = 0
    with progress("reading", None):
        for file, chunk in stream(source_of(input), reading, scalars, tagger.module.extras):
            jets = chunk.jets
            with blame(file):
                pt = jets.particles["pt"].sum()
                if not reading.unit and pt > _UNIT_FACTOR * usual_pt * len(jets):
                    raise JettagError(
                        f"its pT is over {_UNIT_FACTOR} times the run's; set read.unit to MeV or GeV"
                    )
                logits = score_jets(tagger.module, jets, tagger.device)
            yield jets, logits
            empty, cut = empty + int((jets.counts == 0).sum()), cut + tagger.cuts(jets)
            count, total_pt = count + len(jets), total_pt + pt
    if total_pt / count < usual_pt / _UNIT_FACTOR:
        log.warning(
            "these jets average %.3g GeV, and the run's %.3g GeV; see read.unit", total_pt / count, usual_pt
        )
    if empty:
        log.warning("%d jets have no particles; they all get one score", empty)
    tagger.report_cuts(cut)
