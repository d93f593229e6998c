"""The signal fraction kappa of a mixture, by maximum likelihood.

A jet's score is s = (r - 1) / (kappa r + 1 - kappa) = 1 / (kappa + t), where r is its likelihood ratio and
t = 1 / (r - 1). In that form a fit costs one exponential per jet, and every r is allowed.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq

from jettag.errors import JettagError
from jettag.stats.estimate import Array, Estimate, Events, Measured
from jettag.stats.labelled import class_shares, flat_arrays, share_influence

_CERTAIN = 30  # beyond this |ln r|, 1 + t is lost to rounding


def _poles(log_ratio: Array) -> Array:
    excess = np.expm1(log_ratio.clip(-_CERTAIN, _CERTAIN))
    with np.errstate(divide="ignore", over="ignore"):
        return np.reciprocal(excess, out=excess)  # type: ignore[no-any-return]


def check_fraction(fraction: float) -> None:
    if not 0 <= fraction <= 1:
        raise JettagError(f"a fraction must lie between 0 and 1, not {fraction}")


def mixture_score(log_ratio: ArrayLike, fraction: float) -> Array:
    """The slope of each jet's log-likelihood in kappa."""
    check_fraction(fraction)
    return 1 / (fraction + _poles(*flat_arrays(log_ratio)))


@dataclass(frozen=True)
class FractionFit:
    """The best kappa in [0, 1] for some jets. `fit_fraction` makes it."""

    _poles: Array
    _weights: Array | None
    _events: Events | None = None

    def _sum(self, values: Array) -> float:
        return float(values.sum() if self._weights is None else np.einsum("i,i", values, self._weights))

    def _slope(self, fraction: float) -> float:
        return self._sum(1 / (fraction + self._poles))

    @cached_property
    def value(self) -> float:
        uphill = math.copysign(1, self._slope(0.5))
        return _first_zero(lambda fraction: uphill * self._slope(fraction), 0.5, max(uphill, 0))

    @property
    def at_boundary(self) -> bool:
        """Then the error is only a scale: quote `interval`."""
        return self.value in (0, 1)

    @cached_property
    def scores(self) -> Array:
        return 1 / (self.value + self._poles)

    @cached_property
    def information(self) -> float:
        """The curvature of the log-likelihood at its peak. Negative weights can spoil that at a boundary."""
        squares = np.square(self.scores)
        signed = self._sum(squares)
        return signed if signed >= 0 or self._weights is None else float(squares @ abs(self._weights))

    @cached_property
    def error(self) -> float:
        """The sandwich form, which allows for weights, events and an inexact ratio."""
        pulls = self.scores if self._weights is None else self.scores * self._weights
        pulls = pulls if self._events is None else self._events.sums(pulls)
        return Measured(self.value, pulls / self.information).estimate.error

    @property
    def slopes(self) -> Array:
        """Of kappa, in each jet's ln r."""
        kappa, weights = self.value, 1 if self._weights is None else self._weights
        return weights * (1 + (1 - kappa) * self.scores) * (1 - kappa * self.scores) / self.information

    def deviance(self, fraction: float, error: float | None = None) -> float:
        """-2 ln(L / L max), scaled so that it rises by 1 at one error from the peak."""
        rise = self._sum(np.log1p(((fraction - self.value) * self.scores).clip(1e-15 - 1)))
        return -2 * rise / (self.information * (error or self.error) ** 2)

    def interval(self, level: float, error: float | None = None) -> tuple[float, float]:
        """The likelihood-ratio interval with this probability, such as 0.95. A larger error widens it."""
        limit = NormalDist().inv_cdf((1 + level) / 2) ** 2
        low, high = (
            _first_zero(lambda x: limit - self.deviance(x, error), self.value, end) for end in (0, 1)
        )
        return low, high


def _first_zero(function: Callable[[float], float], start: float, end: float) -> float:
    """Or `end`, if it stays positive. It walks, as negative weights can put false zeros near 0 and 1."""
    near = start
    for left in (1 / 2, 1 / 4, 1 / 8, 1 / 16, 1 / 64, 0):
        if function(far := end + left * (start - end)) < 0:
            return float(brentq(function, near, far, xtol=1e-12))
        near = far
    return float(end)


def fit_fraction(
    log_ratio: ArrayLike, weights: ArrayLike | None = None, events: ArrayLike | Events | None = None
) -> FractionFit:
    """Fit kappa, unbinned, to each jet's ln(signal density / background density).

    >>> fit = fit_fraction([np.inf] * 25 + [-np.inf] * 75)
    >>> f"{fit.value:.3f} ± {fit.error:.3f}"
    '0.250 ± 0.043'
    """
    ratio, *weight = flat_arrays(log_ratio, *([] if weights is None else [weights]))
    if weight and not (np.isfinite(weight[0]).all() and weight[0].sum() > 0):
        raise JettagError("weights must be finite, with a positive sum")
    fit = FractionFit(_poles(ratio), weight[0] if weight else None, Events.of(events, len(ratio)))
    if not fit.information > 1e-20:
        raise JettagError("these scores do not tell signal from background, so they cannot measure kappa")
    return fit


class Expected(NamedTuple):
    """What a fit converges to on mixtures of some labelled jets."""

    fit: FractionFit
    influence: Array
    """Of each of those jets."""


def mixture_weights(labels: ArrayLike, fraction: float, weights: ArrayLike | None = None) -> Array:
    """Weights that sum to 1, with this share on the signal."""
    check_fraction(fraction)
    label, share = class_shares(labels, weights)
    return share * np.where(label, fraction, 1 - fraction)


def expected_fit(
    labels: ArrayLike, log_ratio: ArrayLike, fraction: float, weights: ArrayLike | None = None
) -> Expected:
    """Fit the labelled jets, weighted into a mixture with this true fraction."""
    label, share = class_shares(labels, weights)
    fit = fit_fraction(log_ratio, mixture_weights(label, fraction, share))
    slopes = np.where(label, fraction, 1 - fraction) * fit.scores / fit.information
    return Expected(fit, share_influence(label, share, slopes))


def pseudo_experiments(
    labels: ArrayLike,
    log_ratio: ArrayLike,
    fraction: float,
    *,
    jets: int,
    experiments: int,
    weights: ArrayLike | None = None,
    seed: int = 0,
) -> tuple[Array, Array]:
    """The fitted values and errors of mixtures drawn from labelled jets, with a binomial composition.

    Equal seeds draw the same jets. Jets are drawn with replacement, by the size of their weights.
    """
    ratio, mixed = flat_arrays(log_ratio, mixture_weights(labels, fraction, weights))
    fit_fraction(ratio, mixed)  # refuses scores with no power
    poles, cumulative, signs = _poles(ratio), abs(mixed).cumsum(), np.sign(mixed)
    random, fits, signed = np.random.default_rng(seed), [], (mixed < 0).any()
    for _ in range(experiments):
        rows = cumulative.searchsorted(np.sort(random.uniform(0, cumulative[-1], jets)), "right")
        fit = FractionFit(poles[rows], signs[rows] if signed else None)
        fits.append((fit.value, fit.error if fit.information > 0 else math.inf))
    values, errors = np.transpose(fits)
    return values, errors


def equivalence(bias: Estimate, tolerance: float) -> Literal["unbiased", "biased", "inconclusive"]:
    """Whether the bias, give or take two errors, lies wholly inside the tolerance or wholly outside."""
    if abs(bias.value) + 2 * bias.error <= tolerance:
        return "unbiased"
    return "biased" if abs(bias.value) - 2 * bias.error > tolerance else "inconclusive"
