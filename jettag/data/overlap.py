"""Whether a shifted sample is independent of the nominal one."""

from dataclasses import replace

import numpy as np

from jettag.data.jets import Array, Jets, spans
from jettag.data.preprocessing import jet_kinematics
from jettag.errors import JettagError

_PROBED_JETS = 5000
_PAIRED_JETS, _FEWEST_PAIRS = 300, 20


def as_variation(nominal: Jets, shifted: Jets) -> Jets | None:
    """The shifted jets under the nominal event numbers, if they vary those events. Copies are refused."""
    probe, varied = shifted[:: len(shifted) // _PROBED_JETS + 1], None
    if _twins(nominal, probe, "event"):
        varied = shifted
    elif _twins(nominal, probe, "id"):  # the same rows, in files without event numbers
        rows = np.searchsorted(nominal.id, shifted.id).clip(max=len(nominal) - 1)
        varied = replace(
            shifted, event=np.where(nominal.id[rows] == shifted.id, nominal.event[rows], shifted.event)
        )
    rows, probed = _copies(nominal, probe)
    if (copies := len(np.unique(probed))) >= max(0.01 * len(probe), 2):
        same_weights = np.ptp(probe.statistics_weight[probed] - nominal.statistics_weight[rows]) == 0
        if varied is None or (same_weights and copies > 0.9 * (probe.counts > 1).sum()):
            example = f"its jet {probe.id[probed[0]]} is jet {nominal.id[rows[0]]} there"
            raise JettagError(f"holds the same jets as the nominal sample ({example})")
    return varied


def _twins(nominal: Jets, probe: Jets, number: str) -> bool:
    """Unrelated samples reuse numbers too, so jets that share one must also be far more alike than others."""
    probe = probe[np.isin(getattr(probe, number), getattr(nominal, number))]
    probe = probe[:: len(probe) // _PAIRED_JETS + 1]
    if len(probe) < _FEWEST_PAIRS:
        return False
    candidates = nominal[np.isin(getattr(nominal, number), getattr(probe, number))]
    own, others = _traits(probe), _traits(candidates)
    scale = np.where((spread := own.std(0)) > 1e-3, spread, np.inf)
    # Each probed jet against the jets of its own number, and for comparison against those of another.
    nearest = []
    for numbers in (getattr(probe, number), np.roll(getattr(probe, number), len(probe) // 2)):
        mates = (others[getattr(candidates, number) == value] for value in numbers)
        nearest.append(
            [np.square((group - jet) / scale).sum(1).min() for jet, group in zip(own, mates, strict=True)]
        )
    return bool(np.median(nearest[0]) < 0.1 * np.median(nearest[1]))


def _traits(jets: Jets) -> Array:
    kinematics = jet_kinematics(jets)
    return np.column_stack([jets.counts, kinematics["jet_y"], kinematics["jet_mass"]])


def _copies(nominal: Jets, probe: Jets) -> tuple[Array, Array]:
    """Rows of both whose particles have the very same pT values, in any order."""
    wanted, probed = np.unique(_fingerprints(probe), return_index=True)
    wanted, probed = wanted[probe.counts[probed] > 1], probed[probe.counts[probed] > 1]
    found = np.concatenate([_fingerprints(nominal[a:b]) for a, b in spans(nominal.offsets, 1e6)])
    rows = np.flatnonzero(np.isin(found, wanted))
    return rows, probed[np.searchsorted(wanted, found[rows])]


def _fingerprints(jets: Jets) -> Array:
    bits = jets.particles["pt"].view(np.uint32).astype(np.uint64)
    running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(bits * bits * bits + bits)])
    return np.diff(running[jets.offsets])
