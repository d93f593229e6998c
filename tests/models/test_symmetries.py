import math

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from jettag import Jets
from jettag.data.batch import Packed, Padded
from tests.helpers import scores, untrained

TOLERANCE = {"rtol": 2e-4, "atol": 2e-4}
NETWORKS = [(name, rich) for name in ("dnn", "pfn", "efn") for rich in (False, True)] + [("part", True)]
EXPERTS = [("angularity", False), ("multiplicity", False)]


@pytest.fixture(scope="module", params=NETWORKS + EXPERTS, ids=str)
def tagger(request, pythia):
    return untrained(*request.param, pythia)


@pytest.fixture(scope="module")
def jets(pythia):
    return pythia[:150]


def test_scores_tell_jets_apart(tagger, jets):
    assert scores(tagger, jets).std() > 20 * TOLERANCE["atol"]


def test_particle_order_and_padding(tagger, jets, random):
    shuffled = np.stack([random.permutation(jet) for jet in jets.to_padded(210)])
    assert_allclose(scores(tagger, Jets.from_padded(shuffled)), scores(tagger, jets), **TOLERANCE)


def test_batch_mates(tagger, jets, random):
    together, rows = scores(tagger, jets), random.permutation(len(jets))[:20]
    assert_allclose(scores(tagger, jets[rows]), together[rows], **TOLERANCE)
    assert_allclose(scores(tagger, jets[7]), together[7], **TOLERANCE)


@pytest.mark.parametrize("lowest", [0, -math.pi])
def test_rotation_onto_the_seam(tagger, jets, lowest):
    padded = jets.to_padded().astype(np.float64)
    padded[..., 2] = (padded[..., 2] - padded[:, :1, 2] + 0.01) % math.tau + lowest
    assert_allclose(scores(tagger, Jets.from_padded(padded)), scores(tagger, jets), **TOLERANCE)


def test_padded_pass_equals_packed(tagger, jets):
    with torch.no_grad():
        padded = tagger(tagger.prepare(Padded.of(torch.from_numpy(jets.to_padded(160)))))
    assert_allclose(padded, scores(tagger, jets), **TOLERANCE)


ONE, NONE = [[500, 0.3, 6.2], [0, 0, 0]], [[0, 0, 0]] * 2
COINCIDENT = [[250, 0.3, 1], [250, 0.3, 1]]


@pytest.mark.parametrize("padded", [[ONE], [NONE], [COINCIDENT], [NONE, ONE, COINCIDENT, NONE]])
@pytest.mark.parametrize(("name", "rich"), NETWORKS + EXPERTS)
def test_degenerate_jets_give_finite_scores_and_gradients(name, rich, padded, pythia):
    tagger, jets = untrained(name, rich, pythia), Jets.from_padded(padded)
    assert np.isfinite(scores(tagger, jets)).sum() == len(padded)
    if list(tagger.parameters()):
        tagger.train()(tagger.prepare(Packed.of(jets))).sum().backward()
        assert all(parameter.grad.isfinite().all() for parameter in tagger.parameters())


def test_dnn_breaks_pt_ties_by_geometry(pythia, random):
    tagger = untrained("dnn", True, pythia)
    jet = np.array([[100, y, phi] for y in (0, 0.1, 0.25) for phi in (1, 1.1, 1.3)])
    logits = scores(tagger, Jets.from_padded([random.permutation(jet) for _ in range(20)]))
    assert np.ptp(logits) < 1e-5


@pytest.mark.parametrize("name", ["dnn", "part"])
def test_a_long_jet_keeps_its_hardest_particles(name, pythia, random):
    tagger = untrained(name, True, pythia)
    jet = np.column_stack([np.arange(1, 301), random.normal(0, 0.1, (300, 2))])
    kept = tagger.prepare(Packed.of(Jets.from_padded([random.permutation(jet)])))["z"]
    assert_allclose(kept, jet[::-1, 0][: tagger.max_particles] / jet[:, 0].sum(), rtol=1e-5)


def with_soft_particle(padded):
    soft = padded[:, :1] * [0, 1, 1] + [1e-7, 0.3, -0.3]
    return np.concatenate([soft, padded], axis=1)


def with_split(padded, angle):
    halves = [padded[:, :1] * [z, 1, 1] + [0, angle * side, 0] for z, side in ((0.3, 0.7), (0.7, -0.3))]
    return np.concatenate([*halves, padded[:, 1:]], axis=1)


@pytest.mark.parametrize("rich", [False, True])
@pytest.mark.parametrize("on_axis", [False, True])
def test_efn_is_infrared_and_collinear_safe(jets, rich, on_axis):
    padded = jets.to_padded().astype(np.float64)
    if on_axis:
        padded = np.array(
            [[[400, 0, 0], [50, 0.2, 0.1], [50, -0.2, -0.1]], [[500, 0, 0], [0, 0, 0], [0, 0, 0]]]
        )

    def shift(name, changed):
        tagger = untrained(name, rich, jets)
        return abs(scores(tagger, Jets.from_padded(changed)) - scores(tagger, Jets.from_padded(padded))).max()

    assert shift("efn", with_soft_particle(padded)) < 1e-4
    wide, narrow, zero = (shift("efn", with_split(padded, angle)) for angle in (1e-2, 1e-6, 0))
    assert narrow < max(wide / 100, 1e-4)
    assert zero < 1e-4
    assert shift("pfn", with_split(padded, 0)) > 1e-3
