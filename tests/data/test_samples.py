import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from jettag import JettagError, read_jets
from jettag.data.datasets import load_dataset
from tests.helpers import write_parquet


def test_roles():
    dataset = load_dataset({"max_jets": 500})
    shares = [(sample.name, len(sample.jets), sample.test_share) for sample in dataset.samples]
    assert shares == [("pythia", 500, 0.125), ("herwig", 500, 0.5), ("vincia", 500, 0.875)]
    swapped = load_dataset({"max_jets": 500, "nominal": "Herwig", "adapt_on": "vincia"})
    assert [(s.name, s.test_share) for s in swapped.samples] == [
        ("herwig", 0.125),
        ("pythia", 0.875),
        ("vincia", 0.5),
    ]


def test_jets_of_one_event_share_a_split():
    nominal = load_dataset("bundled_top").nominal
    events = len(np.unique(nominal.jets.event))
    assert len(set(zip(nominal.jets.event, nominal.split, strict=True))) == events < len(nominal.jets)


def test_npz_folders_read_in_natural_order_with_stable_splits(tmp_path, pythia):
    (tmp_path / "Pythia").mkdir()
    for name, start in (("QG_jets", 0), ("QG_jets_2", 1000), ("QG_jets_10", 2000)):
        part = pythia[start : start + 1000]
        padded = part.to_padded(columns=["pt", "y", "phi", "pid"])
        np.savez_compressed(tmp_path / "Pythia" / name, X=padded, y=part.label.astype(float))
    whole, some = (load_dataset({"path": tmp_path, "max_jets": limit}).nominal for limit in (None, 1500))
    assert replace(whole.jets, event=pythia.event).digest == pythia.digest
    assert len(np.unique(whole.jets.event)) == 3000
    assert_array_equal(some.split, whole.split[:1500])


def test_weights_are_read(tmp_path, pythia, random):
    weight = random.exponential(size=len(pythia))
    assert_array_equal(read_jets(write_parquet(tmp_path / "a.parquet", pythia, weight=weight)).weight, weight)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"label": np.ones(1500)}, "all 1,500 jets have label 1"),
        ({"label": np.arange(1500) % 3}, r"labels \(0, 1, 2\) are not the two classes"),
        ({"label": None}, "has no labels"),
        ({"weight": np.zeros(1500)}, "weights .* sum to 0"),
        ({"event": np.zeros(1500, int)}, "too few .* in 1 events"),
        ({"part_y": None}, "no known layout fits.*It has part_pt, part_phi"),
    ],
)
def test_bad_samples_name_file_and_cause(folder, herwig, changes, cause):
    write_parquet(folder / "pythia.parquet", herwig, **changes)
    with pytest.raises(JettagError, match=f"pythia.parquet: .*{cause}"):
        load_dataset(folder)


def test_two_files_for_one_sample(folder):
    shutil.copy(folder / "herwig.parquet", folder / "Herwig.npz")
    with pytest.raises(JettagError, match="both the sample 'herwig'"):
        load_dataset(folder)
