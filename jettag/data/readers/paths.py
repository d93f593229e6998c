"""Which files a path stands for."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from glob import glob
from hashlib import file_digest
from pathlib import Path

from natsort import natsorted
from xxhash import xxh3_128

from jettag.errors import JettagError
from jettag.files import PathLike, as_path

log = logging.getLogger(__name__)

Paths = PathLike | Sequence[PathLike]

_HEPMC = [
    f".hepmc{version}{packed}" for version in ("", "2", "3") for packed in ("", ".gz", ".bz2", ".xz", ".zst")
]
FORMATS = {
    "Parquet": (".parquet", ".pq"),
    "npz": (".npz",),
    "ROOT": (".root",),
    "HDF5": (".h5", ".hdf5", ".hdf", ".h5.gz", ".hdf5.gz"),
    "HepMC": tuple(_HEPMC),
}
_READABLE = "jettag reads " + ", ".join(suffixes[0] for suffixes in FORMATS.values())


def format_of(path: Path) -> str | None:
    return next((name for name, suffixes in FORMATS.items() if path.name.lower().endswith(suffixes)), None)


def stem_of(path: Path) -> str:
    """The name in lower case, without a format's suffix."""
    name = path.name.lower()
    return next(
        (name.removesuffix(end) for ends in FORMATS.values() for end in ends if name.endswith(end)), name
    )


def entries(folder: Path) -> list[Path]:
    """A folder's jet files and subfolders, in natural order. Hidden ones and _markers are passed over."""
    return _readable(list(folder.glob("[!._]*")))


def jet_files(paths: Paths) -> list[Path]:
    """The files of each file, folder or glob in turn."""
    files = []
    for given in paths if isinstance(paths, Sequence) and not isinstance(paths, str) else [paths]:
        path = as_path(given)
        if path.is_file() and not format_of(path):
            raise JettagError(f"{path}: not a known kind of file; {_READABLE}")
        if not (matches := [path] if path.exists() else [*map(Path, glob(str(path), recursive=True))]):  # noqa: PTH207
            raise JettagError(f"{path}: no such file or folder")
        if not (found := [file for match in _readable(matches) for file in _within(match)]):
            raise JettagError(f"{path}: found no jets; {_READABLE}")
        files += found
    return list(dict.fromkeys(files))


def _within(path: Path) -> list[Path]:
    return [file for entry in entries(path) for file in _within(entry)] if path.is_dir() else [path]


def _readable(paths: list[Path]) -> list[Path]:
    kept = [path for path in paths if path.is_dir() or format_of(path)]
    if others := sorted({*paths} - {*kept}):
        log.info(
            "left out, as not files of jets: %s",
            ", ".join(map(str, others[:5])) + ", ..." * (len(others) > 5),
        )
    return natsorted(kept, key=lambda path: (str(path.parent), stem_of(path), path.name))


def digest_of(file: Path) -> str:
    status = file.stat()
    return _digest(file.resolve(), status.st_size, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=4096)
def _digest(file: Path, *unchanged: int) -> str:
    with file.open("rb") as stream:
        return file_digest(stream, xxh3_128).hexdigest()
