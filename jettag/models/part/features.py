"""What ParT sees of each particle and of each pair. Particles are massless."""

import torch
from torch import Tensor

from jettag.data.batch import Batch
from jettag.data.preprocessing import wrap

PAIR_COLUMNS = ("pt", "dy", "dphi")
_FLOOR = 1e-8
_COINCIDENT = 5e-6  # a smaller angle is float32 rounding, which the logarithms would magnify


def _log(x: Tensor) -> Tensor:
    return x.clamp_min(_FLOOR).log()


def particle_features(batch: Batch) -> Tensor:
    """(..., 7), with the shifts and scales of the reference implementation."""
    dy, dphi = batch["dy"], batch["dphi"]
    scaled = [
        0.7 * (_log(batch["pt"]) - 1.7),
        0.7 * (_log(batch["energy"]) - 2),
        0.7 * (_log(batch["z"]) + 4.7),
        0.7 * (_log(batch["energy_share"]) + 4.7),
        4 * ((dy.square() + dphi.square()).sqrt() - 0.2),
    ]
    return torch.stack([*(feature.clamp(-5, 5) for feature in scaled), dy, dphi], -1)


def pair_features(a: list[Tensor], b: list[Tensor]) -> Tensor:
    """(..., 4): ln kT, ln z, ln Delta and ln m^2, from the PAIR_COLUMNS of two particles."""
    dy, dphi = a[1] - b[1], wrap(a[2] - b[2])
    delta, softer = (dy.square() + dphi.square()).sqrt(), torch.minimum(a[0], b[0])
    # E^2 - p^2 would cancel to noise for close pairs; this form of it does not.
    mass_squared = 4 * a[0] * b[0] * ((dy / 2).sinh().square() + (dphi / 2).sin().square())
    delta, mass_squared = (torch.where(delta < _COINCIDENT, 0, x) for x in (delta, mass_squared))
    z = softer / (a[0] + b[0]).clamp_min(_FLOOR)
    return _log(torch.stack([softer * delta, z, delta, mass_squared], -1))
