"""The Pareto frontier of high AUC and small gap."""

import numpy as np
from numpy.typing import ArrayLike

from jettag.errors import JettagError
from jettag.stats.estimate import Array


def pareto_front(aucs: ArrayLike, gaps: ArrayLike) -> Array:
    """Mark the points that no other beats on one axis while matching on the other. Duplicates both count."""
    auc, gap = np.asarray(aucs, float), np.asarray(gaps, float)
    if auc.ndim != 1 or auc.shape != gap.shape or np.isnan(auc).any() or np.isnan(gap).any():
        raise JettagError("the frontier needs one AUC and one gap per point, without NaN")
    order = np.lexsort([gap, -auc])
    auc, gap = auc[order], gap[order]
    smallest_before = np.minimum.accumulate(np.append(np.inf, gap))[:-1]
    fresh = np.append(True, (auc[1:] != auc[:-1]) | (gap[1:] != gap[:-1]))[: len(order)]
    on_front = np.empty(len(order), bool)
    on_front[order] = (gap < smallest_before)[fresh][fresh.cumsum() - 1]
    return on_front


def hypervolume(aucs: ArrayLike, gaps: ArrayLike, largest_gap: float = 10) -> float:
    """The area that the points dominate, above AUC 0.5 and below `largest_gap`."""
    auc, gap = np.asarray(aucs, float).clip(0.5), np.asarray(gaps, float)
    order = np.argsort(-auc)
    heights = (largest_gap - np.minimum.accumulate(gap[order])).clip(0)
    return float(-np.diff(np.append(auc[order], 0.5)) @ heights)
