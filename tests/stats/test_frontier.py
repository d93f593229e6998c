import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import ks_2samp, norm

from jettag import stats
from jettag.stats import spectra


def test_reference_frontier():
    chosen = stats.pareto_front([0.6, 0.7, 0.7, 0.8, 0.9, 0.85], [1, 3, 4, 2, 9, 9])
    assert chosen.tolist() == [True, False, False, True, True, False]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_frontier_equals_its_definition(points):
    expected = [not any(q != p and q[0] >= p[0] and q[1] <= p[1] for q in points) for p in points]
    assert stats.pareto_front([p[0] for p in points], [p[1] for p in points]).tolist() == expected


def test_gap_keeps_its_sign_and_propagates_both_errors(random):
    nominal, shifted = stats.Estimate(0.8, 0.004), stats.Estimate(0.84, 0.003)
    drawn = 100 * (1 - random.normal(*shifted, 200_000) / random.normal(*nominal, 200_000))
    assert stats.signed_gap(nominal, shifted) == pytest.approx((-5, drawn.std()), rel=0.005)
    assert stats.gap(nominal, shifted) == pytest.approx((5, drawn.std()), rel=0.005)


def test_reference_hypervolume():
    assert stats.hypervolume([0.6, 0.7, 0.7, 0.8, 0.9, 0.85], [1, 3, 4, 2, 9, 9], 10) == pytest.approx(2.6)
    assert stats.hypervolume([0.4, 0.9], [1, 12], 10) == stats.hypervolume([], []) == 0


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_to_within_two_points(random, weighted):
    label, events, separations = np.arange(1500) % 2, stats.Events(np.arange(1500)), (1.6, 1.3)

    def measure(separation):
        weight = random.exponential(size=1500) if weighted else None
        score = random.normal(separation * label)
        blurred = score + random.normal(0, 0.5, 1500)
        return [stats.Roc(label, scores, weight, events).auc() for scores in (score, blurred)]

    nominal_auc, shifted_auc, blurred_auc = norm.cdf(np.array([*separations, 1.6 / 1.25**0.5]) / 2**0.5)
    truths, hits = [nominal_auc, 100 * (1 - shifted_auc / nominal_auc), nominal_auc - blurred_auc], []
    for _ in range(4000):
        nominal, shifted = map(measure, separations)
        difference = stats.Estimate(
            *(x[0, 1] for x in stats.Tradeoff.of(nominal, nominal, shifted).merit_differences())
        )
        gap = stats.gap(nominal[0].estimate, shifted[0].estimate)
        intervals = [
            [nominal[0].estimate.interval(p), stats.gap_interval(gap, p), difference.interval(p)]
            for p in (0.68, 0.95)
        ]
        hits.append(
            [
                [low <= truth <= high for (low, high), truth in zip(row, truths, strict=True)]
                for row in intervals
            ]
        )
    assert np.mean(hits, 0) == pytest.approx(np.array([[0.68] * 3, [0.95] * 3]), abs=0.02)


@pytest.mark.parametrize("shared", [False, True])
def test_the_draws_agree_with_resampling_the_jets(random, shared):
    label, events = np.arange(2000) % 2, stats.Events(np.arange(2000))
    common = random.normal(size=(2, 2000))[[0, 0 if shared else 1]]
    separations = [(1.5, 1.2), (1.55, 1.2), (1.2, 1.0), (1.5, 1.25)]
    scores = np.array(
        [common + np.outer(pair, label) + random.normal(0, 0.4, (2, 2000)) for pair in separations]
    )
    nominal, shifted = ([stats.Roc(label, s, None, events).auc() for s in scores[:, side]] for side in (0, 1))
    tradeoff = stats.Tradeoff.of(nominal, nominal, shifted, (events, events) if shared else None)

    points = []
    for _ in range(600):
        rows = random.integers(2000, size=(2, 2000))[[0, 0 if shared else 1]]
        auc, other = ([stats.auc(label[rows[i]], s[rows[i]]).value for s in scores[:, i]] for i in (0, 1))
        points.append((auc, 100 * abs(1 - np.divide(other, auc))))
    aucs, gaps = np.swapaxes(points, 0, 1)
    assert tradeoff.frontier_probability() == pytest.approx(
        np.mean([stats.pareto_front(*p) for p in points], 0), abs=0.06
    )
    assert tradeoff.gap_differences()[1][0, 1] == pytest.approx(np.std(gaps[:, 0] - gaps[:, 1]), rel=0.1)
    assert tradeoff.merit_differences()[1][0, 2] == pytest.approx(np.std(aucs[:, 0] - aucs[:, 2]), rel=0.1)
    limit = tradeoff.gap[1] + 0.3
    assert tradeoff.limit_probabilities(1, limit)[0] == pytest.approx((gaps[:, 1] < limit).mean(), abs=0.06)
    volumes = [stats.hypervolume(*point) for point in points]
    assert tradeoff.hypervolume(10).error == pytest.approx(np.std(volumes), rel=0.15)


def test_identical_taggers_share_the_frontier(random):
    label, events = np.arange(200) % 2, stats.Events(np.arange(200))
    nominal, shifted = ([stats.Roc(label, random.normal(label), None, events).auc()] * 2 for _ in range(2))
    assert stats.Tradeoff.of(nominal, nominal, shifted).frontier_probability().tolist() == [1, 1]


def test_sculpting(random):
    def draw():
        mass_bin, weight = random.integers(5, size=5000), random.exponential(size=5000)
        return mass_bin, (random.random(5000) < 0.1 * (1 + mass_bin)) * 1.0, weight

    mass_bin, passed, weight = draw()
    histograms = (np.bincount(mass_bin, weight * side) for side in (passed, 1 - passed))
    found = spectra.sculpting(mass_bin, passed, weight)
    assert found.value == pytest.approx(jensenshannon(*histograms, base=2) ** 2)
    assert found.error == pytest.approx(
        np.std([spectra.sculpting(*draw()).value for _ in range(300)]), rel=0.2
    )


def test_spectrum_distance(random):
    first, second = random.normal(size=3000).round(1), random.normal(0.1, size=2000).round(1)
    distance, _ = spectra.spectrum_distance(first, np.ones(3000), second, np.ones(2000))
    assert distance == pytest.approx(ks_2samp(first, second).statistic)
