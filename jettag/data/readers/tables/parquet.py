import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import awkward as ak
import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.readers.tables import CHUNK_ROWS, Rows, Table
from jettag.data.writer import FORMAT, METADATA_KEY
from jettag.errors import JettagError


@contextmanager
def open_table(path: Path, tree: str | None) -> Iterator[Table]:
    """A field of a record is named `record.field`."""
    with pq.ParquetFile(path, buffer_size=2**22, pre_buffer=False) as file:
        if json.loads((file.metadata.metadata or {}).get(METADATA_KEY, "{}")).get("format", 0) > FORMAT:
            raise JettagError("written by a newer jettag; upgrade to read it")
        leaves = {re.sub(r"\.list\.(element|item)\b", "", leaf.path): leaf.path for leaf in file.schema}

        def chunks(names: Sequence[str]) -> Iterator[Rows]:
            for batch in file.iter_batches(CHUNK_ROWS, columns=[leaves[name] for name in names]):
                yield {name: _column(batch, name) for name in names}

        yield Table(list(leaves), chunks, in_gev=METADATA_KEY in (file.metadata.metadata or {}))


def _column(batch: pa.RecordBatch, name: str) -> Any:
    top, *fields = [name] if name in batch.schema.names else name.split(".")
    column = batch[top].dictionary_decode() if isinstance(batch[top], pa.DictionaryArray) else batch[top]
    if isinstance(column, pa.ListArray | pa.LargeListArray) and not column.null_count:
        values = column.flatten()
        if not values.null_count and (pa.types.is_floating(values.type) or pa.types.is_integer(values.type)):
            # awkward would copy these through its types for missing values.
            return ak.unflatten(values.to_numpy(), column.value_lengths().to_numpy())
    array = ak.from_arrow(column)
    return array[tuple(fields)] if fields else array
