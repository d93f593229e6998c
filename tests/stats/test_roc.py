import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from jettag import JettagError, stats

LABELS = [1] * 5 + [0] * 6
A = [0.9, 0.8, 0.6, 0.6, 0.3, 0.7, 0.6, 0.4, 0.2, 0.1, 0.1]
B = [0.7, 0.9, 0.5, 0.8, 0.6, 0.6, 0.3, 0.55, 0.4, 0.2, 0.65]


def test_reference_values():
    assert stats.auc(LABELS, A) == pytest.approx((0.80, math.sqrt(0.01941667)))
    assert stats.auc(LABELS, B) == pytest.approx((0.85, math.sqrt(0.01516667)))
    expected = np.array([[0.01941667, 0.00633333], [0.00633333, 0.01516667]])
    assert stats.auc_covariance(LABELS, [A, B]) == pytest.approx(expected, abs=1e-8)


def auc_by_pairs(label, score, weight, event):
    wins = (np.sign(score[:, None] - score) + 1) / 2
    signal, background = (weight * (label == c) / weight[label == c].sum() for c in (1, 0))
    value = signal @ wins @ background
    influence = signal * (wins @ background - value) + background * (signal @ wins - value)
    size = np.bincount(label)[label]
    return value, np.linalg.norm(np.bincount(event, influence * np.sqrt(size / (size - 1))))


JET = st.tuples(st.integers(-3, 3), st.floats(0.1, 5), st.integers(0, 6))


@given(
    st.lists(JET, min_size=2), st.lists(JET, min_size=2), st.booleans(), st.booleans(), st.sampled_from("fd")
)
def test_auc_equals_a_count_of_pairs(signal, background, weighted, by_event, dtype):
    score, weight, event = map(np.array, zip(*signal, *background, strict=True))
    label = np.repeat([1, 0], [len(signal), len(background)])
    found = stats.auc(label, score.astype(dtype), weight if weighted else None, event if by_event else None)
    weight, event = weight if weighted else np.ones(len(label)), event if by_event else np.arange(len(label))
    assert found == pytest.approx(auc_by_pairs(label, score, weight, event), abs=1e-9)
    assert found.value == pytest.approx(roc_auc_score(label, score, sample_weight=weight))


def test_negative_weights_cancel():
    cancelled = stats.auc([*LABELS, 1, 1], [*A, 0.15, 0.15], [1] * 11 + [3, -3])
    assert cancelled.value == pytest.approx(0.8)


def test_large_and_infinite_logits_keep_their_order():
    assert stats.auc([1, 1, 0, 0], [math.inf, 1e3 + 1e-9, 1e3, -math.inf]).value == 1


def test_a_copy_in_the_same_event_adds_no_precision(random):
    label, score = random.integers(2, size=2000), random.normal(size=2000)
    twice = stats.auc(np.tile(label, 2), np.tile(score + label, 2), events=np.tile(np.arange(2000), 2))
    assert twice == pytest.approx(stats.auc(label, score + label), rel=1e-3)


def test_errors_match_the_spread_of_repeated_samples(random):
    label, cut = np.arange(3000) % 2, stats.Cut(0.5, 0)
    rocs = [stats.Roc(label, random.normal(label), random.exponential(size=3000)) for _ in range(500)]
    truths = [norm.cdf(2**-0.5), 1 / norm.sf(1), norm.sf(-0.5), norm.sf(0.5)]
    measured = (
        [roc.auc(), roc.rejection(0.5), roc.efficiency(cut, 1), roc.efficiency(cut, 0)] for roc in rocs
    )
    estimates = np.array([[figure.estimate for figure in figures] for figures in measured])
    assert estimates[..., 0].mean(0) == pytest.approx(truths, rel=0.02)
    assert estimates[..., 1].mean(0) == pytest.approx(estimates[..., 0].std(0), rel=0.1)


def test_a_cut_shares_out_ties():
    roc = stats.Roc(LABELS, A)
    assert roc.cut(0.5) == pytest.approx((0.6, 0.25))
    assert [roc.efficiency(roc.cut(0.5), label).value for label in (1, 0)] == pytest.approx([0.5, 1.25 / 6])
    assert stats.rejection(LABELS, A, 0.5).value == pytest.approx(4.8)
    assert stats.rejection(LABELS, A, 1).value == pytest.approx(2)
    assert stats.rejection(LABELS, A, 0.2) == (6, 6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 1], [0, 1]), "both classes"),
        (([1, 0, 2], [0, 1, 2]), "both classes"),
        (([1, 0], [0, math.nan]), "NaN"),
        (([1, 0], [0]), "one length"),
        (([1, 1, 0], [0, 1, 2], [1, -1, 1]), "positive sum"),
    ],
)
def test_bad_arrays(arguments, cause):
    with pytest.raises(JettagError, match=cause):
        stats.auc(*arguments)
