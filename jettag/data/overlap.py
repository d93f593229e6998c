"""Whether a shifted sample is independent of the nominal one."""

import numpy as np

from jettag.data.jets import Array, Jets, spans
from jettag.errors import JettagError

_PROBED_JETS = 5000


def shares_events(nominal: Jets, shifted: Jets) -> bool:
    """True for a variation of the nominal events, such as other weights. Copies of its jets are refused."""
    probe = shifted[:: len(shifted) // _PROBED_JETS + 1]
    varied = _same_events(nominal, shifted, probe)
    rows, probed = _copies(nominal, probe)
    if len(np.unique(probed)) < max(0.01 * len(probe), 2):
        return varied
    unchanged = np.ptp(probe.statistics_weight[probed] - nominal.statistics_weight[rows]) == 0
    if not varied or (unchanged and len(np.unique(probed)) > 0.9 * (probe.counts > 1).sum()):
        example = f"its jet {probe.id[probed[0]]} is jet {nominal.id[rows[0]]} there"
        raise JettagError(f"holds the same jets as the nominal sample ({example})")
    return True


def _same_events(nominal: Jets, shifted: Jets, probe: Jets) -> bool:
    """Unrelated samples reuse event numbers too, so the events must also agree in their particle counts."""
    events = np.unique(probe.event)
    totals = []
    for jets in (nominal, shifted):
        rows = np.flatnonzero(np.isin(jets.event, events))
        place, counts = np.searchsorted(events, jets.event[rows]), jets.offsets[rows + 1] - jets.offsets[rows]
        members = np.bincount(place, minlength=len(events))
        totals.append(np.where(members, np.bincount(place, counts, len(events)) / members.clip(1), np.nan))
    common = np.stack(totals)[:, np.isfinite(totals).all(0)]
    return bool(common.shape[1] >= 20 and np.ptp(common, axis=1).all() and np.corrcoef(common)[0, 1] > 0.9)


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
