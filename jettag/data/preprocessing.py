"""The one preprocessing, for training and scoring alike. Nothing here edits its input."""

import math
from typing import TypeVar

import torch
from torch import Tensor

from jettag.data.batch import Batch, Packed
from jettag.data.jets import Array, Jets, spans

AnyBatch = TypeVar("AnyBatch", bound=Batch)

BLOCK_PARTICLES = 200_000
"""Particles to preprocess at once: enough to hide Python, few enough to stay in cache."""

_TINY = 1e-30
_SAME_PT = 1 - 2e-6  # closer than this, two pT differ by the rounding of a file format


def wrap(angle: Tensor) -> Tensor:
    return angle.sub((angle / math.tau).round_(), alpha=math.tau)


def share(batch: Batch, values: Tensor) -> Tensor:
    """Each particle's share of its jet's sum."""
    return values / batch.spread(batch.sum(values).clamp_min(_TINY))


def centre(raw: AnyBatch) -> AnyBatch:
    """Add z = pT / sum pT, and dy and dphi about the pT-weighted axis."""
    pt, y, phi = raw["pt"], raw["y"], raw["phi"]
    z = share(raw, pt)
    # The circular mean lies inside the jet wherever the seam is, so angles wrapped about it are continuous.
    turn = wrap(phi - raw.spread(torch.atan2(raw.sum(z * phi.sin()), raw.sum(z * phi.cos()))))
    dy = y - raw.spread(raw.sum(z * y))
    return raw.with_columns(z=z, dy=dy, dphi=turn - raw.spread(raw.sum(z * turn)))


def leading(centred: AnyBatch, count: int) -> AnyBatch:
    """The hardest particles of each jet in falling pT, with ties ordered by their place in the jet."""
    batch = centred.sorted_by((centred["pt"].clamp_min(_TINY).double().log() * -(2**30)).long())
    pt = batch["pt"]
    rank = (pt < pt.roll(1, -1) * _SAME_PT).cumsum(-1)
    # An irrational slope, as rounded angles tie along every rational one.
    place = (batch["dy"] + 0.6180339887 * batch["dphi"]).clamp(-7, 7)
    return batch.sorted_by(rank * 2**25 + (place * 2**21).long()).first(count)


def jet_kinematics(jets: Jets) -> dict[str, Array]:
    """pT, rapidity and mass of each jet's summed four-momentum, with massless particles."""
    parts = []
    for start, stop in spans(jets.offsets, BLOCK_PARTICLES):
        batch = Packed.of(jets[start:stop].keeping(()))
        pt, y, phi = batch["pt"].double(), batch["y"].double(), batch["phi"].double()
        jet_pt = torch.hypot(batch.sum(pt * phi.cos()), batch.sum(pt * phi.sin()))
        boost = y.exp()
        plus, minus = batch.sum(pt * boost).clamp_min(_TINY), batch.sum(pt / boost).clamp_min(_TINY)
        mass = (plus * minus - jet_pt**2).clamp_min(0).sqrt()
        parts.append(torch.stack([jet_pt, (plus / minus).log() / 2, mass]).float())
    return dict(zip(("jet_pt", "jet_y", "jet_mass"), torch.cat(parts, 1).numpy(), strict=True))
