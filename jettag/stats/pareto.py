"""The Pareto frontier of high AUC and small gap."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from jettag.errors import JettagError


def pareto_front(aucs: ArrayLike, gaps: ArrayLike) -> NDArray[np.bool_]:
    """Mark the points that no other beats on one axis while matching on the other. Duplicates both count."""
    auc, gap = np.asarray(aucs, float), np.asarray(gaps, float)
    if auc.ndim != 1 or auc.shape != gap.shape or np.isnan(auc).any() or np.isnan(gap).any():
        raise JettagError("the frontier needs one AUC and one gap per point, without NaN")
    points, which = np.unique(np.stack([-auc, gap], axis=1), axis=0, return_inverse=True)
    smallest_before = np.minimum.accumulate(np.concatenate([[np.inf], points[:, 1]]))[:-1]
    on_front: NDArray[np.bool_] = points[:, 1] < smallest_before
    return on_front[which.ravel()]
