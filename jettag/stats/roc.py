"""AUC, efficiencies and rejections of weighted jets.

Each error comes from the jets' influences on the estimate (DeLong's method, for the AUC). Jets
of one event are correlated, so their influences are added before they are squared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jettag.errors import JettagError
from jettag.stats.estimate import Estimate

Array = NDArray[Any]


class Cut(NamedTuple):
    """Scores above `threshold` pass, and the share `tied` of those equal to it."""

    threshold: float
    tied: float


@dataclass(frozen=True)
class _Class:
    """The jets of one class, in rising score. `weights` sum to 1; None means equal ones."""

    scores: Array
    weights: Array | None
    rows: Array | None

    @cached_property
    def cumulative(self) -> Array:
        if self.weights is None:
            return np.linspace(0, 1, len(self.scores) + 1)
        return np.concatenate([[0], np.cumsum(self.weights)])

    def share_below(self, scores: Array) -> Array:
        """The share of this class that each of the sorted scores beats, with ties as a half."""
        left = np.searchsorted(self.scores, scores, side="left")
        share: Array = self.cumulative[left]
        tied = np.flatnonzero(self.scores.take(left, mode="clip") == scores)
        share[tied] = (share[tied] + self.cumulative[np.searchsorted(self.scores, scores[tied], "right")]) / 2
        return share

    def mean(self, values: Array) -> tuple[float, Array]:
        """The weighted mean of per-jet values, and each jet's influence on it."""
        count = len(values) if self.weights is None else np.count_nonzero(self.weights)
        mean = float(values.mean() if self.weights is None else (values * self.weights).sum())
        influence = values - mean
        influence *= 1 / count if self.weights is None else self.weights
        influence *= math.sqrt(count / (count - 1)) if count > 1 else math.nan
        return mean, influence

    def passing(self, cut: Cut) -> tuple[float, Array]:
        return self.mean((self.scores > cut.threshold) + cut.tied * (self.scores == cut.threshold))


