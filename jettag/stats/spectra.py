"""Differences between distributions of jet pT and mass."""

import math

import numpy as np

from jettag.errors import JettagError
from jettag.stats.estimate import UNDEFINED, Array, Estimate

BINS = 20


def equal_bins(values: Array, bins: int = BINS) -> Array:
    """Inner edges that share the values out equally."""
    return np.unique(np.quantile(values, np.arange(1, bins) / bins))


def sculpting(mass_bin: Array, passed: Array, weights: Array) -> Estimate:
    """The Jensen-Shannon divergence, in bits, between the mass spectra of passing and failing jets."""
    sides = [weights * passed, weights * (1 - passed)]
    if min(side.sum() for side in sides) <= 0:
        return UNDEFINED
    sides = [side / side.sum() for side in sides]
    spectra = [np.bincount(mass_bin, side).clip(1e-300) for side in sides]
    slopes = [np.log2(2 * spectrum / sum(spectra)) / 2 for spectrum in spectra]
    halves = [spectrum @ slope for spectrum, slope in zip(spectra, slopes, strict=True)]
    influence = sum(
        side * (slope - half)[mass_bin] for side, slope, half in zip(sides, slopes, halves, strict=True)
    )
    return Estimate(float(sum(halves)), math.sqrt(np.square(influence).sum()))


def spectrum_distance(
    first: Array, first_weights: Array, second: Array, second_weights: Array
) -> tuple[float, float]:
    """The Kolmogorov distance, and about its p-value, from the effective numbers of jets."""
    order = np.argsort(values := np.concatenate([first, second]), kind="stable")
    steps = np.concatenate([first_weights / first_weights.sum(), -second_weights / second_weights.sum()])
    distance = float(abs(steps[order].cumsum()[np.append(np.diff(values[order]) > 0, True)]).max())
    return distance, min(1, 2 * math.exp(-2 * distance**2 / np.square(steps).sum()))


def matching_factors(bins: Array, weights: Array, target: Array) -> Array:
    """Per bin, the factor that gives these jets the target's shares and keeps their total weight."""
    found = np.bincount(bins, weights, len(target))
    if (found <= 0).any():
        raise JettagError("the pT spectra overlap too little to be matched: a bin has no jets")
    factors: Array = target / target.sum() * found.sum() / found
    return factors
