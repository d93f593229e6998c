import gzip
import pickletools
import re
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from jettag.data.readers.tables import Rows, Table, row_ranges
from jettag.errors import JettagError, needs_extra


@contextmanager
def open_table(path: Path, tree: str | None) -> Iterator[Table]:
    """Plain datasets, or one pandas frame."""
    with needs_extra("hdf5"):
        import h5py
        import hdf5plugin  # noqa: F401  (registers Blosc and other filters)

    with ExitStack() as stack:
        source: Path | IO[bytes] = path
        if path.suffix.lower() == ".gz":  # HDF5 seeks, which gzip does slowly
            source = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(gzip.open(path)), source)
        file = stack.enter_context(h5py.File(source, "r"))
        items: dict[str, Any] = {}
        if tree and tree not in file:
            raise JettagError(f"has no group {tree}; it has {', '.join(file)}")
        (file[tree] if tree else file).visititems(items.__setitem__)
        if tree:
            items["."] = file[tree]
        frames = {
            name: item
            for name, item in items.items()
            if "pandas_type" in item.attrs and "meta" not in name.split("/")
        }
        if len(frames) > 1:
            raise JettagError(f"choose a frame with read.tree; it has {', '.join(frames)}")
        datasets = {name: item for name, item in items.items() if getattr(item, "shape", ())}
        yield _frame(*frames.values()) if frames else _datasets(datasets)


def _datasets(datasets: dict[str, Any]) -> Table:
    """A field of a compound dataset is named `dataset.field`."""
    columns = {name: data for name, data in datasets.items() if not data.dtype.names}
    columns |= {
        f"{name}.{f}": data.fields(f) for name, data in datasets.items() for f in data.dtype.names or ()
    }

    def chunks(names: Sequence[str]) -> Iterator[Rows]:
        for rows in row_ranges(max(len(columns[name]) for name in names)):
            yield {name: columns[name][rows] for name in names}

    return Table(list(columns), chunks)


def _frame(group: Any) -> Table:
    """pandas stores columns of one type together in a block. PX_0, PX_1, ... become the padded column PX."""
    read: Callable[[slice], Any]
    if "table" in group:
        table = group["table"]
        count, read = len(table), table.__getitem__
        names = {block: _strings_in(table.attrs[f"{block}_kind"]) for block in table.dtype.names[1:]}
    else:
        blocks = range(group.attrs["nblocks"])
        names = {f"block{i}_values": [name.decode() for name in group[f"block{i}_items"]] for i in blocks}
        numeric = [block for block in names if group[block].dtype.kind != "O"]
        count, read = len(group["axis1"]), lambda rows: {block: group[block][rows] for block in numeric}

    places: dict[str, dict[int, tuple[str, int]]] = defaultdict(dict)
    for block, members in names.items():
        for index, member in enumerate(members):
            slot = re.fullmatch(r"(.+)_(\d+)", member)
            if slot and f"{slot[1]}_0" in members:
                places[slot[1]][int(slot[2])] = block, index
            else:
                places[member][-1] = block, index

    def column(stored: Any, name: str) -> Any:
        slots = [stored[b].reshape(len(stored[b]), -1)[:, i] for _, (b, i) in sorted(places[name].items())]
        return slots[0] if -1 in places[name] else np.stack(slots, axis=1)

    def chunks(wanted: Sequence[str]) -> Iterator[Rows]:
        for block in {block for name in wanted for block, _ in places[name].values()}:
            if f"meta/{block}" in group or (block in group and group[block].dtype.kind == "O"):
                raise JettagError(
                    "a wanted column holds pandas categories or pickled lists; save the frame as Parquet"
                )
        for stored in map(read, row_ranges(count)):
            yield {name: column(stored, name) for name in wanted}

    return Table(list(places), chunks)


def _strings_in(pickled: bytes) -> list[str]:
    """The column names are a pickled list. Its opcodes are only listed here, never run."""
    return [value for _, value, _ in pickletools.genops(bytes(pickled)) if isinstance(value, str)]
