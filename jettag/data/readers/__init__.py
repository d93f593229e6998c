"""Files to Jets. Each format has one module, which yields checked chunks."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from hashlib import file_digest
from pathlib import Path

from natsort import natsorted
from xxhash import xxh3_64

from jettag.data.jets import Jets
from jettag.data.readers import npz, parquet
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path

READERS: dict[str, Callable[[Path], Iterator[Jets]]] = {".parquet": parquet.read, ".npz": npz.read}


def read_jets(path: PathLike, max_jets: int | None = None) -> Jets:
    """Read a file, or a folder's files in natural order. `max_jets` keeps the first jets."""
    parts, count = [], 0
    for chunk in stream_jets(path):
        parts.append(chunk if max_jets is None else chunk[: max_jets - count])
        count += len(parts[-1])
        if count == max_jets:
            break
    return Jets.concatenate(parts)


def stream_jets(path: PathLike) -> Iterator[Jets]:
    """Yield the jets chunk by chunk, numbered across the files."""
    count, expected = 0, None
    for file in jet_files(as_path(path)):
        before = count
        with blame(file, OSError):
            for chunk in READERS[file.suffix.lower()](file):
                columns = sorted([*chunk.particles, *(["label"] if chunk.label is not None else [])])
                if columns != (expected := expected or columns):
                    raise JettagError(f"has the columns {columns}, but earlier files have {expected}")
                event = chunk.event + _first_event(file) if chunk.event is chunk.id else chunk.event
                yield replace(chunk, id=chunk.id + before, event=event)
                count += len(chunk)
            if count == before:
                raise JettagError("holds no jets")


def is_jet_file(path: Path) -> bool:
    return path.suffix.lower() in READERS


def jet_files(path: Path) -> list[Path]:
    if not path.exists():
        raise JettagError(f"{path}: no such file or folder")
    found = natsorted(path.glob("[!._]*"), key=lambda file: file.stem) if path.is_dir() else [path]
    if not (files := [file for file in found if is_jet_file(file)]):
        raise JettagError(f"{path}: found no jets; jettag reads {', '.join(READERS)}")
    return files


def _first_event(file: Path) -> int:
    """Without event numbers, rows count up from a number that depends on the file's content."""
    with file.open("rb") as stream:
        return int(file_digest(stream, xxh3_64).hexdigest()[:15], 16)
