"""Labelled jets as two distributions, each with a total weight of 1."""

import numpy as np
from numpy.typing import ArrayLike

from jettag.errors import JettagError
from jettag.stats.estimate import Array


def flat_arrays(*columns: ArrayLike) -> list[Array]:
    arrays = [np.asarray(column, np.float64) for column in columns]
    if any(array.ndim != 1 or len(array) != len(arrays[0]) for array in arrays) or not len(arrays[0]):
        raise JettagError("labels, scores and weights must be flat arrays of one length, and not empty")
    if any(np.isnan(array).any() for array in arrays):
        raise JettagError("labels, scores and weights must not be NaN")
    return arrays


def class_shares(labels: ArrayLike, weights: ArrayLike | None = None) -> tuple[Array, Array]:
    """The labels, and each jet's share of its class's weight."""
    given, weight = flat_arrays(labels, np.ones(np.shape(labels)) if weights is None else weights)
    label = (given == 1).astype(np.intp)
    totals = np.bincount(label, weight, 2)
    if (label != given).any() or not (np.isfinite(totals) & (totals > 0)).all():
        raise JettagError(
            "labels must be 1 for signal and 0 for background, each with a positive total weight"
        )
    return label, weight / totals[label]


def share_influence(label: Array, share: Array, slopes: Array) -> Array:
    """Each jet's influence on a figure with these slopes in the shares, which must keep their sums."""
    influence: Array = share * (slopes - np.bincount(label, share * slopes)[label])
    return influence
