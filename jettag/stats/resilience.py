"""How far a tagger's AUC moves between two independent samples."""

import math

from jettag.stats.estimate import Estimate


def signed_gap(nominal: Estimate, shifted: Estimate) -> Estimate:
    """100 (AUC_nominal - AUC_shifted) / AUC_nominal: negative if the shifted sample is easier."""
    if nominal.value == 0:
        return Estimate(math.nan, math.nan)
    ratio = shifted.value / nominal.value
    return Estimate(100 * (1 - ratio), 100 * math.hypot(shifted.error, ratio * nominal.error) / nominal.value)


def gap(nominal: Estimate, shifted: Estimate) -> Estimate:
    """The size of the signed gap, with that gap's error. Near zero it is biased upward."""
    signed = signed_gap(nominal, shifted)
    return Estimate(abs(signed.value), signed.error)
