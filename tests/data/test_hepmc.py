import bz2
import gzip
import lzma
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

from jettag.data.clustering import Clustering
from jettag.data.jets import Jets
from jettag.data.readers import hepmc
from jettag.errors import JettagError
from tests.helpers import SHARED, needs_shared

slow = pytest.mark.slow
both_formats = pytest.mark.parametrize("version", [2, 3])

# (pid, pT, y, phi, mass). The first jet crosses the phi seam, and has a neutrino inside it.
FINAL = [
    (2212, 2.0, 0.6, 6.2, 0.938),
    (211, 80.0, 0.5, 0.05, 0.14),
    (-14, 30.0, 0.5, 0.1, 0.0),
    (22, 45.0, -2.0, 3.0, 0.0),
    (-211, 5.0, 3.0, 1.5, 0.14),
    (130, 25.0, 0.0, 4.5, 0.498),
]
# A quark and a gluon along the two harder jets, a Z along the third, and a photon for balance.
HARD = [
    (1, 85.0, 0.5, 6.25, 0.0),
    (21, 85.0, -2.0, 6.25 - np.pi, 0.0),
    (23, 25.0, 0.0, 4.5, 91.0),
    (22, 25.0, 0.0, 4.5 - np.pi, 0.0),
]
PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
}


def write_events(path, version=3, unit="GEV", numbers=(7, 8, 12), style="pythia"):
    """The same event under each number n, with the weights n - 7.5 and 99."""
    import pyhepmc

    scale = 1000 if unit == "MEV" else 1

    def particle(pid, pt, y, phi, mass, status):
        transverse = np.hypot(pt, mass)
        momentum = [pt * np.cos(phi), pt * np.sin(phi), transverse * np.sinh(y), transverse * np.cosh(y)]
        return pyhepmc.GenParticle(tuple(scale * np.array(momentum)), pid, status)

    def join(event, incoming, outgoing):
        vertex = pyhepmc.GenVertex()
        for parent in incoming:
            vertex.add_particle_in(parent)
        for child in outgoing:
            vertex.add_particle_out(child)
        event.add_vertex(vertex)
        return vertex

    run = pyhepmc.GenRunInfo()
    run.weight_names = ["0", "1"]
    with pyhepmc.open(path, "w", format=f"hepmc{version}") as file:
        for number in numbers:
            event = pyhepmc.GenEvent(getattr(pyhepmc.Units, unit), pyhepmc.Units.MM)
            event.run_info, event.event_number, event.weights = run, number, [number - 7.5, 99.0]
            incoming = [particle(21, 0, y, 0, 1, 21 if style == "pythia" else 11) for y in (5, -5)]
            for parton, y in zip(incoming, (9, -9), strict=True):
                join(event, [particle(2212, 0, y, 0, 0.938, 4)], [parton])
            legs, copies = ([particle(*row, 11) for row in HARD] for _ in range(2))
            if style == "herwig":  # a diagram with two propagators, which both point at the third jet
                first, second = (particle(2, *HARD[2][1:], 11) for _ in range(2))
                marked = join(event, [incoming[0], first], [second, legs[2]])
                join(event, [incoming[1]], [first, legs[0]])
                join(event, [second], [legs[1], legs[3]])
                event.attributes["signal_process_vertex"] = marked.id
            else:
                join(event, incoming, legs)
            for leg, copy in zip(legs, copies, strict=True):
                join(event, [leg], [copy])
            join(event, copies, [particle(*row, 1) for row in FINAL])
            file.write(event)
    return path


def read(path, **cuts):
    return Jets.concatenate(list(hepmc.read(path, Clustering(**cuts))))


def jet_pt(jets):
    pt, phi = jets.particles["pt"], jets.particles["phi"]
    return abs(np.add.reduceat(pt * np.exp(1j * phi), jets.offsets[:-1]))


@slow
@both_formats
@pytest.mark.parametrize("unit", ["GEV", "MEV"])
def test_jets_have_gev_true_rapidity_and_no_neutrinos(tmp_path, version, unit):
    jets = read(write_events(tmp_path / "a.hepmc", version, unit))
    expected = np.array([FINAL[row] for row in (1, 0, 3, 5)] * 3)
    assert jets.counts.tolist() == [2, 1, 1] * 3
    for at, name in enumerate(("pid", "pt", "y", "phi")):
        np.testing.assert_allclose(jets.particles[name], expected[:, at], atol=1e-5)
    assert jets.event.tolist() == [7] * 3 + [8] * 3 + [12] * 3
    assert jets.weight.tolist() == [-0.5] * 3 + [0.5] * 3 + [4.5] * 3
    assert jets.label is None


@slow
@pytest.mark.parametrize(
    ("cuts", "leading"),
    [
        ({"min_pt": 4}, [211, 22, 130, -211]),
        ({"min_pt": 81}, [211]),
        ({"max_pt": 50}, [22, 130]),
        ({"max_rapidity": 1}, [211, 130]),
        ({"radius": 0.1, "min_pt": 1}, [211, 22, 130, -211, 2212]),
    ],
)
def test_cuts(tmp_path, cuts, leading):
    jets = read(write_events(tmp_path / "a.hepmc", numbers=[1]), **cuts)
    assert jets.particles["pid"][jets.offsets[:-1]].tolist() == leading


