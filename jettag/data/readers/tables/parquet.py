import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import awkward as ak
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
                rows = ak.from_arrow(batch.replace_schema_metadata(), generate_bitmasks=False)
                yield {name: rows[name if name in rows.fields else tuple(name.split("."))] for name in names}

        yield Table(list(leaves), chunks)
