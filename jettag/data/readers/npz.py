"""EnergyFlow's npz: X of shape (jets, slots, 4) and labels y."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from zipfile import BadZipFile

from numpy.lib.npyio import NpzFile

from jettag.data.jets import Jets
from jettag.errors import JettagError, blame


def read(path: Path) -> Iterator[Jets]:
    with (
        blame("cannot read it as npz", BadZipFile, ValueError, zlib.error),
        path.open("rb") as stream,
        NpzFile(stream) as file,
    ):
        if "X" not in file:
            raise JettagError(f"no array X; it has {', '.join(file)}")
        particles, label = file["X"], file.get("y")
    yield Jets.from_padded(particles, label=label)
