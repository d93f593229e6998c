from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from math import prod
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from numpy.lib import format as npy

from jettag.data.jets import Array
from jettag.data.readers.tables import Rows, Table, row_ranges
from jettag.errors import JettagError


@contextmanager
def open_table(path: Path, tree: str | None) -> Iterator[Table]:
    with ZipFile(path) as archive:

        def chunks(names: Sequence[str]) -> Iterator[Rows]:
            for parts in zip_longest(*(_stream(archive, name) for name in names), fillvalue=np.empty(0)):
                yield dict(zip(names, parts, strict=True))

        yield Table([name.removesuffix(".npy") for name in archive.namelist()], chunks)


def _stream(archive: ZipFile, name: str) -> Iterator[Array]:
    """np.load would unpack the whole padded array at once."""
    with archive.open(f"{name}.npy") as stream:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(stream)[0] == 1 else npy.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(stream)
        if dtype.hasobject:
            raise JettagError(
                f"{name} is a pickled array, which is unsafe to load; save it padded with zeros"
            )
        if not shape:
            raise JettagError(f"{name} is a single value, not one per jet")
        if by_column:
            whole = np.frombuffer(stream.read(), dtype).reshape(shape, order="F")
            yield from (whole[rows] for rows in row_ranges(shape[0]))
            return
        for rows in row_ranges(shape[0]):
            part = (rows.stop - rows.start, *shape[1:])
            yield np.frombuffer(stream.read(prod(part) * dtype.itemsize), dtype).reshape(part)
