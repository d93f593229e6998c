"""Files to Jets."""

from collections.abc import Collection, Generator, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from jettag.data.jets import Jets
from jettag.data.readers.classes import Chunk
from jettag.data.readers.layouts import Reading
from jettag.data.readers.paths import Paths, digest_of, format_of, jet_files
from jettag.data.readers.selection import chosen_jets, first_jets
from jettag.errors import JettagError, blame

Source = list[tuple[Path, int | None]]
"""Files in order, each with the label that the user gives to all its jets, if any."""


def read_jets(path: Paths, max_jets: int | None = None, read: Mapping[str, Any] | None = None) -> Jets:
    """Read a file, a folder, a glob or a list of them, in natural order.

    `max_jets` keeps the first jets. `read` names columns, classes and the unit where no known layout
    fits, for example `{"pt": "trk_pt", "eta": "trk_eta", "phi": "trk_phi", "unit": "MeV"}`.
    """
    if max_jets is not None and max_jets < 1:
        raise JettagError(f"max_jets={max_jets}: must be 1 or more")
    with closing(stream(source_of(path), Reading.parse(read or {}, "read"))) as chunks:
        parts = list(first_jets(chosen_jets(chunks, "optional"), max_jets))
    if any(part.label is None for part in parts):
        parts = [replace(part, label=None) for part in parts]
    return Jets.concatenate(parts)


def source_of(paths: Paths, label: int | None = None) -> Source:
    return [(file, label) for file in jet_files(paths)]


def label_in_name(file: Path) -> int | None:
    """For jets that have no labels of their own."""
    for name in (file.name.lower(), file.parent.name.lower()):
        if name.startswith(("signal", "background")):
            return int(name.startswith("signal"))
    return None


def stream(
    source: Source,
    reading: Reading,
    scalars: Collection[str] = ("label", "weight", "event"),
    extras: Collection[str] | None = None,
) -> Generator[tuple[Path, Chunk], None, None]:
    """Every jet, chunk by chunk, numbered across the files."""
    count, expected = 0, None
    if not source:
        raise JettagError("no files were given")
    for file, label in source:
        before = count
        for chunk in _chunks(file, reading, scalars, extras):
            if not len(jets := chunk.jets):
                continue
            columns = [*jets.particles, *["training weights"] * jets.weight_trains_only]
            if sorted(columns) != sorted(expected := expected or columns):
                raise JettagError(
                    f"{file}: has {', '.join(columns)}, but earlier files have {', '.join(expected)}"
                )
            if "event" in scalars and not chunk.has_events:
                jets = replace(jets, event=jets.event + int(digest_of(file)[:15], 16))
            if (given := label_in_name(file) if label is None and jets.label is None else label) is not None:
                jets = replace(jets, label=np.full(len(jets), given, np.int8))
            count += len(jets)
            yield file, replace(chunk, jets=replace(jets, id=jets.id + before))
        if count == before:
            raise JettagError(f"{file}: holds no jets")


def _chunks(
    file: Path, reading: Reading, scalars: Collection[str], extras: Collection[str] | None
) -> Iterator[Chunk]:
    kind = str(format_of(file))
    with blame(file, OSError):
        with file.open("rb") as content:
            start = content.read(256).lstrip().lower()
        if not start or start.startswith((b"<!doctype", b"<html", b"<?xml")):
            raise JettagError("is an HTML page, not data; download it again" if start else "is empty")
        try:
            if kind == "HepMC":
                from jettag.data.readers import hepmc

                if named := [
                    key for key in ("label", "weight", "training_weight", "event") if getattr(reading, key)
                ]:
                    raise JettagError(f"HepMC has no columns, so read.{named[0]} does not apply")
                yield from (Chunk(jets, kind, has_events=True) for jets in hepmc.read(file, reading.jets))
            else:
                from jettag.data.readers.columns import read_table

                container = import_module(f"jettag.data.readers.tables.{kind.lower()}")
                with container.open_table(file, reading.tree) as table:
                    yield from read_table(table, reading, scalars, extras)
        except (JettagError, MemoryError):
            raise
        # Each library, and each codec under it, has its own errors for a damaged file.
        except Exception as error:
            detail = " ".join(str(error).split())[:200] or type(error).__name__
            raise JettagError(f"truncated, damaged or not {kind} ({detail})") from error
