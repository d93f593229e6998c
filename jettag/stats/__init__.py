"""Statistics on arrays of per-jet scores. A higher score always means more signal-like."""

from jettag.stats.estimate import Estimate
from jettag.stats.pareto import pareto_front
from jettag.stats.resilience import gap, signed_gap
from jettag.stats.roc import Cut, Roc, auc, auc_covariance, rejection

__all__ = [
    "Cut",
    "Estimate",
    "Roc",
    "auc",
    "auc_covariance",
    "gap",
    "pareto_front",
    "rejection",
    "signed_gap",
]
