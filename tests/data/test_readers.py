import logging
from dataclasses import replace

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import jettag
from jettag import Jets, JettagError, read_jets
from jettag.data.preprocessing import jet_kinematics
from jettag.data.readers import tables
from jettag.data.readers.layouts import Reading
from tests.data import formats
from tests.helpers import SHARED, needs_shared, scores, untrained, write_parquet


@pytest.fixture(scope="module")
def taggers(pythia):
    return [
        untrained(name, True, pythia) for name in ("angularity", "multiplicity", "dnn", "efn", "pfn", "part")
    ]


@pytest.mark.parametrize("writer", formats.WRITERS)
def test_the_same_jets_give_the_same_scores_in_every_format(writer, tmp_path, pythia, taggers, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_ROWS", 64)
    jets = pythia[:150]
    file, options = formats.written(writer, tmp_path, jets)
    found = read_jets(file, read=options)
    assert_array_equal(found.label, jets.label)
    assert_array_equal(found.id, jets.id)
    assert_allclose([*jet_kinematics(found).values()], [*jet_kinematics(jets).values()], rtol=1e-4, atol=1e-3)
    for tagger in taggers:
        assert_allclose(scores(tagger, found), scores(tagger, jets), rtol=5e-4, atol=5e-4)
    assert (
        read_jets(jettag.convert(file, tmp_path / "converted.parquet", read=options)).digest == found.digest
    )


@pytest.mark.parametrize("writer", formats.WRITERS)
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: b"", "is empty"),
        (lambda content: b"\n<!DOCTYPE html><html>Sign in</html>", "HTML page"),
    ],
)
def test_damaged_files(writer, damage, cause, tmp_path, pythia):
    file, options = formats.written(writer, tmp_path, pythia[:20])
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(JettagError, match=f"{file.name}: .*{cause}"):
        read_jets(file, read=options)


def test_a_pickled_array_is_never_loaded(tmp_path):
    class Tripwire:
        def __reduce__(self):
            return (tmp_path / "loaded").touch, ()

    np.savez(tmp_path / "jets.npz", X=np.array([Tripwire()]), y=[1])
    with pytest.raises(JettagError, match=r"jets\.npz: X is a pickled array"):
        read_jets(tmp_path / "jets.npz")
    assert not (tmp_path / "loaded").exists()


@pytest.mark.parametrize(
    ("changes", "read", "cause"),
    [
        ({"part_y": [[0.0], [0.0]]}, {}, "jet 1 has 2 values of pt but 1 of y"),
        ({"part_pt": [[1.0], [1.0, None]]}, {}, "jet 1 has a particle with pt = nan"),
        ({"part_pt": [[1.0], [1.0, -2.0]]}, {}, "jet 1 has a particle with pt = -2"),
        ({"part_pt": [1.0, 2.0]}, {}, "a list of particles per jet"),
        ({"part_pt": [["a"], ["b", "c"]]}, {}, "must hold numbers"),
        ({"part_pt": [[5e5], [3e5, 2e5]]}, {}, "read.unit=MeV"),
        ({"label": [1, None]}, {}, "label of jet 1 is missing"),
        ({"weight": [[1, 2], [1, 2]]}, {}, r"NAME\[i\]"),
        ({}, {"weight": "w"}, "no column w; it has part_pt, part_y, part_phi, label"),
        ({}, {"signal": 1, "background": "0-1"}, "both signal and background"),
        ({}, {"signal": 7, "background": 8}, "no jet is of the chosen classes"),
        (
            {k: [[1.0], [1.0] * 10_001] for k in ("part_pt", "part_y", "part_phi")},
            {},
            "jet 1 has over 10,000",
        ),
    ],
)
def test_bad_columns(tmp_path, changes, read, cause):
    columns = {name: [[1.0], [1.0, 2.0]] for name in ("part_pt", "part_y", "part_phi")} | {"label": [1, 0]}
    pq.write_table(pa.table(columns | changes), tmp_path / "jets.parquet")
    with pytest.raises(JettagError, match=rf"jets\.parquet: .*{cause}"):
        read_jets(tmp_path / "jets.parquet", read=read)


def test_arrays_of_unequal_length(tmp_path):
    np.savez(tmp_path / "jets.npz", X=np.ones((5, 2, 3)), y=np.ones(4))
    with pytest.raises(JettagError, match="same number of rows"):
        read_jets(tmp_path / "jets.npz")


