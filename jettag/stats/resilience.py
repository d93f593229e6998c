"""How far a figure of merit moves between two samples."""

import math

from jettag.stats.estimate import UNDEFINED, Estimate


def signed_gap(nominal: Estimate, shifted: Estimate, covariance: float = 0) -> Estimate:
    """100 (nominal - shifted) / nominal: negative if the shifted sample is easier.

    Samples that share events have a `covariance`.
    """
    if nominal.value == 0:
        return UNDEFINED
    ratio = shifted.value / nominal.value
    variance = shifted.error**2 + (ratio * nominal.error) ** 2 - 2 * ratio * covariance
    return Estimate(100 * (1 - ratio), 100 * math.sqrt(abs(variance)) / nominal.value)


def gap(nominal: Estimate, shifted: Estimate, covariance: float = 0) -> Estimate:
    """The size of the signed gap, with that gap's error. Near zero it is biased upward."""
    signed = signed_gap(nominal, shifted, covariance)
    return Estimate(abs(signed.value), signed.error)


def gap_interval(gap: Estimate, level: float) -> tuple[float, float]:
    """The signed gap's interval, folded at zero."""
    low, high = Estimate(abs(gap.value), gap.error).interval(level)
    return max(low, 0), high
