"""Against the energyflow package, which only imports under NumPy 1."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import jettag
from jettag.data.batch import Packed
from jettag.data.preprocessing import centre
from jettag.models import choose_model
from tests.helpers import logits_in, scores

pytestmark = [pytest.mark.energyflow, pytest.mark.filterwarnings("ignore")]


@pytest.fixture(scope="module")
def jets(pythia):
    return pythia[:200]


@pytest.fixture(scope="module")
def centred_by_energyflow(jets):
    import energyflow

    particles = np.split(
        np.stack([jets.particles[k] for k in ("pt", "y", "phi")], 1).astype(float), jets.offsets[1:-1]
    )
    for jet in particles:
        jet[:, 2] = energyflow.phi_fix(jet[:, 2], jet[0, 2])
    return [energyflow.center_ptyphims(jet, center="ptscheme") for jet in particles]


def test_centring(jets, centred_by_energyflow):
    ours = centre(Packed.of(jets))
    assert_allclose(
        np.stack([ours["dy"], ours["dphi"]], 1), np.concatenate(centred_by_energyflow)[:, 1:], atol=2e-6
    )


@pytest.mark.parametrize("beta", [0.5, 1, 2])
def test_angularities(jets, centred_by_energyflow, beta):
    """To first order, it is the one-edge polynomial of the jet with a heavy particle on its axis."""
    import energyflow

    edge, heavy = energyflow.EFP([(0, 1)], measure="hadr", beta=beta, coords="ptyphim", normed=False), 1e9
    theirs = [
        edge.compute(np.vstack([jet, [heavy, 0, 0]])) / (2 * heavy * jet[:, 0].sum())
        for jet in centred_by_energyflow
    ]
    assert_allclose(
        scores(choose_model({"name": "angularity", "beta": beta}).build(False), jets), theirs, rtol=3e-4
    )


def test_efp_is_scikit_learns_fit_of_energyflows_polynomials(tmp_path, data, pythia, centred_by_energyflow):
    import energyflow

    run = jettag.train({"name": "efp", "degree": 3}, data=data, out=tmp_path)
    tagger = jettag.load_tagger(run)
    polynomials = energyflow.EFPSet("d<=3", "d>0", measure="hadr", beta=0.5, coords="ptyphim")
    features = np.array([polynomials.compute(jet) for jet in centred_by_energyflow])
    linear = tagger.module.linear.requires_grad_(False)
    assert_allclose(logits_in(run)[:200], features @ linear.weight[0].numpy() + linear.bias.item(), atol=5e-3)
    assert jettag.stats.auc(pythia.label, logits_in(run)).value > 0.8
    assert np.isfinite(tagger.score(jettag.Jets.from_padded([[[0, 0, 0]], [[5, 0, 0]]]))).all()
