"""Read scores that were made elsewhere, and match them to jets by sample and id."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from jettag.data.jets import Array
from jettag.errors import JettagError, blame

COLUMNS = {"sample": pa.string(), "jet_id": pa.int64(), "logit": pa.float64()}
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity|nan)$"


def read_outside_scores(file: Path) -> dict[str, tuple[Array, Array]]:
    """The ids and logits of each sample."""
    if not file.is_file():
        raise JettagError(f"{file}: no such file")
    with blame(file, pa.ArrowException, UnicodeError):
        table = pq.read_table(file) if file.suffix.lower() in (".parquet", ".pq") else _read_text(file)
        names = [_plain(name) for name in table.column_names]
        for name in COLUMNS:
            if names.count(name) != 1:
                raise JettagError(f"needs one column {name}; it has {', '.join(table.column_names)}")
        sample, ids, logits = (_typed(table.column(names.index(name)), name) for name in COLUMNS)
        sample = pc.utf8_lower(sample)
        return {
            name: tuple(column.filter(pc.equal(sample, name)).to_numpy() for column in (ids, logits))
            for name in sample.unique().to_pylist()
        }


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


def _typed(column: pa.ChunkedArray, name: str) -> pa.ChunkedArray:
    if column.null_count:
        raise JettagError(f"{name} is empty in data row {pc.index(column.is_null(), True).as_py() + 1}")
    if name != "sample" and pa.types.is_string(column.type):
        column = pc.replace_substring(column, "\N{MINUS SIGN}", "-")
        if (bad := pc.index(pc.match_substring_regex(column, _NUMBER, ignore_case=True), False).as_py()) >= 0:
            raise JettagError(f"{name} is {column[bad].as_py()!r} in data row {bad + 1}, not a number")
    with blame(name, pa.ArrowException):
        return (column.cast(pa.float64()) if name == "jet_id" else column).cast(COLUMNS[name])


def _read_text(file: Path) -> pa.Table:
    """The header is the first line that names all three columns, and it shows the separator."""
    with file.open(encoding="utf-8-sig", newline="") as lines:
        for line in islice(lines, 100):
            cells = {
                mark: next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for mark in ",;\t| "
            }
            if separators := [mark for mark, names in cells.items() if {*COLUMNS} <= {*map(_plain, names)}]:
                break
        else:
            raise JettagError(f"no line names the columns {', '.join(COLUMNS)}")
        separator, header = separators[0], cells[separators[0]]
        places = [index for index, name in enumerate(header) if _plain(name) in COLUMNS]
        rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        kept = [
            [cell.strip() or None for cell in (*row, *[""] * len(header))]
            for row in rows
            if "".join(row).strip()
        ]
    for number, row in enumerate(kept, start=1):
        if any(row[len(header) :]):
            raise JettagError(f"data row {number} has more cells than the header")
    columns = [pa.array([row[place] for row in kept], pa.string()) for place in places]
    names = [_plain(header[place]) for place in places]
    if separator != "," and not pc.any(pc.match_substring(columns[at := names.index("logit")], ".")).as_py():
        columns[at] = pc.replace_substring(columns[at], ",", ".")  # decimal commas
    return pa.table(columns, names)


def in_jet_order(jets: pa.Table, ids: Array, logits: Array) -> Array:
    """Training jets may be left out, all together; they then get NaN."""
    known, training = jets["jet_id"].to_numpy(), pc.equal(jets["split"], "train").to_numpy()
    order = np.argsort(known)
    rows = order.take(np.searchsorted(known, ids, sorter=order), mode="clip")
    _refuse(ids[known[rows] != ids], "unknown")
    _refuse(ids[np.isnan(logits)], "scored NaN")
    given = np.bincount(rows, minlength=len(known))
    _refuse(known[given > 1], "duplicate")
    _refuse(known[(given == 0) & (~training | given[training].any())], "missing")
    ordered = np.full(len(known), np.nan)
    ordered[rows] = logits
    return ordered


def _refuse(ids: Array, fault: str) -> None:
    if len(ids):
        raise JettagError(
            f"{len(ids):,} jet ids are {fault}: {', '.join(map(str, ids[:5]))}" + ", ..." * (len(ids) > 5)
        )