@slow
@both_formats
@pytest.mark.parametrize("style", ["pythia", "herwig"])
def test_matching_keeps_the_jets_of_hard_partons(tmp_path, version, style):
    path = write_events(tmp_path / "a.hepmc", version, numbers=[1], style=style)
    assert read(path, match_partons=True).particles["pid"].tolist() == [211, 2212, 22]
    assert read(path, match_partons=True, max_parton_rapidity=1.8).particles["pid"].tolist() == [211, 2212]


@slow
def test_impossible_selections_are_errors(tmp_path):
    path = write_events(tmp_path / "a.hepmc", style=None)
    with pytest.raises(JettagError, match="event 7 marks no hard process"):
        read(path, match_partons=True)
    with pytest.raises(JettagError, match=r"no jet passes .*min_pt=500"):
        read(path, min_pt=500)


@slow
def test_chunks_number_their_jets_through_the_file(tmp_path, monkeypatch):
    monkeypatch.setattr(hepmc, "EVENTS_PER_CHUNK", 2)
    chunks = hepmc.read(write_events(tmp_path / "a.hepmc"), Clustering())
    assert [chunk.id.tolist() for chunk in chunks] == [[0, 1, 2, 3, 4, 5], [6, 7, 8]]


@slow
@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_are_read_whole_or_not_at_all(tmp_path, suffix):
    plain, packed = write_events(tmp_path / "a.hepmc"), tmp_path / f"a.hepmc.{suffix}"
    packed.write_bytes(PACKERS[suffix](plain.read_bytes()))
    assert read(packed).digest == read(plain).digest
    packed.write_bytes(packed.read_bytes()[:-3])
    with pytest.raises(JettagError, match="cannot unpack it"):
        read(packed)


@slow
@both_formats
def test_harmless_variations(tmp_path, version):
    path = write_events(tmp_path / "a.hepmc", version)
    whole, expected = path.read_bytes(), read(path)
    for content in (whole[: whole.rindex(b"HepMC::")], b"\n" + whole, whole.replace(b"\n", b"\r\n")):
        path.write_bytes(content)
        assert read(path).digest == expected.digest
    path.write_bytes(whole + whole)
    assert read(path).event.tolist() == 2 * expected.event.tolist()


@slow
@both_formats
def test_every_cut_inside_an_event_is_an_error(tmp_path, capfd, version):
    path = write_events(tmp_path / "a.hepmc", version, numbers=[1, 2])
    whole = path.read_bytes()
    for end in range(whole.rindex(b"\nE ") + 2, whole.rindex(b"HepMC::")):
        path.write_bytes(whole[:end])
        with pytest.raises(JettagError, match=r"event [12]? is cut off"):
            read(path)
    assert capfd.readouterr() == ("", "")


@slow
@both_formats
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"U GEV", b"U TEV", "unreadable line 'U TEV MM'"),
        (b" 130 ", b" K0L ", "unreadable line 'P "),
        (b"\nV ", b"\n<html>\nV ", "unreadable line '<html>'"),
        (b"\nP ", b"\nA ", "cut off or damaged"),
        (b"\nV ", b"\nA ", "cut off or damaged"),
    ],
)
def test_damaged_events(tmp_path, capfd, version, old, new, message):
    path = write_events(tmp_path / "a.hepmc", version)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(JettagError, match=f"event 7 .*{message}"):
        read(path)
    assert capfd.readouterr() == ("", "")


@slow
def test_nan_momentum(tmp_path, monkeypatch):
    monkeypatch.setitem(globals(), "FINAL", [*FINAL, (22, np.nan, 0.0, 0.0, 0.0)])
    with pytest.raises(JettagError, match="event 7 has a particle whose momentum is not finite"):
        read(write_events(tmp_path / "a.hepmc"))


@slow
def test_a_fresh_process_prints_nothing(tmp_path):
    program = (
        "import pathlib, sys; from jettag.data.readers.hepmc import Clustering, read;"
        "list(read(pathlib.Path(sys.argv[1]), Clustering()))"
    )
    command = [sys.executable, "-c", program, write_events(tmp_path / "a.hepmc")]
    done = subprocess.run(command, capture_output=True, check=True)
    assert done.stdout + done.stderr == b""


@slow
@needs_shared
def test_files_written_by_others():
    events = read(SHARED / "outside" / "sk_example_HS.hepmc.zst")
    assert (len(events), jet_pt(events).max()) == (40, pytest.approx(162.1, abs=0.05))
    last = read(SHARED / "outside" / "last_event_issue.hepmc")
    assert jet_pt(last) == pytest.approx([73.5, 71.2, 61.8, 54.0, 41.4], abs=0.05)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no HepMC events"),
        (b"HepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\n", "holds no HepMC events"),
        (b"<!DOCTYPE html>\n", "is not HepMC 2 or 3: found '<!DOCTYPE html>'"),
        (b"E 1 0 0\n", "is not HepMC 2 or 3"),
        (bytes(range(255, 0, -1)), "is not HepMC 2 or 3"),
        (b"\x1f\x8b and no more gzip", "cannot unpack it"),
    ],
)
def test_other_files_are_refused(tmp_path, content, message):
    (path := tmp_path / "a.hepmc").write_bytes(content)
    with pytest.raises(JettagError, match=message):
        read(path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radius": 0}, "radius=0"),
        ({"max_pt": 10}, "max_pt must be above min_pt"),
        ({"max_parton_rapidity": 2}, "needs match_partons"),
    ],
)
def test_bad_clustering_options(options, message):
    with pytest.raises(JettagError, match=message):
        Clustering.parse(options)
