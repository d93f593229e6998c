import numpy as np
import pyhf
import pytest
from scipy.stats import kstest

from jettag import stats

EDGES = np.linspace(-1, 3, 7)


def mixture(random, count, fraction, shift=0):
    return random.normal(2 * (random.random(count) < fraction) + shift)


def templates_of(random, count):
    labels = np.repeat([1, 0], count)
    return stats.Templates.of(labels, random.normal(2 * labels), EDGES, random.uniform(0.5, 2, 2 * count))


def test_the_error_and_the_p_value_allow_for_small_templates(random):
    fits = [
        templates_of(random, 2000).fit(mixture(random, 8000, 0.3), random.exponential(size=8000))
        for _ in range(600)
    ]
    pulls = np.array([(fit.value - 0.3) / fit.error for fit in fits])
    assert abs(pulls.mean()) < 0.12
    assert pulls.std() == pytest.approx(1, abs=0.08)
    assert np.std([fit.value for fit in fits]) > 1.15 * fits[0].data_error
    assert np.mean([fit.interval[0] < 0.3 < fit.interval[1] for fit in fits]) == pytest.approx(
        0.95, abs=0.025
    )
    assert kstest([fit.p_value for fit in fits], "uniform").pvalue > 0.01


@pytest.mark.parametrize(("fraction", "shift"), [(0.5, 0.3), (1, 1)])
def test_other_jets_are_no_mixture(random, fraction, shift):
    assert templates_of(random, 5000).fit(mixture(random, 20_000, fraction, shift)).p_value < 1e-6


def test_copies_within_an_event_change_nothing(random):
    labels, data = np.repeat([1, 0], 1000), mixture(random, 3000, 0.3)
    scores = random.normal(2 * labels)
    once = stats.Templates.of(labels, scores, EDGES).fit(data)
    copied = stats.Templates.of(labels.repeat(3), scores.repeat(3), EDGES, events=np.arange(6000) // 3)
    thrice = copied.fit(data.repeat(3), events=np.arange(9000) // 3)
    assert (thrice.error, thrice.p_value, *thrice.counts) == pytest.approx(
        (once.error, once.p_value, *once.counts)
    )


def test_empty_bins():
    templates = stats.Templates.of([1] * 200 + [0] * 200, [0, 1] * 100 + [1, 2] * 100, [0.5, 1.5, 2.5, 3.5])
    data = [0] * 150 + [1] * 500 + [2] * 350
    fit, with_strays = templates.fit(data), templates.fit(data + [4] * 200)
    assert (fit.value, fit.p_value, with_strays.value) == pytest.approx((0.3, 1, 0.3))
    assert np.isfinite([fit.error, *fit.interval]).all()
    assert with_strays.p_value < 1e-6
    assert stats.Templates.of([1, 0], [1, 0], [0.5]).fit([0, 1, 1]).p_value is None


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pyhf_agrees(random):
    templates = templates_of(random, 5000)
    fit = templates.fit(mixture(random, 5000, 0.3))
    workspace = pyhf.Workspace(templates.workspace(fit.counts))
    model = workspace.model()
    data, config = workspace.data(model), model.config
    rest = config.par_slice("rest").start

    exact_templates = ["size" in name for name in config.par_names]
    fixed = pyhf.infer.mle.fit(data, model, fixed_params=exact_templates, tolerance=1e-12)
    assert fixed[config.poi_index] == pytest.approx(fit.value, abs=1e-4)

    best, lowest = pyhf.infer.mle.fit(data, model, return_fitted_val=True, tolerance=1e-12)
    assert best[config.poi_index] / (best[config.poi_index] + best[rest]) == pytest.approx(
        fit.value, abs=fit.error / 5
    )
    # pyhf's kappa also carries the Poisson error of the total.
    away = best[config.poi_index] + np.hypot(fit.error, fit.value / 5000**0.5)
    rise = (
        pyhf.infer.mle.fixed_poi_fit(away, data, model, return_fitted_val=True, tolerance=1e-12)[1] - lowest
    )
    assert rise == pytest.approx(1, abs=0.3)
