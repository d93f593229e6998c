"""From a classifier's output to a likelihood ratio."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from jettag.stats.estimate import Array
from jettag.stats.labelled import class_shares, flat_arrays, share_influence

_SEGMENTS = 4
_PRIOR_WIDTH = 30  # of ln r at a knot; it keeps the fit finite where the classes do not overlap


@dataclass(frozen=True)
class Calibration:
    """ln r as a broken line in a score, by logistic regression with the two classes weighted equally.

    That removes the training's class shares and temperature, and also serves an expert feature. The knots
    are the quartiles. Beyond the jets that it was fitted to, ln r stays level. Several scores add up.
    """

    knots: list[Array]
    values: Array
    _basis: Array
    _label: Array
    _share: Array

    @classmethod
    def fit(cls, labels: ArrayLike, *scores: ArrayLike, weights: ArrayLike | None = None) -> Self:
        label, share = class_shares(labels, weights)
        columns, used = flat_arrays(label, *scores)[1:], share != 0
        knots = [_knots(column[used]) for column in columns]
        basis = _hats(knots, columns)
        own = np.asfortranarray(basis[used]), label[used], share[used]
        start = np.zeros(basis.shape[1])
        best = minimize(_loss, start, own, "trust-exact", True, _curvature, options={"gtol": 1e-9})
        return cls(knots, best.x, basis, label, share)

    def log_ratio(self, *scores: ArrayLike) -> Array:
        values = np.split(self.values, np.cumsum([len(knots) for knots in self.knots])[:-1])
        total: Array = np.sum([*map(np.interp, flat_arrays(*scores), self.knots, values)], axis=0)
        return total

    def influence(self, slopes: Array, *scores: ArrayLike) -> Array:
        """That of each fitted jet, on a figure with these slopes in the ln r of some scores."""
        basis, label, share = self._basis, self._label, self._share
        gradient = slopes @ _hats(self.knots, flat_arrays(*scores))
        direction = np.linalg.solve(_curvature(self.values, basis, label, share), gradient)
        return share_influence(label, share, (label - expit(basis @ self.values)) * (basis @ direction))


def _knots(scores: Array) -> Array:
    finite = scores[np.isfinite(scores)]
    low, high = (finite.min(), finite.max()) if len(finite) else (0, 0)
    bounded = np.nan_to_num(scores, neginf=low - 1, posinf=high + 1)
    knots: Array = np.unique(np.quantile(bounded, np.linspace(0, 1, _SEGMENTS + 1)))
    return knots


def _hats(knots: list[Array], columns: list[Array]) -> Array:
    pairs = zip(knots, columns, strict=True)
    return np.array([np.interp(x, own, peak) for own, x in pairs for peak in np.eye(len(own))]).T


def _ridge(share: Array) -> float:
    return float(np.square(share).sum()) / _PRIOR_WIDTH**2


def _loss(values: Array, basis: Array, label: Array, share: Array) -> tuple[float, Array]:
    logit, ridge = basis @ values, _ridge(share)
    softplus = logit.clip(0) + np.log1p(np.exp(-abs(logit)))  # several times faster than logaddexp
    loss = share @ (softplus - label * logit) + ridge * (values @ values) / 2
    return loss, (share * (np.exp(logit - softplus) - label)) @ basis + ridge * values


def _curvature(values: Array, basis: Array, label: Array, share: Array) -> Array:
    posterior = expit(basis @ values)
    curvature: Array = (basis.T * (share * posterior * (1 - posterior))) @ basis
    return curvature + _ridge(share) * np.eye(len(values))


def closure_residual(labels: ArrayLike, log_ratio: ArrayLike, weights: ArrayLike | None = None) -> float:
    """|mean(posterior / prior) - 1| on an equal mixture of the classes. It is 0 for a true ratio."""
    ratio, share = flat_arrays(log_ratio, class_shares(labels, weights)[1])
    return abs(float(share @ expit(ratio)) - 1)
