"""Large samples, decoded once into raw arrays that later loads map into memory."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_path
from xxhash import xxh3_64_hexdigest

from jettag.data.jets import PER_JET, Array, Jets
from jettag.data.readers import Source, label_in_name
from jettag.data.readers.paths import digest_of
from jettag.files import as_path, write_bytes

log = logging.getLogger(__name__)

VERSION = 1
"""Raised whenever a reader comes to decode the same file otherwise."""

Load = Callable[[list[Path]], Iterable[Jets]]
"""Yields a sample's jets, and notes each file that it opens in the list."""


def cache_folder() -> Path:
    return as_path(os.environ.get("JETTAG_CACHE") or user_cache_path("jettag"))


def cached(source: Source, options: str, load: Load) -> Jets:
    """The sample, from an entry of the same bytes and options. Without room, it is held in memory."""
    first = _contents(source[:1])
    family = cache_folder() / "jets" / xxh3_64_hexdigest(f"{VERSION} {options} {first}".encode())
    if (jets := _find(family, source)) is not None:
        return jets
    try:
        family.mkdir(parents=True, exist_ok=True)
        with FileLock(family / ".lock"):
            if (jets := _find(family, source)) is None:
                jets = _open(_build(family, source, load))
        return jets
    except OSError as error:
        log.warning(
            "cannot cache the jets under %s (%s), so they are held in memory; see JETTAG_CACHE", family, error
        )
        return Jets.concatenate(list(load([])))


def _contents(source: Source) -> list[list[Any]]:
    return [[digest_of(file), label, label_in_name(file)] for file, label in source]


def _find(family: Path, source: Source) -> Jets | None:
    """Only the files that an entry was made from are hashed: `max_jets` may need few of many."""
    for index in family.glob("[!.]*/index.json"):
        try:
            entry = json.loads(index.read_bytes())
            if entry["contents"] == _contents(source if entry["whole"] else source[: len(entry["contents"])]):
                return _open(index.parent)
        except (ValueError, FileNotFoundError):
            log.warning("%s is damaged, and is made again", index.parent)
    return None


def _build(family: Path, source: Source, load: Load) -> Path:
    draft, opened = family / ".draft", list[Path]()
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        entry = _write(draft, load(opened))
        used = len(set(opened))
        entry |= {"contents": _contents(source[:used]), "whole": used == len(source)}
        write_bytes(draft / "index.json", index := json.dumps(entry).encode())
        shutil.rmtree(target := family / xxh3_64_hexdigest(index), ignore_errors=True)
        return draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _write(folder: Path, parts: Iterable[Jets]) -> dict[str, Any]:
    with ExitStack() as stack:
        files, arrays, particles = dict[str, BinaryIO](), dict[str, list[Any]](), 0
        for jets in parts:
            for name, values in _arrays(jets, particles, first=not files):
                if name not in files:
                    files[name] = stack.enter_context((folder / f"{len(files)}.bin").open("wb"))
                    arrays[name] = [values.dtype.str, 0]
                files[name].write(np.ascontiguousarray(values).data)
                arrays[name][1] += len(values)
            particles += jets.offsets[-1]
        for file in files.values():
            file.flush()
            os.fsync(file.fileno())
    return {"arrays": arrays, "weight_trains_only": jets.weight_trains_only}


def _arrays(jets: Jets, particles_before: int, first: bool) -> Iterator[tuple[str, Array]]:
    yield "offsets", jets.offsets[0 if first else 1 :] + particles_before
    yield from ((name, getattr(jets, name)) for name in PER_JET)
    yield from ((f"particle {name}", column) for name, column in jets.particles.items())


def _open(folder: Path) -> Jets:
    entry = json.loads((folder / "index.json").read_bytes())
    arrays = {
        name: np.asarray(np.memmap(folder / f"{number}.bin", dtype, "r", shape=length))
        if length
        else np.empty(0, dtype)
        for number, (name, (dtype, length)) in enumerate(entry["arrays"].items())
    }
    particles = {name.split(" ", 1)[1]: arrays.pop(name) for name in list(arrays) if " " in name}
    return Jets(particles=particles, weight_trains_only=entry["weight_trains_only"], **arrays)
