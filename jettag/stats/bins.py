"""The intervals of a score that lose least information on kappa."""

import math
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit

from jettag.errors import JettagError
from jettag.stats.estimate import Array, Measured
from jettag.stats.labelled import class_shares, flat_arrays, share_influence
from jettag.stats.mixture import mixture_score, mixture_weights

MAX_BINS = 1000
_CELLS = 2**16

Kind = Literal["exact", "surrogate"]


class Retention(NamedTuple):
    """The share of a score's information that bins keep."""

    value: float
    error: float
    kind: Kind


def bin_of(edges: ArrayLike, values: ArrayLike) -> Array:
    """Each value's bin, from 0, given the inner edges. A value on an edge goes to the upper bin."""
    inner = np.asarray(edges, np.float64)
    if inner.ndim != 1 or np.isnan(inner).any() or (np.diff(inner) <= 0).any():
        raise JettagError("bin edges must rise")
    return np.searchsorted(inner, flat_arrays(values)[0], side="right")


@dataclass(frozen=True, init=False)
class Scores:
    """The scores of jets from the mixture with the signal fraction `fraction`. Edges are in this score."""

    kind: ClassVar[Kind]
    values: Array
    weights: Array
    fraction: float

    def __init__(self, log_ratio: ArrayLike, fraction: float, weights: ArrayLike | None) -> None:
        if not 0 < fraction < 1:
            raise JettagError(f"bins need a fraction strictly between 0 and 1, not {fraction}")
        values = mixture_score(log_ratio, fraction)
        weight = np.ones(len(values)) if weights is None else flat_arrays(values, weights)[1]
        self.__dict__.update(values=values, weights=weight, fraction=fraction)
        if not self.information > 1e-20:
            raise JettagError("these scores do not tell signal from background, so they have no bins")

    @property
    def information(self) -> float:
        """Per jet."""
        return float(np.einsum("i,i,i", self.weights, self.values, self.values) / self.weights.sum())

    def optimal_edges(self, bins: int) -> Array:
        """By exact weighted k-means. There are fewer bins if the score has fewer values.

        Over 65,536 jets are first pooled in that many equal cells, which costs under 1e-9 of range squared.
        """
        from ckwrap import ckmeans

        _check(bins)
        size = abs(self.weights)
        if len(size) > _CELLS:
            low, high = self.values.min(), self.values.max()
            cell = ((self.values - low) * (_CELLS / (high - low or 1))).astype(np.intp)
        else:
            cell = np.unique(self.values, return_inverse=True)[1]
        totals, moments = np.bincount(cell, size), np.bincount(cell, size * self.values)
        means, totals = moments[totals > 0] / totals[totals > 0], totals[totals > 0]
        centres = means if len(means) <= bins else ckmeans(means, bins, weights=totals).centers
        edges: Array = np.unique((centres[1:] + centres[:-1]) / 2)
        return edges

    def quantile_edges(self, bins: int) -> Array:
        _check(bins)
        order = np.argsort(self.values)
        size = abs(self.weights[order])
        ranks = size.cumsum() - size / 2
        edges: Array = np.interp(np.linspace(ranks[0], ranks[-1], bins + 1)[1:-1], ranks, self.values[order])
        return np.unique(edges)

    def equal_width_edges(self, bins: int) -> Array:
        _check(bins)
        edges: Array = np.linspace(self.values.min(), self.values.max(), bins + 1)[1:-1]
        return np.unique(edges)

    def retention(self, bin_of_jet: ArrayLike) -> Retention:
        """For any grouping of the jets, such as `bin_of(edges, scores.values)`."""
        index = np.asarray(bin_of_jet)
        totals, moments = np.bincount(index, self.weights), np.bincount(index, self.weights * self.values)
        means = np.divide(moments, totals, out=np.zeros(len(totals)), where=totals > 0)
        whole, mean = self.information * self.weights.sum(), means[index]
        kept = float(means @ moments / whole)
        pulls = self.weights * (2 * self.values * mean - mean**2 - kept * self.values**2) / whole
        return Retention(*Measured(kept, pulls).estimate, self.kind)

    def log_ratio_of(self, edges: Array) -> Array:
        """The same edges in ln r."""
        found: Array = np.log1p((1 - self.fraction) * edges) - np.log1p(-self.fraction * edges)
        return found


class ClassifierScores(Scores):
    """From the logits of a classifier that was trained with this `signal_share`."""

    kind = "surrogate"

    def __init__(
        self, logits: ArrayLike, fraction: float, weights: ArrayLike | None = None, signal_share: float = 0.5
    ) -> None:
        if not 0 < signal_share < 1:
            raise JettagError(f"signal_share={signal_share}: must lie strictly between 0 and 1")
        super().__init__(np.subtract(logits, logit(signal_share), dtype=float), fraction, weights)


class DensityScores(Scores):
    """From the known densities of both classes at each jet."""

    kind = "exact"

    def __init__(
        self, signal: ArrayLike, background: ArrayLike, fraction: float, weights: ArrayLike | None = None
    ) -> None:
        with np.errstate(divide="ignore", invalid="ignore"):
            super().__init__(np.subtract(*np.log(flat_arrays(signal, background))), fraction, weights)


def _check(bins: int) -> None:
    if not (isinstance(bins, int | np.integer) and 1 <= bins <= MAX_BINS):
        raise JettagError(f"bins={bins}: must be a whole number from 1 to {MAX_BINS}")


def achieved_information(
    labels: ArrayLike, bin_of_jet: ArrayLike, fraction: float, weights: ArrayLike | None = None
) -> Measured:
    """The information per jet that bins really hold, from labels: the sum of (q - g)^2 / mixture.

    Noise would inflate the square. So it is made of products of two different jets, which is the mean over
    all ways to take the difference from two independent halves.
    """
    (label, share), index = class_shares(labels, weights), np.asarray(bin_of_jet)
    signs, mixed = 2 * label - 1, mixture_weights(label, fraction, share)
    difference, total = np.bincount(index, signs * share), np.bincount(index, mixed)
    products, pairs = difference**2 - np.bincount(index, share**2), total**2 - np.bincount(index, mixed**2)
    filled = (total > 0) & (pairs > 1e-9 * total**2)
    score = np.divide(difference, total, out=np.zeros(len(total)), where=filled)[index]
    slopes = 2 * signs * score - np.where(label, fraction, 1 - fraction) * score**2
    value = math.fsum(total[filled] * products[filled] / pairs[filled])
    return Measured(value, share_influence(label, share, slopes))
