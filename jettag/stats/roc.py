"""AUC, efficiencies and rejections of weighted jets.

Each error comes from the jets' influences on the estimate (DeLong's method, for the AUC). Jets
of one event are correlated, so their influences are added before they are squared.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jettag.errors import JettagError
from jettag.stats.estimate import Array, Estimate, Events, Measured, covariance


class Cut(NamedTuple):
    """Scores above `threshold` pass, and the share `tied` of those equal to it."""

    threshold: float
    tied: float

    def passes(self, scores: Array) -> Array:
        return np.where(scores == self.threshold, self.tied, scores > self.threshold)


@dataclass(frozen=True)
class _Class:
    """The jets of one class, in rising score. `weights` sum to 1; None means equal ones."""

    scores: Array
    weights: Array | None
    units: Array | None

    @cached_property
    def cumulative(self) -> Array:
        if self.weights is None:
            return np.linspace(0, 1, len(self.scores) + 1)
        return np.concatenate([[0], np.cumsum(self.weights)])

    @cached_property
    def pull(self) -> Array | float:
        """Each jet's influence on a mean, per unit of its deviation from it."""
        count = len(self.scores) if self.weights is None else np.count_nonzero(self.weights)
        if count < 2:
            return math.nan
        return math.sqrt(count / (count - 1)) * (1 / count if self.weights is None else self.weights)

    def share_below(self, scores: Array) -> Array:
        """The share of this class that each of the sorted scores beats, with ties as a half."""
        left = np.searchsorted(self.scores, scores, side="left")
        share: Array = self.cumulative[left]
        tied = np.flatnonzero(self.scores.take(left, mode="clip") == scores)
        share[tied] = (share[tied] + self.cumulative[np.searchsorted(self.scores, scores[tied], "right")]) / 2
        return share

    def mean(self, values: Array) -> tuple[float, Array]:
        """The weighted mean of per-jet values, and each jet's influence on it."""
        mean = float(values.mean() if self.weights is None else np.einsum("i,i", values, self.weights))
        return mean, (values - mean) * self.pull

    def ties(self, threshold: float) -> slice:
        score = self.scores.dtype.type(threshold)
        return slice(
            np.searchsorted(self.scores, score, "left"), np.searchsorted(self.scores, score, "right")
        )

    def efficiency(self, cut: Cut) -> float:
        ties = self.ties(cut.threshold)
        below, up_to = self.cumulative[ties.start], self.cumulative[ties.stop]
        return float(self.cumulative[-1] - up_to + cut.tied * (up_to - below))

    def passing(self, cut: Cut) -> tuple[float, Array]:
        passed, ties = np.zeros(len(self.scores)), self.ties(cut.threshold)
        passed[ties], passed[ties.stop :] = cut.tied, 1
        return self.mean(passed)


