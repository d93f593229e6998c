from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from jettag import stats

METHODS = ["none", "ratio", "templates", "direct"]


def draw(random, count, shifted):
    label = np.arange(count) % 2
    x = random.normal(0.2 + 1.3 * label, 1 + 0.2 * label) if shifted else random.normal(2 * label)
    return label, x


def outputs(random, x, noise=0):
    """The toy's exact logits, but for a temperature, an offset and noise in the reweighters."""
    exact = norm.logpdf(x, 0.2) - norm.logpdf(x), norm.logpdf(x, 1.5, 1.2) - norm.logpdf(x, 2)
    return stats.Outputs(3 * x, tuple(2 * w + 1 + noise * random.normal(size=len(x)) for w in exact))


def reference_of(random, count, noise=0):
    label, x = np.hstack([draw(random, count, False), draw(random, count, True)])
    weight, shifted = random.uniform(0.5, 1.5, 2 * count), np.arange(2 * count) >= count
    return stats.Reference(label.astype(int), weight, shifted, outputs(random, x, noise))


def reading(reference, method, edges, label, jets, fraction):
    ratio = reference.ratio(method, edges)
    fit, from_pool = stats.expected_fit(label, ratio.log_ratio(jets), fraction)
    return fit.value, ratio.influence(fit.slopes, jets), from_pool


@pytest.mark.parametrize(("noise", "unbiased"), [(0, METHODS[1:]), (1, METHODS[2:])])
def test_calibration_returns_the_truth(random, noise, unbiased):
    reference, (label, x) = reference_of(random, 200_000, noise), draw(random, 200_000, True)
    edges, jets = reference.optimal_edges(0.4, 8), outputs(random, x, noise)
    for truth, misread in ((0.5, 0.40383), (0.25, 0.22300)):
        for method in ("none", *unbiased):
            value, *pulls = reading(reference, method, edges, label, jets, truth)
            error = np.linalg.norm(np.concatenate(pulls))
            assert abs(value - (misread if method == "none" else truth)) < min(3.5 * error, 0.01), method


@pytest.mark.parametrize("method", METHODS)
def test_influences_are_derivatives_in_the_weights(random, method):
    reference, (label, x) = reference_of(random, 1000, 0.3), draw(random, 1000, True)
    edges, jets, step = (
        reference.optimal_edges(0.4, 5),
        outputs(random, x, 0.3),
        1e-3 * random.normal(size=2000),
    )
    value, from_reference, from_pool = reading(reference, method, edges, label, jets, 0.3)
    moved = reading(
        replace(reference, weight=reference.weight * (1 + step)), method, edges, label, jets, 0.3
    )[0]
    assert moved - value == pytest.approx(from_reference @ step, rel=0.02)
    log_ratio = reference.ratio(method, edges).log_ratio(jets)
    moved = stats.expected_fit(label, log_ratio, 0.3, 1 + step[:1000]).fit.value
    assert moved - value == pytest.approx(from_pool @ step[:1000], rel=0.02)


@pytest.mark.parametrize("method", METHODS[1:])
def test_the_total_error_covers(random, method):
    pulls = []
    for _ in range(200):
        reference, (label, x) = reference_of(random, 2000), draw(random, 4000, True)
        value, *influences = reading(
            reference, method, reference.optimal_edges(0.4, 6), label, outputs(random, x), 0.25
        )
        pulls.append((value - 0.25) / np.linalg.norm(np.concatenate(influences)))
    assert abs(np.mean(pulls)) < 0.25
    assert np.std(pulls) == pytest.approx(1, abs=0.15)