class Roc:
    """One tagger's scores on labelled jets, sorted once for every figure drawn from them."""

    def __init__(
        self,
        labels: ArrayLike,
        scores: ArrayLike,
        weights: ArrayLike | None = None,
        events: ArrayLike | None = None,
    ) -> None:
        label, score = np.asarray(labels), np.asarray(scores)
        weight = None if weights is None else np.asarray(weights, np.float64)
        event = None if events is None else np.asarray(events)
        if label.ndim != 1 or any(x is not None and x.shape != label.shape for x in (score, weight, event)):
            raise JettagError("labels, scores, weights and events must be flat arrays of one length")
        if score.dtype != np.float32:  # widening float32 would change no rank
            score = score.astype(np.float64, copy=False)
        if np.isnan(score).any() or (weight is not None and not np.isfinite(weight).all()):
            raise JettagError("scores must not be NaN, and weights must be finite")
        members = [label == 1, label == 0]
        if not (members[0] | members[1]).all() or not all(member.any() for member in members):
            raise JettagError(
                "labels must hold both classes, 1 for signal and 0 for background, and no other"
            )
        self._event = None if event is None else np.unique(event, return_inverse=True)[1]
        self._signal, self._background = (
            _sorted_class(member, score, weight, keep_rows=event is not None) for member in members
        )

    def __len__(self) -> int:
        return len(self._signal.scores) + len(self._background.scores)

    def auc(self) -> Estimate:
        """P(signal score > background score) + P(tie) / 2."""
        return self._estimate(*self._auc())

    def cut(self, efficiency: float) -> Cut:
        """The cut that keeps exactly this share of the signal."""
        if not 0 < efficiency <= 1:
            raise JettagError(f"an efficiency must be above 0 and at most 1, not {efficiency}")
        scores, cumulative = self._signal.scores, self._signal.cumulative
        edges = np.flatnonzero(np.concatenate([[True], scores[1:] != scores[:-1], [True]]))
        kept = cumulative[-1] - cumulative[edges]
        # Negative weights can cross the efficiency more than once: take the tightest cut.
        last = np.flatnonzero(kept[:-1] >= efficiency - 1e-9)[-1]
        tied = (efficiency - kept[last + 1]) / (kept[last] - kept[last + 1])
        return Cut(float(scores[edges[last]]), min(float(tied), 1))

    def efficiencies(self, cut: Cut) -> tuple[Estimate, Estimate]:
        """The shares of signal and of background that pass a fixed cut."""
        (signal, on_signal), (background, on_background) = (
            self._signal.passing(cut),
            self._background.passing(cut),
        )
        return (
            self._estimate(signal, on_signal, 0 * on_background),
            self._estimate(background, 0 * on_signal, on_background),
        )

    def rejection(self, efficiency: float) -> Estimate:
        """1 / background efficiency, infinite if none passes. The error includes that of placing the cut."""
        cut = self.cut(efficiency)
        passed, on_background = self._background.passing(cut)
        if passed <= 0:
            return Estimate(math.inf, math.inf)
        step = min(efficiency / 2, 1 - efficiency, 0.5 * len(self._signal.scores) ** -0.25)
        low, high = (self._background.passing(self.cut(efficiency + side))[0] for side in (-step, step))
        slope = (high - low) / (2 * step) if step else 0
        error = self._estimate(passed, -slope * self._signal.passing(cut)[1], on_background).error
        return Estimate(1 / passed, error / passed**2)

    def _auc(self) -> tuple[float, Array, Array]:
        value, on_signal = self._signal.mean(self._background.share_below(self._signal.scores))
        _, on_background = self._background.mean(self._signal.share_below(self._background.scores))
        return value, on_signal, -on_background

    def _by_event(self, on_signal: Array, on_background: Array) -> Array:
        if self._event is None:
            return np.concatenate([on_signal, on_background])
        influence = np.empty(len(self._event))
        influence[self._signal.rows], influence[self._background.rows] = on_signal, on_background
        return np.bincount(self._event, influence)

    def _estimate(self, value: float, on_signal: Array, on_background: Array) -> Estimate:
        influence = self._by_event(on_signal, on_background)
        return Estimate(value, math.sqrt(np.einsum("i,i", influence, influence)))


def _sorted_class(member: Array, score: Array, weight: Array | None, keep_rows: bool) -> _Class:
    rows = np.flatnonzero(member)
    if weight is None and not keep_rows:  # sorting values is several times faster than sorting indices
        return _Class(np.sort(score[rows]), None, None)
    rows = rows[np.argsort(score[rows])]
    if weight is None:
        return _Class(score[rows], None, rows)
    weights = weight[rows]
    if (total := weights.sum()) <= 0:
        raise JettagError(f"the weights of each class must have a positive sum, not {total:g}")
    return _Class(score[rows], weights / total, rows)


def auc(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None, events: ArrayLike | None = None
) -> Estimate:
    """The weighted AUC with DeLong's error.

    >>> f"{auc([1, 1, 0, 0], [0.9, 0.4, 0.5, 0.1]):.2f}"
    '0.75 ± 0.35'
    """
    return Roc(labels, scores, weights, events).auc()


def auc_covariance(
    labels: ArrayLike,
    taggers: Sequence[ArrayLike],
    weights: ArrayLike | None = None,
    events: ArrayLike | None = None,
) -> Array:
    """The covariance matrix of the AUCs of several taggers' scores on the same jets."""
    events = np.arange(np.size(labels)) if events is None else events
    rocs = (Roc(labels, scores, weights, events) for scores in taggers)
    influences = np.stack([roc._by_event(*roc._auc()[1:]) for roc in rocs])
    covariance: Array = influences @ influences.T
    return covariance


def rejection(
    labels: ArrayLike,
    scores: ArrayLike,
    efficiency: float,
    weights: ArrayLike | None = None,
    events: ArrayLike | None = None,
) -> Estimate:
    """1 / background efficiency, at the given signal efficiency."""
    return Roc(labels, scores, weights, events).rejection(efficiency)
