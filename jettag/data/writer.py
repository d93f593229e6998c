"""jettag's Parquet layout: a row per jet, with a list column per particle property."""

import json
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.jets import KINEMATICS, Jets
from jettag.errors import JettagError
from jettag.files import atomic

FORMAT = 1
METADATA_KEY = b"jettag"


def write_jets(path: Path, chunks: Iterable[Jets], origin: Mapping[str, object]) -> None:
    """Write the whole file or nothing. `origin` says how the jets were made, and is stored as JSON."""
    tables = map(_table, chunks)
    if (first := next(tables, None)) is None:
        raise JettagError(f"{path}: there are no jets to write")
    schema = first.schema.with_metadata({METADATA_KEY: json.dumps({"format": FORMAT, **origin})})
    options = {
        "compression": "zstd",
        "use_dictionary": ["part_pid.list.element", "part_charge.list.element", "label", "weight"],
        "use_byte_stream_split": [f"part_{name}.list.element" for name in KINEMATICS],
    }
    with atomic(path) as temporary, pq.ParquetWriter(temporary, schema, **options) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _table(jets: Jets) -> pa.Table:
    columns = {f"part_{k}": pa.ListArray.from_arrays(jets.offsets, v) for k, v in jets.particles.items()}
    if jets.label is not None:
        columns["label"] = jets.label
    weight = "training_weights" if jets.weight_trains_only else "weight"
    return pa.table(columns | {weight: jets.weight, "event": jets.event})
