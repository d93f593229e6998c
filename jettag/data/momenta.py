"""From the ways that files give a particle's momentum to pT, rapidity and phi."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MOMENTUM = ("pt", "y", "eta", "phi", "px", "py", "pz", "energy", "mass")
_COMPLETE = (("pt", "y", "phi"), ("pt", "eta", "phi"), ("px", "py", "pz"))


def complete_set(given: Collection[str]) -> tuple[str, ...] | None:
    return next((names for names in _COMPLETE if all(name in given for name in names)), None)


@np.errstate(all="ignore")  # a value that is not finite is reported later, with its jet
def kinematics(momenta: Mapping[str, Array]) -> dict[str, Array]:
    """With no energy or mass to go by, particles are massless."""
    names = complete_set(momenta) or ()
    if "y" in names or not names:
        return {name: momenta[name] for name in _COMPLETE[0] if name in momenta}
    p = {name: column.astype(np.float64) for name, column in momenta.items()}
    if "eta" in names:
        pt, phi, pz = p["pt"], p["phi"], p["pt"] * np.sinh(p["eta"])
    else:
        pt, phi, pz = np.hypot(p["px"], p["py"]), np.arctan2(p["py"], p["px"]), p["pz"]
    mass_squared = p["energy"] ** 2 - pt**2 - pz**2 if "energy" in p else p.get("mass", 0 * pt) ** 2
    # Rounding can make the squared mass negative.
    return {"pt": pt, "y": np.arcsinh(pz / np.sqrt(pt**2 + mass_squared.clip(0))), "phi": phi}
