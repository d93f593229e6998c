from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from jettag import JettagError, stats
from jettag.stats import bin_of


def draw(seed, count, fraction):
    random = np.random.default_rng(seed)
    return np.where(
        random.random(count) < fraction, random.normal(1, 0.5, count), random.normal(0, 1.5, count)
    )


def exact(x):
    return stats.DensityScores(norm.pdf(x, 1, 0.5), norm.pdf(x, 0, 1.5), 0.3)


@pytest.mark.parametrize(
    ("seed", "size", "expected"),
    [
        (101, 15, (0.9658, 0.8847, 0.0420, 0.8842, 0.8648)),
        (102, 60, (0.9691, 0.9521, 0.0185, 0.9304, 0.9366)),
        (103, 300, (0.9700, 0.9665, 0.0032, 0.9378, 0.9678)),
    ],
)
def test_the_retention_table(seed, size, expected):
    random = np.random.default_rng(seed)
    x = np.r_[random.normal(1, 0.5, size), random.normal(0, 1.5, size)]
    model = LogisticRegression(max_iter=1000).fit(np.c_[x, x**2], np.repeat([0, 1], size))

    def logits(x):
        return -model.decision_function(np.c_[x, x**2])

    held_out = draw(999, 600, 0.3)
    fitted, scores = (stats.ClassifierScores(logits(x), 0.3) for x in (draw(2026, 400, 0.3), held_out))
    optimal, quantile, equal = (
        bin_of(edges, scores.values)
        for edges in (fitted.optimal_edges(4), scores.quantile_edges(4), scores.equal_width_edges(4))
    )
    # The table's sample is balanced on average only, so it is counted twice, once as each class.
    closure = stats.closure_residual(np.repeat([0, 1], 50_000), np.tile(logits(draw(4242, 50_000, 0.5)), 2))
    reported, achieved = (
        scores.retention(optimal),
        [exact(held_out).retention(i) for i in (optimal, quantile, equal)],
    )
    found = reported.value, achieved[0].value, closure, achieved[1].value, achieved[2].value
    assert found == pytest.approx(expected, abs=1e-4)
    assert (reported.kind, achieved[0].kind) == ("surrogate", "exact")


def test_bins_of_the_exact_score():
    edges, held_out = exact(draw(2026, 400, 0.3)).optimal_edges(4), exact(draw(999, 600, 0.3))
    assert held_out.retention(bin_of(edges, held_out.values)).value == pytest.approx(0.9724, abs=1e-4)


@given(st.lists(st.tuples(st.integers(-40, 40), st.floats(0.1, 9)), max_size=9), st.integers(1, 4))
def test_no_intervals_keep_more(jets, bins):
    logits, weights = np.transpose([*jets, (7, 1)])
    scores = stats.ClassifierScores(logits / 10, 0.3, weights)
    values = np.unique(scores.values)
    choices = combinations(values[1:], min(bins, len(values)) - 1)
    best = max(scores.retention(bin_of(edges, scores.values)).value for edges in choices)
    assert scores.retention(bin_of(scores.optimal_edges(bins), scores.values)).value == pytest.approx(best)


def test_pooling_many_scores_loses_nothing(random, monkeypatch):
    scores = stats.ClassifierScores(random.normal(0, 3, 100_000), 0.3)
    pooled = scores.retention(bin_of(scores.optimal_edges(8), scores.values)).value
    monkeypatch.setattr("jettag.stats.bins._CELLS", 10**6)
    assert scores.retention(bin_of(scores.optimal_edges(8), scores.values)).value == pytest.approx(
        pooled, abs=1e-8
    )


def test_edges_carry_over_to_logits_of_any_class_share(random):
    logits = np.r_[random.normal(0, 3, 1000), np.inf, -np.inf]
    scores = stats.ClassifierScores(logits + np.log(1 / 4), 0.3, signal_share=0.2)
    edges = scores.optimal_edges(6)
    assert (bin_of(scores.log_ratio_of(edges), logits) == bin_of(edges, scores.values)).all()


def test_noise_does_not_inflate_the_achieved_information(random):
    labels, edges = np.repeat([1, 0], 2000), norm.ppf(np.arange(1, 200) / 200, 1, 1.4)
    found = [
        stats.achieved_information(labels, bin_of(edges, random.normal(2 * labels)), 0.5).estimate
        for _ in range(300)
    ]
    values, errors = np.transpose(found)
    assert values.mean() == pytest.approx(2.2016, abs=3 * values.std() / 300**0.5)
    assert errors.mean() == pytest.approx(values.std(), rel=0.15)


@pytest.mark.parametrize(
    ("logits", "fraction", "bins", "cause"),
    [([0, 0], 0.5, 2, "do not tell"), ([1, 2], 0, 2, "strictly between"), ([1, 2], 0.5, 0, "bins=0")],
)
def test_what_has_no_bins_says_why(logits, fraction, bins, cause):
    with pytest.raises(JettagError, match=cause):
        stats.ClassifierScores(logits, fraction).optimal_edges(bins)