@pytest.mark.parametrize("particle", [[1, 0, 0], [1, 0, 0, 0.139], [1, 0, 0, 1], [1, 0, 0, 0]])
def test_a_padded_array_need_not_hold_ids(tmp_path, particle):
    np.savez(tmp_path / "jets.npz", X=[[particle]])
    assert list(read_jets(tmp_path / "jets.npz").particles) == ["pt", "y", "phi"]


def test_other_classes_are_counted_and_keep_their_ids(tmp_path, pythia, caplog):
    file = write_parquet(tmp_path / "jets.parquet", pythia[:9], label=np.arange(9) % 3)
    assert read_jets(file).label is None
    chosen = read_jets(file, read={"signal": 2, "background": 0})
    assert (chosen.id.tolist(), chosen.label.tolist()) == ([0, 2, 3, 5, 6, 8], [0, 1] * 3)
    assert "3 jets are neither signal nor background" in caplog.text
    with pytest.raises(JettagError, match="not the two classes"):
        jettag.convert(file, tmp_path / "out.parquet")


def test_globs_and_extra_columns(tmp_path, pythia):
    for number, part in ((10, pythia[5:9]), (9, pythia[:5])):
        write_parquet(
            tmp_path / f"a{number}.parquet",
            replace(part, particles={**part.particles, "d0": part.particles["y"]}),
        )
    jets = read_jets(tmp_path / "a*.parquet", read={"extras": "part_d0"})
    assert_array_equal(jets.particles["d0"], pythia[:9].particles["y"])


def test_score_reads_only_what_it_needs_and_gives_every_jet_a_row(tmp_path, data, caplog):
    run = jettag.train({"name": "dnn", "slots": 2}, data=data, recipe={"max_epochs": 1}, out=tmp_path)
    jets = Jets.from_padded([[[9, 0, 0]] * 3, [[0, 0, 0]] * 3, [[9, 0, 0], [0, 0, 0], [0, 0, 0]]])
    file = write_parquet(
        tmp_path / "jets.parquet", jets, label=["?"] * 3, weight=[np.nan] * 3, part_pid=[[], [], []]
    )
    with caplog.at_level(logging.WARNING):
        table = pq.read_table(jettag.score(run, file, tmp_path / "scores.parquet"))
    assert table["jet_id"].to_pylist() == [0, 1, 2]
    assert "1 jets have no particles" in caplog.text
    assert "1 jets were cut to their 2 leading particles" in caplog.text


def test_convert_replaces_nothing_unasked(tmp_path, pythia):
    first, second = (write_parquet(tmp_path / f"{n}.parquet", pythia[:n]) for n in (3, 4))
    for target, overwrite in ((first, True), (second, False)):
        with pytest.raises(JettagError, match="output="):
            jettag.convert(first, target, overwrite=overwrite)
    assert len(read_jets(second)) == 4
    assert len(read_jets(jettag.convert(first, second, overwrite=True))) == 3


def test_inspect(tmp_path, folder, pythia):
    inspection = jettag.inspect(folder, out=tmp_path)
    assert [(summary.name, summary.jets) for summary in inspection.summaries] == [
        ("herwig", 1500),
        ("pythia", 3000),
    ]
    signal = inspection.summaries[1].classes["signal"]
    assert_array_equal(signal["multiplicity"], pythia.counts[pythia.label == 1])
    assert signal.image.sum() / pythia.label.sum() == pytest.approx(1, abs=0.01)
    assert f"{pythia.label.sum():,} signal" in str(inspection)
    assert inspection.figure.read_bytes().startswith(b"\x89PNG")


@needs_shared
def test_real_jetclass2_files():
    options = {"signal": "0-14", "background": "161-187"}
    root, parquet = (SHARED / "outside" / f"JetClassII_example.{suffix}" for suffix in ("root", "parquet"))
    jets = read_jets(root)
    assert (len(jets), jets.label) == (100, None)
    assert_allclose(
        jet_kinematics(jets)["jet_pt"], ak.from_parquet(parquet, columns="jet_pt").jet_pt, rtol=1e-3
    )
    assert np.bincount(read_jets(parquet, read=options).label).tolist() == [21, 15]
    assert_array_equal(read_jets(parquet).to_padded(), jets.to_padded())


