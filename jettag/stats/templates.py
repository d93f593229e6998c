"""Histograms of a tagger's output for signal and background, and the fit of their mixture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import nnls
from scipy.special import chdtrc

from jettag.stats.bins import bin_of
from jettag.stats.estimate import Array, Events, Measured
from jettag.stats.labelled import class_shares, flat_arrays, share_influence
from jettag.stats.mixture import FractionFit, fit_fraction


class TemplateFit(NamedTuple):
    """kappa of some jets. `error` holds both of the statistical errors."""

    value: float
    error: float
    data_error: float
    template_error: float
    interval: tuple[float, float]
    """The 95 % likelihood-ratio interval, widened for the templates' size."""
    p_value: float | None
    """That the best mixture differs so much from the data by chance. None with under three bins."""
    counts: Array
    """The data's histogram, scaled so that its total is their effective number."""

    @property
    def at_boundary(self) -> bool:
        return self.value in (0, 1)


def _histogram(index: Array, bins: int, weights: Array, events: Events | None) -> tuple[Array, Array]:
    """Sums of weights, and their variances. An event's jets in one bin count as one."""
    if events is not None and len(events.numbers) < len(index):
        cells, which = np.unique(events.of_jet * bins + index, return_inverse=True)
        index, weights = cells % bins, np.bincount(which, weights)
    return np.bincount(index, weights, bins), np.bincount(index, weights**2, bins)


@dataclass(frozen=True)
class Templates:
    """The share of each class in each bin of a score."""

    edges: Array
    _label: Array
    _share: Array
    _bin: Array
    _events: Events | None

    @classmethod
    def of(
        cls,
        labels: ArrayLike,
        scores: ArrayLike,
        edges: ArrayLike,
        weights: ArrayLike | None = None,
        events: ArrayLike | Events | None = None,
    ) -> Self:
        """`edges` are the inner ones: the first and last bins are open."""
        inner, (label, share) = np.asarray(edges, np.float64), class_shares(labels, weights)
        index = bin_of(inner, flat_arrays(label, scores)[1])
        return cls(inner, label, share, index, Events.of(events, len(label)))

    @cached_property
    def _histograms(self) -> tuple[Array, Array]:
        bins = len(self.edges) + 1
        sums, variances = _histogram(self._label * bins + self._bin, 2 * bins, self._share, self._events)
        return sums.reshape(2, bins), variances.reshape(2, bins)

    @cached_property
    def shares(self) -> Array:
        """Background, then signal. A bin that negative weights take below zero counts as empty."""
        shares: Array = self._histograms[0].clip(0)
        return shares / shares.sum(1, keepdims=True)  # type: ignore[no-any-return]

    @property
    def variances(self) -> Array:
        return self._histograms[1]

    @property
    def effective_jets(self) -> Array:
        """Of background and signal: how many unweighted jets would be as precise."""
        return 1 / self.variances.sum(1)  # type: ignore[no-any-return]

    def log_ratio(self, scores: ArrayLike) -> Array:
        """A bin that both templates leave empty says nothing, and has 0."""
        background, signal = np.log(self.shares.clip(1e-300))
        ratio: Array = (signal - background)[bin_of(self.edges, scores)]
        return ratio

    def influence(self, slopes: Array, scores: ArrayLike) -> Array:
        """That of each template jet, on a figure with these slopes in the ln r of some scores."""
        per_bin = np.bincount(bin_of(self.edges, scores), slopes, len(self.edges) + 1) * [[-1], [1]]
        per_share = np.divide(per_bin, self.shares, out=np.zeros_like(per_bin), where=self.shares > 0)
        return share_influence(self._label, self._share, per_share[self._label, self._bin])

    def fit(
        self, scores: ArrayLike, weights: ArrayLike | None = None, events: ArrayLike | Events | None = None
    ) -> TemplateFit:
        """Fit the mixture of the two templates to unlabelled jets.

        The templates' own noise pulls kappa inward, noticeably so below about 100 of their jets per bin.
        """
        score, weight = flat_arrays(scores, np.ones(np.shape(scores)) if weights is None else weights)
        fit = fit_fraction(self.log_ratio(score), weight, units := Events.of(events, len(score)))
        pulls = self.influence(fit.slopes, score)
        pulls = pulls if self._events is None else self._events.sums(pulls)
        from_templates = Measured(0, pulls).estimate.error
        error, index = math.hypot(fit.error, from_templates), bin_of(self.edges, score)
        data, noise = _histogram(index, len(self.edges) + 1, weight / weight.sum(), units)
        interval, p_value = fit.interval(0.95, error), self._p_value(fit, data, noise)
        return TemplateFit(fit.value, error, fit.error, from_templates, interval, p_value, data / noise.sum())

    def _p_value(self, fit: FractionFit, data: Array, noise: Array) -> float | None:
        """By the chi-square of the best mixture, with the variances of the data and of the templates."""
        mix = np.array([1 - fit.value, fit.value])
        expected = mix @ self.shares
        per_share = np.divide(noise, data, out=np.full(len(data), noise.sum()), where=data > 0)
        # A bin that the templates leave empty may hold about one of their jets.
        unseen = (expected == 0) * (data != 0) * (mix @ self.variances.sum(1))
        variance = (expected + unseen) * per_share + mix**2 @ self.variances + unseen**2
        if (used := variance > 0).sum() < 3:
            return None
        scale = variance[used] ** -0.5
        distance = nnls((self.shares[:, used] * scale).T, data[used] * scale)[1]
        return float(chdtrc(used.sum() - 2, distance**2))

    def workspace(self, counts: ArrayLike) -> dict[str, Any]:
        """A pyhf workspace for these observed counts. The templates' own errors are `shapesys` modifiers.

        Each template is scaled to the observed total, so `kappa` is the signal fraction.
        """
        observed = flat_arrays(counts, self.shares[0])[0].clip(0)
        samples = [
            {
                "name": name,
                "data": (observed.sum() * share).tolist(),
                "modifiers": [
                    {"name": factor, "type": "normfactor", "data": None},
                    {"name": f"{name}_size", "type": "shapesys", "data": (observed.sum() * noise).tolist()},
                ],
            }
            for name, factor, share, noise in zip(
                ("background", "signal"), ("rest", "kappa"), self.shares, self.variances**0.5, strict=True
            )
        ]
        factors = [{"name": name, "inits": [0.5], "bounds": [[0, 2]]} for name in ("kappa", "rest")]
        return {
            "version": "1.0.0",
            "channels": [{"name": "tagger", "samples": samples}],
            "observations": [{"name": "tagger", "data": observed.tolist()}],
            "measurements": [{"name": "kappa", "config": {"poi": "kappa", "parameters": factors}}],
        }
