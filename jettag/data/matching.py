"""Reweight every class of every sample to one pT spectrum."""

from dataclasses import replace

import numpy as np

from jettag.data.samples import Dataset, Sample
from jettag.data.splits import TRAIN
from jettag.errors import blame
from jettag.stats.spectra import equal_bins, matching_factors

_JETS_PER_BIN = 100


def match_pt(dataset: Dataset) -> Dataset:
    """The target is the nominal training signal. The nominal factors come from training jets alone."""
    nominal = dataset.nominal
    signal = (nominal.split == TRAIN) & (nominal.label == 1)
    pt = nominal.kinematics["jet_pt"][signal]
    smallest = min(count for sample in dataset.samples for count in np.bincount(sample.label) if count)
    edges = equal_bins(pt, int(np.clip(smallest // _JETS_PER_BIN, 2, 20)))
    target = np.bincount(np.searchsorted(edges, pt), nominal.jets.statistics_weight[signal], len(edges) + 1)

    def matched(sample: Sample) -> Sample:
        bins = np.searchsorted(edges, sample.kinematics["jet_pt"])
        weight = sample.jets.statistics_weight.copy()
        counted = sample.split == TRAIN if sample is nominal or sample.shares_events else True
        for label in np.unique(sample.label):
            members = sample.label == label
            with blame(f"data.match_pt: {sample.name}, label {label}"):
                factors = matching_factors(bins[members & counted], weight[members & counted], target)
            weight[members] *= factors[bins[members]]
        return replace(sample, jets=replace(sample.jets, weight=weight, weight_trains_only=False))

    return replace(
        dataset,
        name=f"{dataset.name}, pT matched",
        nominal=matched(nominal),
        shifted=[matched(sample) for sample in dataset.shifted],
    )