def test_options_mean_what_they_say(tmp_path, pythia):
    jets, kinds = pythia[:6], pa.array(["q", "g", "b"] * 2).dictionary_encode()
    columns = {"weight": [2.0] * 6, "tw": [7.0] * 6, "kind": kinds, "flag": [True, False] * 3}
    file = write_parquet(
        tmp_path / "jets.parquet",
        replace(jets, particles={**jets.particles, "energy": jets.particles["pt"]}),
        **columns,
    )
    trained = read_jets(file, read={"training_weight": "tw"})
    assert (trained.weight[0], trained.weight_trains_only) == (7, True)
    assert read_jets(file, read={"weight": None}).weight[0] == 1
    assert read_jets(file, read={"label": "kind", "signal": "q,b"}).label.tolist() == [1, 0, 1] * 2
    assert read_jets(file, read={"label": "flag", "signal": "True"}).label.tolist() == [1, 0] * 3
    assert "energy" in read_jets(file, read={"extras": "part_energy"}).particles
    converted = jettag.convert(file, tmp_path / "own.parquet")
    assert_array_equal(read_jets(converted, read={"unit": "MeV"}).particles["pt"], jets.particles["pt"])
    shared, own = Reading(jets={"radius": 0.8, "min_pt": 500}), Reading(jets={"radius": 0.4})
    assert (shared.changed(own).jets.radius, shared.changed(own).jets.min_pt) == (0.4, 500)


def test_awkward_records_in_other_coordinates(pythia):
    columns = formats.ragged(pythia[:20], np.float64)
    for names in (("pt", "eta", "phi", "mass"), ("px", "py", "pz", "energy")):
        found = Jets.from_awkward(ak.zip({name: columns[name] for name in names}))
        assert_allclose(found.particles["y"], ak.flatten(columns["y"]).to_numpy(), atol=1e-6)


def test_padded_events(tmp_path):
    for index in range(2):
        pt = np.array([[[5, 1 + index], [0, 0]], [[4, 0], [3, 0]]])
        np.savez(
            tmp_path / f"{index}.npz", part_pt=pt, part_y=0 * pt, part_phi=0 * pt, label=[[1, 0], [0, 1]]
        )
    jets = read_jets(tmp_path)
    assert (jets.counts.tolist(), jets.label.tolist()) == ([2, 1, 1] * 2, [1, 0, 1] * 2)
    assert np.unique(jets.event, return_counts=True)[1].tolist() == [1, 2] * 2


def test_four_vectors_are_not_taken_for_pt_y_phi(tmp_path):
    np.savez(tmp_path / "jets.npz", X=[[[300, 200, 100, 200]]])
    with pytest.raises(JettagError, match="jet 0 has a particle with y = 200"):
        read_jets(tmp_path / "jets.npz")


def test_convert_wants_labels_in_all_files_or_none(tmp_path, pythia):
    write_parquet(tmp_path / "in" / "a.parquet", pythia[:5])
    write_parquet(tmp_path / "in" / "b.parquet", pythia[5:9], label=None)
    with pytest.raises(JettagError, match=r"b\.parquet: has no labels"):
        jettag.convert(tmp_path / "in", tmp_path / "out.parquet")


def test_score_asks_for_the_unit_of_far_harder_jets(tmp_path, pythia):
    def scaled(jets, factor):
        return replace(jets, particles={**jets.particles, "pt": jets.particles["pt"] * np.float32(factor)})

    run = jettag.train("angularity", data={"samples": {"pythia": scaled(pythia, 0.05)}}, out=tmp_path)
    with pytest.raises(JettagError, match=r"read\.unit"):
        jettag.score(
            run, write_parquet(tmp_path / "mev.parquet", scaled(pythia, 50)), tmp_path / "scores.parquet"
        )


def test_signed_flavours(tmp_path, pythia, caplog):
    file = write_parquet(tmp_path / "jets.parquet", pythia[:8], label=[1, -1, 2, -3, 21, 21, 21, -5])
    with pytest.raises(JettagError, match="label -3 would be background, though 3 is signal"):
        read_jets(file, read={"signal": "1-3"})
    assert read_jets(file, read={"signal": "-3-3", "background": 21}).label.tolist() == [1] * 4 + [0] * 3
    assert "are left out (labels -5)" in caplog.text
