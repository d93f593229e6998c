"""Each fast path against a slow, obvious one."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch.nn.functional import binary_cross_entropy_with_logits

from jettag import Jets, JettagError
from jettag.data.batch import Packed, Padded
from jettag.models import choose_model
from jettag.models.layers import dropout
from jettag.training.batching import TrainingBatch
from jettag.training.loop import accumulate_gradient
from jettag.training.objective import Objective
from tests.helpers import scores, untrained


def centred_by_hand(jet):
    pt, y, phi = jet[jet[:, 0] > 0].astype(np.float64).T
    phi = (phi - phi[0] + np.pi) % (2 * np.pi) - np.pi
    return np.column_stack([pt / pt.sum(), y - np.average(y, weights=pt), phi - np.average(phi, weights=pt)])


def gradients(tagger):
    flat = torch.cat([parameter.grad.flatten() for parameter in tagger.parameters()]).double()
    tagger.zero_grad()
    return flat


def assert_same_gradient(fast, plain, tolerance=1e-4):
    assert plain.norm() > 0
    assert (fast - plain).norm() < tolerance * plain.norm()


@pytest.mark.parametrize("beta", [0.5, 1, 2, 3.7])
def test_angularity(pythia, beta):
    jets = pythia[:300]
    expected = [
        (z * np.hypot(y, phi) ** beta).sum() for z, y, phi in (centred_by_hand(j).T for j in jets.to_padded())
    ]
    tagger = choose_model({"name": "angularity", "beta": beta}).build(False)
    assert_allclose(scores(tagger, jets), expected, rtol=3e-4)


@pytest.mark.parametrize(
    ("min_pt", "charged", "count"), [(0, False, 6), (5, False, 3), (0, True, 3), (5, True, 2)]
)
def test_multiplicity(min_pt, charged, count):
    particles = [(90, -211), (40, 22), (9, 2212), (5, 11), (2, 130), (1, -2112)]
    jets = Jets.from_padded([[[pt, 0, 0, pid] for pt, pid in particles]])
    tagger = choose_model({"name": "multiplicity", "min_pt": min_pt, "charged": charged}).build(False)
    assert scores(tagger, jets).tolist() == [count]


@pytest.mark.parametrize(("particle", "cause"), [([1, 0, 0], "have neither"), ([1, 0, 0, 0], "0 is not one")])
def test_charged_multiplicity_needs_ids(particle, cause):
    tagger = choose_model({"name": "multiplicity", "charged": True}).build(False)
    with pytest.raises(JettagError, match=cause):
        scores(tagger, Jets.from_padded([[particle]]))


@pytest.mark.parametrize("name", ["pfn", "efn"])
def test_deep_sets_equal_the_textbook_network(pythia, name):
    jets, tagger = pythia[:60], untrained(name, False, pythia)
    x = torch.zeros(len(jets), 140, 3)
    for row, jet in enumerate(map(centred_by_hand, jets.to_padded())):
        x[row, : len(jet)] = torch.from_numpy(jet)
    hidden, factor = (x, x[..., :1] > 0) if name == "pfn" else (x[..., 1:], x[..., :1])
    for layer in tagger.phi.layers:
        hidden = (hidden @ layer.weight.T + layer.bias).relu()
    hidden = (hidden * factor).sum(1)
    for layer in tagger.f[0].layers:
        hidden = (hidden @ layer.weight.T + layer.bias).relu()
    plain = tagger.f[1](hidden)[:, 0]
    plain.square().sum().backward()
    expected = gradients(tagger)

    packed = tagger(tagger.prepare(Packed.of(jets)))
    packed.square().sum().backward()
    assert_allclose(packed.detach(), plain.detach(), rtol=1e-4, atol=1e-4)
    assert_same_gradient(gradients(tagger), expected, 1e-3)


def fast_and_plain_gradients(tagger, jets, **options):
    for module in tagger.modules():
        module.drop = 0
    label, weight = torch.tensor(jets.label, dtype=torch.float32), torch.linspace(-0.2, 2, len(jets))
    tagger.train().piece_particles = 700
    batch = TrainingBatch(tagger.prepare(Packed.of(jets)), {"label": label, "weight": weight})
    accumulate_gradient(tagger, batch, Objective(), **options)
    fast = gradients(tagger)
    tagger.compiles = False
    padded = tagger.double().prepare(Padded.of(torch.from_numpy(jets.to_padded()).double()))
    binary_cross_entropy_with_logits(tagger(padded), label.double(), weight.double()).backward()
    return fast, gradients(tagger)


@pytest.mark.parametrize("name", ["dnn", "pfn", "efn", "part"])
def test_the_trainer_takes_the_plain_gradient(pythia, name):
    assert_same_gradient(*fast_and_plain_gradients(untrained(name, True, pythia), pythia[:64]), 1e-3)


@pytest.mark.parametrize("name", ["dnn", "pfn", "efn", "part"])
def test_bf16_gradient_is_close(pythia, name):
    fast, plain = fast_and_plain_gradients(untrained(name, True, pythia), pythia[:64], bf16=True)
    assert 1e-4 * plain.norm() < (fast - plain).norm() < 0.15 * plain.norm()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::torch")
@pytest.mark.parametrize("name", ["dnn", "pfn", "efn", "part"])
def test_compiled_and_bucketed_gradient(pythia, name):
    tagger = untrained(name, True, pythia)
    tagger.compiles = True
    assert_same_gradient(*fast_and_plain_gradients(tagger, pythia[:64]), 1e-3)


def test_dropout_drops_its_rate_and_keeps_the_mean():
    torch.manual_seed(0)
    first, second = (dropout(torch.ones(1001, 999), 0.1) for _ in range(2))
    assert_allclose(first.unique(), [0, 1 / 0.9], rtol=1e-6)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.001)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.0005)


@pytest.mark.parametrize(
    ("model", "parameters"),
    [
        ({"name": "part", "size": "reference"}, 2_141_134),
        ({"name": "pfn", "latent": 8, "width": 50}, 200 + 2550 + 408 + 450 + 2 * 2550 + 51),
        ({"name": "efn", "latent": 8, "width": 50}, 150 + 2550 + 408 + 450 + 2 * 2550 + 51),
        ({"name": "dnn", "layers": 2, "width": 10}, 4450 + 110 + 11),
    ],
)
def test_parameter_counts(model, parameters):
    assert sum(weights.numel() for weights in choose_model(model).build(False).parameters()) == parameters
