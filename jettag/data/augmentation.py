"""Random changes to prepared training jets."""

import math

import numpy as np

from jettag.data.batch import Packed, to_device


def rotate(centred: Packed, random: np.random.Generator) -> Packed:
    """Turn each jet about its axis by a random angle, and mirror half of them."""
    angle = random.uniform(-math.tau, math.tau, len(centred))
    per_jet = np.stack([np.cos(angle), np.sin(angle), np.copysign(1, angle)])
    cos, sin, mirror = map(centred.spread, to_device(per_jet.astype(np.float32), centred.device))
    dy, dphi = centred["dy"], centred["dphi"] * mirror
    return centred.with_columns(dy=cos * dy - sin * dphi, dphi=sin * dy + cos * dphi)


def smear(centred: Packed, width: float, random: np.random.Generator) -> Packed:
    """Move each particle by a normal step in dy and in dphi."""
    dy, dphi = to_device(random.standard_normal((2, int(centred.offsets[-1])), np.float32), centred.device)
    return centred.with_columns(
        dy=centred["dy"].add(dy, alpha=width), dphi=centred["dphi"].add(dphi, alpha=width)
    )
