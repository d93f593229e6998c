"""Statistics on arrays of per-jet scores. A higher score always means more signal-like."""

from jettag.stats.estimate import Estimate, Events, Measured
from jettag.stats.pareto import hypervolume, pareto_front
from jettag.stats.resilience import gap, gap_interval, signed_gap
from jettag.stats.roc import Cut, Roc, auc, auc_covariance, rejection
from jettag.stats.tradeoff import Tradeoff

__all__ = [
    "Cut",
    "Estimate",
    "Events",
    "Measured",
    "Roc",
    "Tradeoff",
    "auc",
    "auc_covariance",
    "gap",
    "gap_interval",
    "hypervolume",
    "pareto_front",
    "rejection",
    "signed_gap",
]
