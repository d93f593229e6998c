import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from jettag import Jets, JettagError
from jettag.data.augmentation import rotate
from jettag.data.batch import Packed
from jettag.data.datasets import BUNDLED
from jettag.data.jets import offsets_of, spans
from jettag.data.preprocessing import centre, jet_kinematics, leading
from jettag.data.splits import TEST, TEST_SHARES, VALIDATION, split_of


def test_round_trips(pythia):
    per_jet = {"label": pythia.label, "event": pythia.event}
    assert Jets.from_awkward(pythia.to_awkward(), **per_jet).digest == pythia.digest
    assert (
        Jets.from_padded(pythia.to_padded(150, ["pt", "y", "phi", "pid"]), **per_jet).digest == pythia.digest
    )
    assert Jets.concatenate([pythia[:10], pythia[10:10], pythia[10:]]).digest == pythia.digest


@pytest.mark.parametrize(
    "rows", [slice(5, 9), slice(9, 2, -2), slice(-3, None), [4, 4, -1], np.arange(3000) < 2]
)
def test_selection(pythia, rows):
    assert_array_equal(pythia[rows].to_padded(150), pythia.to_padded(150)[rows])
    assert_array_equal(pythia[rows].id, pythia.id[rows])


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 30))
def test_spans_cover_every_jet_once(counts, size):
    offsets = offsets_of(np.array(counts))
    cuts = spans(offsets, size)
    assert [jet for start, stop in cuts for jet in range(start, stop)] == list(range(len(counts)))
    assert all(offsets[stop] - offsets[start] <= size + 9 for start, stop in cuts)


@pytest.mark.parametrize(
    ("particle", "per_jet", "cause"),
    [
        ([-1, 0, 0], {}, "jet 1 has a particle with pt = -1"),
        ([np.nan, 0, 0], {}, "jet 1 has a particle with pt = nan"),
        ([1e300, 0, 0], {}, "jet 1 has a particle with pt = inf"),
        ([1, np.inf, 0], {}, "jet 1 has a particle with y = inf"),
        ([1, 0, 0], {"label": [0, 2]}, "jet 1 has label 2"),
        ([1, 0, 0], {"label": [0]}, "one value per jet"),
        ([1, 0, 0], {"weight": [1, np.nan]}, "jet 1 has weight = nan"),
    ],
)
def test_bad_jets_are_named(particle, per_jet, cause):
    with pytest.raises(JettagError, match=cause):
        Jets.from_padded([[[1, 0, 0]], [particle]], **per_jet)


def test_centring_across_the_seam():
    centred = centre(Packed.of(Jets.from_padded([[[300, 1, 0.1], [100, 1.4, 2 * np.pi - 0.3]]])))
    for name, expected in {"z": [0.75, 0.25], "dy": [-0.1, 0.3], "dphi": [0.1, -0.3]}.items():
        assert_allclose(centred[name], expected, atol=1e-6)


def test_preprocessing_leaves_its_input_alone(pythia, random):
    before = pythia.to_padded()
    centred = centre(Packed.of(pythia))
    dy = centred["dy"].clone()
    leading(centred, 5)
    turned = rotate(centred, random)
    assert_array_equal(pythia.to_padded(), before)
    assert_array_equal(centred["dy"], dy)
    assert_allclose(turned["dy"].hypot(turned["dphi"]), dy.hypot(centred["dphi"]), atol=1e-6)
    assert not turned["dy"].allclose(dy)


def test_jet_kinematics():
    found = jet_kinematics(Jets.from_padded([[[50, 1, 0.3], [50, 1, -0.3]], [[0, 0, 0]] * 2]))
    assert_allclose([*found.values()], [[100 * np.cos(0.3), 0], [1, 0], [100 * np.sin(0.3), 0]], atol=1e-4)


def test_splits_are_fixed_nested_and_in_proportion():
    event = np.arange(400_000)
    nominal, adapt, shifted = (split_of(event, share) for share in TEST_SHARES.values())
    for split, shares in ((nominal, [6, 1, 1]), (adapt, [3, 1, 4]), (shifted, [0, 1, 7])):
        assert_allclose(np.bincount(split) / len(event), np.divide(shares, 8), atol=0.003)
    assert (adapt[nominal == TEST] == TEST).all()
    assert_array_equal(nominal == VALIDATION, shifted == VALIDATION)
    assert np.flatnonzero(nominal == TEST)[:6].tolist() == [20, 33, 40, 57, 62, 65]


def test_bundled_jets_stay_under_12_mb():
    assert 0 < sum(file.stat().st_size for file in BUNDLED.rglob("*.parquet")) <= 12e6
