"""HepMC 2 and 3 text records, clustered into jets.

The HepMC3 library parses each event. It takes some cut-off events for whole ones, and prints or crashes
on others, so events are split and checked here, and it sees only whole ones.
"""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from jettag.data.clustering import PARTONS, Clustering, Event, cluster
from jettag.data.jets import Array, Jets
from jettag.errors import JettagError, blame, needs_extra

EVENTS_PER_CHUNK = 500

_OPENERS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
    b"\x28\xb5": lambda path: io.BufferedReader(pa.input_stream(path, compression="zstd")),
}
_FORMATS = {b"HepMC::IO_GenEvent-START_EVENT_LISTING": 2, b"HepMC::Asciiv3-START_EVENT_LISTING": 3}
_FINAL, _INTERNAL_IN_HERWIG, _INCOMING_IN_PYTHIA = 1, 11, 21  # status codes
_NO_PT = 0.01  # GeV, well above rounding

_NUMBERS = rb"(?:[-+.\deE ,@\[\]]++|nan|inf)++"
_BAD_LINE = re.compile(rb"\n(?!(?:[EVPW] %b|U [GM]EV [MC]M *|[ACFHNT] .*| *)$)(.*)" % _NUMBERS, re.MULTILINE)
_EVENT_3 = re.compile(rb"E +-?\d+ +(\d+) +(\d+)")
_PARTICLE_3 = re.compile(rb"\nP +(\d+) +(-?\d+)(?: +\S++){7}")
_VERTEX_2 = re.compile(rb"\nV(?: +\S++){6} +(\d+) +(\d+)")


def read(path: Path, clustering: Clustering) -> Iterator[Jets]:
    """Unlabelled jets, each with the number and the first weight of its event."""
    events = (_parse(text, version, clustering.match_partons) for text, version in _split(_lines(path)))
    row = 0
    while chunk := list(islice(events, EVENTS_PER_CHUNK)):
        if jets := cluster(chunk, clustering, row):
            yield jets
            row += len(jets)
    if not row:
        raise JettagError(f"no jet passes the cuts {clustering}")


def _lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as plain:
        opener = _OPENERS.get(plain.read(2), lambda path: path.open("rb"))
    with blame("cannot unpack it", EOFError, OSError, lzma.LZMAError, zlib.error), opener(path) as stream:
        yield from stream


def _split(lines: Iterable[bytes]) -> Iterator[tuple[bytes, int]]:
    """The text and format of each event. Several listings may follow one another, as after `cat`."""
    version, found = 0, False
    event: list[bytes] = []
    for line in lines:
        if event and line.startswith((b"E ", b"HepMC::")):
            yield b"".join(event), version
            event = []
        if event or (version and line.startswith(b"E ")):
            event.append(line)
            found = True
        elif line.startswith(b"HepMC::"):
            version = _FORMATS.get(line.strip(), 0)
        elif line.strip() and not (version and line.startswith((b"W ", b"T ", b"A ", b"N "))):
            raise JettagError(f"is not HepMC 2 or 3: found {_excerpt(line)} outside an event")
    if event:
        yield b"".join(event), version
    if not found:
        raise JettagError("holds no HepMC events")


def _parse(text: bytes, version: int, with_partons: bool) -> Event:
    with needs_extra("hepmc"):
        import pyhepmc

    pyhepmc.Setup.print_errors = pyhepmc.Setup.print_warnings = False
    pyhepmc.Setup.debug_level = -1
    text = text.replace(b"\r", b"")
    name = b" ".join(text.split(maxsplit=2)[1:2]).decode(errors="replace")
    if not (text.endswith(b"\n") and _is_complete(text, version)):
        raise JettagError(f"event {name} is cut off or damaged")
    if bad := _BAD_LINE.search(b"\n" + text):
        raise JettagError(f"event {name} has the unreadable line {_excerpt(bad[1])}")
    reader = pyhepmc.io.ReaderAscii if version == 3 else pyhepmc.io.ReaderAsciiHepMC2
    with blame(f"event {name}", RuntimeError, ValueError):
        record = reader(pyhepmc.io.pyiostream(io.BytesIO(text))).read()
    if record is None:
        raise JettagError(f"event {name} is cut off or damaged")
    record.set_units(pyhepmc.Units.GEV, record.length_unit)
    particles = record.numpy.particles
    momenta = np.stack([particles.px, particles.py, particles.pz, particles.e], axis=1)
    final = particles.status == _FINAL
    return Event(
        record.event_number,
        record.weights[0] if len(record.weights) else 1.0,
        momenta[final],
        particles.pid[final],
        momenta[_hard_partons(record) if with_partons else []],
    )


def _is_complete(text: bytes, version: int) -> bool:
    """Whether the event has the particles and vertices that it announces."""
    if version == 2:  # the library counts the vertices. Some writers announce too few particles.
        announced = sum(int(orphans) + int(outgoing) for orphans, outgoing in _VERTEX_2.findall(text))
        return text.count(b"\nP ") >= announced and 0 < text.find(b"\nV ") < text.find(b"\nP ")
    ids, parents = np.array(_PARTICLE_3.findall(text), np.float64).reshape(-1, 2).T
    # A particle as a parent stands for a vertex that has no line of its own.
    vertices = text.count(b"\nV ") + len(np.unique(parents[parents > 0]))
    header = _EVENT_3.match(text)
    counted = header is not None and (int(header[1]), int(header[2])) == (vertices, len(ids))
    return counted and np.array_equal(ids, np.arange(len(ids)) + 1)


def _hard_partons(record: Any) -> Array:
    """Rows of the quarks and gluons that leave the hard process."""
    incoming = np.flatnonzero(record.numpy.particles.status == _INCOMING_IN_PYTHIA)
    if len(incoming) == 2 and (vertex := record.particles[incoming[0]].end_vertex):
        legs = vertex.particles_out
    else:
        legs = _legs_in_herwig(record)
    if not legs:
        raise JettagError(
            f"event {record.event_number} marks no hard process as Pythia and Herwig do, for match_partons"
        )
    return np.array([leg.id - 1 for leg in legs if abs(leg.pid) in PARTONS], np.int64)


def _legs_in_herwig(record: Any) -> list[Any]:
    """Herwig stores the Feynman diagram, propagators and all, and marks just one of its vertices.

    An outgoing leg ends where it is copied for the shower. An incoming one has no pT.
    """
    if "signal_process_vertex" not in record.attributes:
        return []
    marked = record.attributes["signal_process_vertex"]
    marked = marked if isinstance(marked, int) else marked.astype(int)
    diagram, legs = [vertex for vertex in record.vertices if vertex.id == marked], []
    for vertex in diagram:  # it grows on the way
        neighbours = [p.production_vertex for p in vertex.particles_in if p.momentum.pt() > _NO_PT]
        for particle in vertex.particles_out:
            end = particle.end_vertex
            if end and len(end.particles_in) + len(end.particles_out) > 2:
                neighbours.append(end)
            else:
                legs.append(particle)
        diagram += [other for other in neighbours if other and other.id not in {v.id for v in diagram}]
    imbalance = abs(sum(complex(leg.momentum.px, leg.momentum.py) for leg in legs))
    return legs if imbalance < _NO_PT and all(leg.status == _INTERNAL_IN_HERWIG for leg in legs) else []


def _excerpt(line: bytes) -> str:
    return ascii(line.strip()[:40].decode("latin-1"))
