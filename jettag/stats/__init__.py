"""Statistics on arrays of per-jet scores. A higher score always means more signal-like."""

from jettag.stats.bins import ClassifierScores, DensityScores, achieved_information, bin_of
from jettag.stats.calibration import Calibration, closure_residual
from jettag.stats.corrections import Outputs, Reference
from jettag.stats.estimate import Estimate, Events, Measured
from jettag.stats.mixture import equivalence, expected_fit, fit_fraction, mixture_score, pseudo_experiments
from jettag.stats.pareto import hypervolume, pareto_front
from jettag.stats.resilience import gap, gap_interval, signed_gap
from jettag.stats.roc import Cut, Roc, auc, auc_covariance, rejection
from jettag.stats.templates import Templates
from jettag.stats.tradeoff import Tradeoff

__all__ = [
    "Calibration",
    "ClassifierScores",
    "Cut",
    "DensityScores",
    "Estimate",
    "Events",
    "Measured",
    "Outputs",
    "Reference",
    "Roc",
    "Templates",
    "Tradeoff",
    "achieved_information",
    "auc",
    "auc_covariance",
    "bin_of",
    "closure_residual",
    "equivalence",
    "expected_fit",
    "fit_fraction",
    "gap",
    "gap_interval",
    "hypervolume",
    "mixture_score",
    "pareto_front",
    "pseudo_experiments",
    "rejection",
    "signed_gap",
]
