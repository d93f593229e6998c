"""Files to Jets."""

import logging
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from jettag.data.jets import Jets
from jettag.data.readers.classes import NEITHER, Chunk
from jettag.data.readers.layouts import Reading
from jettag.data.readers.paths import Paths, digest_of, format_of, jet_files
from jettag.errors import JettagError, blame

log = logging.getLogger(__name__)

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
        parts = list(first_jets(chosen_jets(chunks, needs_labels=False), max_jets))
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


def chosen_jets(chunks: Iterable[tuple[Path, Chunk]], needs_labels: bool | None) -> Iterator[Jets]:
    """The jets of the chosen classes. Those left out are counted in the log.

    With `needs_labels` None, labels are needed only if the file stores classes.
    """
    left_out = kept = 0
    first_labelled = None
    try:
        for file, chunk in chunks:
            jets = chunk.jets
            if jets.label is None and (chunk.classes if needs_labels is None else needs_labels):
                raise JettagError(f"{file}: {chunk.unlabelled_because}")
            first_labelled = jets.label is not None if first_labelled is None else first_labelled
            if needs_labels is None and first_labelled != (jets.label is not None):
                raise JettagError(f"{file}: has {'no ' * first_labelled}labels, unlike the files before it")
            if jets.label is not None and (other := jets.label == NEITHER).any():
                jets, left_out = jets[~other], left_out + int(other.sum())
            kept += len(jets)
            yield jets
        if not kept:
            left_out = 0
            raise JettagError(f"{file}: no jet is of the chosen classes; see read.signal and read.background")
    finally:
        if left_out:
            log.warning("%s: %d jets are neither signal nor background, and are left out", file, left_out)


def first_jets(parts: Iterable[Jets], limit: int | None, both_classes: bool = False) -> Iterator[Jets]:
    """With `both_classes`, a first half that is all one class is followed by the other, if there is any."""
    if limit is None:
        yield from parts
        return
    half, count, classes, passed_over = (limit + 1) // 2, 0, set[int](), list[Jets]()
    for part in parts:
        head, tail = part[: max(half - count, 0)], part[max(half - count, 0) :]
        if both_classes and part.label is not None:
            classes |= {*np.unique(np.asarray(head.label)).tolist()}
        if len(classes) == 1:
            if (room := limit - half - sum(map(len, passed_over))) > 0:
                passed_over.append(tail[:room])
            tail = tail[tail.label != min(classes)]
        for jets in (head, tail[: limit - count - len(head)]):
            count += len(jets)
            yield jets
        if count == limit:
            return
    if count == half:
        yield from passed_over