class Roc:
    """One tagger's scores on labelled jets, sorted once for every figure drawn from them.

    With `events`, influences are listed by rising event number, so taggers on the same jets can be paired.
    """

    def __init__(
        self,
        labels: ArrayLike,
        scores: ArrayLike,
        weights: ArrayLike | None = None,
        events: ArrayLike | Events | None = None,
    ) -> None:
        label, score = np.asarray(labels), np.asarray(scores)
        weight = None if weights is None else np.asarray(weights, np.float64)
        self._events = Events.of(events, label.size)
        unit = None if self._events is None else self._events.of_jet
        if label.ndim != 1 or any(x is not None and x.shape != label.shape for x in (score, weight)):
            raise JettagError("labels, scores and weights must be flat arrays of one length")
        if score.dtype != np.float32:  # widening float32 would change no rank
            score = score.astype(np.float64, copy=False)
        if np.isnan(score).any() or (weight is not None and not np.isfinite(weight).all()):
            raise JettagError("scores must not be NaN, and weights must be finite")
        members = {value: np.flatnonzero(label == value) for value in (1, 0)}
        if sum(map(len, members.values())) != len(label):
            raise JettagError("labels must be 1 for signal and 0 for background, and hold both classes")
        self._classes = {
            k: _sorted_class(rows, score, weight, unit) for k, rows in members.items() if len(rows)
        }

    def auc(self) -> Measured:
        """P(signal score > background score) + P(tie) / 2."""
        signal, background = self._class(1), self._class(0)
        value, on_signal = signal.mean(background.share_below(signal.scores))
        _, on_background = background.mean(signal.share_below(background.scores))
        return self._measured(value, (signal, on_signal), (background, -on_background))

    def cut(self, efficiency: float) -> Cut:
        """The cut that keeps exactly this share of the signal."""
        if not 0 < efficiency <= 1:
            raise JettagError(f"an efficiency must be above 0 and at most 1, not {efficiency}")
        signal = self._class(1)
        # Negative weights can cross the efficiency more than once: take the tightest cut.
        from_the_top = (signal.cumulative[-2::-1] <= 1 - efficiency + 1e-9).argmax()
        threshold = float(signal.scores[-1 - from_the_top])
        without, with_ties = (signal.efficiency(Cut(threshold, tied)) for tied in (0, 1))
        share = (efficiency - without) / (with_ties - without) if with_ties > without else 1
        return Cut(threshold, min(max(share, 0), 1))

    def efficiency(self, cut: Cut, label: int) -> Measured:
        """The share of one class that passes a fixed cut."""
        value, influence = self._class(label).passing(cut)
        return self._measured(value, (self._class(label), influence))

    def rejection(self, efficiency: float) -> Measured:
        """1 / background efficiency. The error includes that of placing the cut.

        If no jet passes, it is what one passing jet would give, with an error as large: a lower limit.
        """
        signal, background, cut = self._class(1), self._class(0), self.cut(efficiency)
        passed, on_background = background.passing(cut)
        step = min(efficiency / 2, 1 - efficiency, 0.5 * len(signal.scores) ** -0.25)
        low, high = (background.efficiency(self.cut(efficiency + side)) for side in (-step, step))
        on_signal = signal.passing(cut)[1] * ((low - high) / (2 * step) if step else 0)
        influence = self._measured(passed, (signal, on_signal), (background, on_background)).influence
        if passed <= 0:
            count = (
                len(background.scores)
                if background.weights is None
                else 1 / np.square(background.weights).sum()
            )
            last = np.arange(len(background.scores)) == len(background.scores) - 1
            return self._measured(float(count), (background, -float(count) * last))
        return Measured(1 / passed, influence / -(passed**2))

    def curve(self, efficiencies: Sequence[float]) -> list[float]:
        """The background efficiency at each signal efficiency."""
        return [self._class(0).efficiency(self.cut(efficiency)) for efficiency in efficiencies]

    def histogram(self, edges: Array, label: int) -> Array:
        """The share of one class between each pair of edges."""
        members = self._class(label)
        return np.diff(
            members.cumulative[np.searchsorted(members.scores, edges.astype(members.scores.dtype))]
        )

    def has(self, label: int) -> bool:
        return label in self._classes

    def _class(self, label: int) -> _Class:
        if not self.has(label):
            raise JettagError(f"no jet has label {label}, but this needs both classes")
        return self._classes[label]

    def _measured(self, value: float, *influences: tuple[_Class, Array]) -> Measured:
        if self._events is None:
            return Measured(value, np.concatenate([influence for _, influence in influences]))
        size = len(self._events.numbers)
        first, *rest = (
            np.bincount(np.asarray(members.units), influence, size) for members, influence in influences
        )
        return Measured(value, sum(rest, first))


def _sorted_class(rows: Array, score: Array, weight: Array | None, unit: Array | None) -> _Class:
    if weight is None and unit is None:  # sorting values is several times faster than sorting indices
        return _Class(np.sort(score[rows]), None, None)
    rows = rows[_order(score[rows])]
    weights = None if weight is None else weight[rows]
    if weights is not None:
        if (total := weights.sum()) <= 0:
            raise JettagError(f"the weights of each class must have a positive sum, not {total:g}")
        weights /= total
    return _Class(score[rows], weights, None if unit is None else unit[rows])


def _order(scores: Array) -> Array:
    """argsort. A float32 and its index fit one integer, and sorting those is faster."""
    if scores.dtype != np.float32 or len(scores) >= 2**32:
        return np.argsort(scores)
    bits = scores.view(np.int32)
    keys = (bits ^ (bits >> 31) & 0x7FFFFFFF).astype(np.int64) << 32 | np.arange(len(scores))
    keys.sort()
    return keys & 0xFFFFFFFF


def auc(
    labels: ArrayLike, scores: ArrayLike, weights: ArrayLike | None = None, events: ArrayLike | None = None
) -> Estimate:
    """The weighted AUC with DeLong's error.

    >>> f"{auc([1, 1, 0, 0], [0.9, 0.4, 0.5, 0.1]):.2f}"
    '0.75 ± 0.35'
    """
    return Roc(labels, scores, weights, events).auc().estimate


def auc_covariance(
    labels: ArrayLike,
    taggers: Sequence[ArrayLike],
    weights: ArrayLike | None = None,
    events: ArrayLike | None = None,
) -> Array:
    """The covariance matrix of the AUCs of several taggers' scores on the same jets."""
    units = Events(np.arange(np.size(labels)) if events is None else events)
    return covariance([Roc(labels, scores, weights, units).auc() for scores in taggers])


def rejection(
    labels: ArrayLike,
    scores: ArrayLike,
    efficiency: float,
    weights: ArrayLike | None = None,
    events: ArrayLike | None = None,
) -> Estimate:
    """1 / background efficiency, at the given signal efficiency."""
    return Roc(labels, scores, weights, events).rejection(efficiency).estimate
