"""jettag's Parquet layout: a row per jet, with list columns for its particles."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.jets import KINEMATICS, Jets, common_counts
from jettag.errors import JettagError, blame


def read(path: Path) -> Iterator[Jets]:
    with blame("cannot read it as Parquet", pa.ArrowException), pq.ParquetFile(path) as file:
        present = file.schema_arrow.names
        for name in KINEMATICS:
            if f"part_{name}" not in present:
                raise JettagError(f"no column part_{name}; it has {', '.join(present)}")
        lists = [name for name in present if name.startswith("part_")]
        scalars = [name for name in ("label", "weight", "event") if name in present]
        row = 0
        for rows in file.iter_batches(columns=lists + scalars):
            counts = {name: rows[name].value_lengths().fill_null(0).to_numpy() for name in lists}
            yield Jets.from_flat(
                common_counts(counts, row),
                {name[5:]: rows[name].flatten().to_numpy(zero_copy_only=False) for name in lists},
                **{name: rows[name].to_numpy(zero_copy_only=False) for name in scalars},
                first_row=row,
            )
            row += len(rows)
