import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from jettag import JettagError, stats
from jettag.stats import Estimate

GRID = np.linspace(-8, 10, 4001)
LABELS, X = np.repeat([1, 0], len(GRID)), np.tile(GRID, 2)
NOMINAL = np.r_[norm.pdf(GRID, 2), norm.pdf(GRID)]
SHIFTED = np.r_[norm.pdf(GRID, 1.5, 1.2), norm.pdf(GRID, 0.2)]


@pytest.mark.parametrize(
    ("truth", "information", "misread"), [(0.5, 2.20160, 0.40383), (0.25, 2.72905, 0.22300)]
)
def test_the_gaussian_toy(truth, information, misread):
    fit = stats.expected_fit(LABELS, 2 * X - 2, truth, NOMINAL).fit
    assert (fit.value, fit.information) == pytest.approx((truth, information), abs=1e-5)
    assert stats.expected_fit(LABELS, 2 * X - 2, truth, SHIFTED).fit.value == pytest.approx(misread, abs=1e-5)


@given(st.lists(st.tuples(st.floats(-12, 12), st.floats(0.1, 5)), min_size=1, max_size=30))
def test_the_fit_is_the_peak_of_the_likelihood(jets):
    log_ratio, weights = np.transpose([*jets, (1, 1)])
    fit, grid = stats.fit_fraction(log_ratio, weights), np.linspace(0, 1, 10_001)
    likelihood = np.log(grid[:, None] * np.exp(log_ratio) + 1 - grid[:, None]) @ weights
    assert fit.value == pytest.approx(grid[likelihood.argmax()], abs=1e-4)
    low, high = fit.interval(0.68)
    assert 0 <= low <= fit.value <= high <= 1


def test_pulls_have_mean_0_and_width_1():
    count = 3000
    values, errors = stats.pseudo_experiments(
        LABELS, 2 * X - 2, 0.25, jets=2000, experiments=count, weights=NOMINAL
    )
    pulls = (values - 0.25) / errors
    assert abs(pulls.mean()) < 2.5 / count**0.5
    assert abs(pulls.std() - 1) < 2.5 / (2 * count) ** 0.5


def test_negative_weights_are_drawn_with_their_sign():
    extra = np.r_[norm.pdf(GRID, -1), 0 * GRID] / 5
    labels, x, weights = np.tile(LABELS, 2), np.tile(X, 2), np.r_[NOMINAL + extra, -extra]
    values, errors = stats.pseudo_experiments(
        labels, 2 * x - 2, 0.5, jets=4000, experiments=400, weights=weights
    )
    assert values.mean() == pytest.approx(0.5, abs=3 * values.std() / 20)
    assert values.std() == pytest.approx(errors.mean(), rel=0.1)


def test_a_negative_weight_at_the_boundary():
    fit = stats.fit_fraction([-3] * 100 + [20], [1] * 100 + [-1])
    assert (fit.value, np.isfinite(fit.error)) == (0, True)


def test_copies_within_an_event_add_no_information(random):
    log_ratio = random.normal(0, 2, 500)
    twice = stats.fit_fraction(np.tile(log_ratio, 2), events=np.tile(np.arange(500), 2))
    once = stats.fit_fraction(log_ratio)
    assert (twice.error, *twice.interval(0.95)) == pytest.approx((once.error, *once.interval(0.95)))


@pytest.mark.parametrize(
    ("logit", "value", "interval"), [(-np.inf, 0, (0, 0.019024)), (np.inf, 1, (0.980976, 1))]
)
def test_a_pure_sample_is_at_the_boundary(logit, value, interval):
    fit = stats.fit_fraction([logit] * 100)
    assert (fit.value, fit.at_boundary) == (value, True)
    assert fit.interval(0.95) == pytest.approx(interval, abs=1e-6)  # 1 - exp(-3.8415 / 200)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([0, 0, 0],), "do not tell signal from background"),
        (([1, np.nan],), "NaN"),
        (([],), "not empty"),
        (([1, 2], [1]), "one length"),
        (([1, 2], [1, -1]), "positive sum"),
    ],
)
def test_what_cannot_be_fitted_says_why(arguments, cause):
    with pytest.raises(JettagError, match=cause):
        stats.fit_fraction(*arguments)


def test_a_large_error_earns_no_verdict():
    biases = [Estimate(0.005, 0.005), Estimate(0.005, 0.05), Estimate(-0.05, 0.01)]
    assert [stats.equivalence(bias, 0.02) for bias in biases] == ["unbiased", "inconclusive", "biased"]


def test_calibration_removes_class_shares_and_temperature():
    logits, weights = 3 * (2 * X - 2) + 1.7, NOMINAL * np.where(LABELS, 1, 9)
    log_ratio = stats.Calibration.fit(LABELS, logits, weights=weights).log_ratio(logits)
    central = abs(X - 1) < 3
    assert log_ratio[central] == pytest.approx(2 * X[central] - 2, rel=2e-3, abs=1e-3)
    assert (
        stats.closure_residual(LABELS, log_ratio, weights)
        < 1e-4
        < stats.closure_residual(LABELS, logits, weights)
    )


def test_calibration_of_a_perfect_tagger_with_infinite_logits():
    labels = np.repeat([1, 0], [300, 700])
    logits = np.where(labels, np.inf, -np.inf)
    log_ratio = stats.Calibration.fit(labels, logits).log_ratio(logits)
    assert stats.fit_fraction(log_ratio).value == pytest.approx(0.3, abs=1e-3)
