"""What to simulate: the processes, the presets and their Pythia settings."""

from collections.abc import Sequence
from typing import NamedTuple

from jettag.data.clustering import Clustering
from jettag.errors import unknown


class Process(NamedTuple):
    radius: float
    signal: tuple[str, ...]
    background: tuple[str, ...]


class Cards(NamedTuple):
    """The Pythia settings of each class, in the order that they are read, and the jets to keep."""

    signal: tuple[str, ...]
    background: tuple[str, ...]
    clustering: Clustering


_COMMON = (
    "Beams:eCM = 14000",
    "PhaseSpace:pTHatMin = 490",
    "PhaseSpace:pTHatMax = 590",
    "PartonLevel:MPI = off",
)
_INVISIBLE_Z = ("WeakZ0:gmZmode = 2", "23:onMode = off", "23:onIfAny = 12 14 16")

PROCESSES = {
    "qg": Process(
        radius=0.4,
        # The quark keeps its flavour, so three incoming flavours leave only u, d and s jets.
        signal=("WeakBosonAndParton:qg2gmZq = on", "PDFinProcess:nQuarkIn = 3", *_INVISIBLE_Z),
        background=("WeakBosonAndParton:qqbar2gmZg = on", *_INVISIBLE_Z),
    ),
    "top": Process(
        radius=0.8,
        signal=("Top:gg2ttbar = on", "Top:qqbar2ttbar = on", "24:onMode = off", "24:onIfAny = 1 2 3 4 5"),
        background=("HardQCD:all = on",),
    ),
}

# renormMultFac multiplies the squared scale, so 4 doubles the scale.
PRESETS = {
    "pythia": (),
    "vincia": ("PartonShowers:model = 2",),
    "scale_up": ("TimeShower:renormMultFac = 4", "SpaceShower:renormMultFac = 4"),
    "scale_down": ("TimeShower:renormMultFac = 0.25", "SpaceShower:renormMultFac = 0.25"),
    "a14": ("Tune:pp = 21",),
    "4c": ("Tune:pp = 5",),
    "mpi": ("PartonLevel:MPI = on",),
}


def cards_for(process: str, preset: str, settings: Sequence[str] = ()) -> Cards:
    """The user's `settings` come last, so they win."""
    if process not in PROCESSES:
        raise unknown("process", process, list(PROCESSES))
    if preset not in PRESETS:
        raise unknown("preset", preset, list(PRESETS))
    radius, signal, background = PROCESSES[process]
    changes = (*PRESETS[preset], *settings)
    clustering = Clustering(
        radius=radius, min_pt=500, max_pt=550, max_rapidity=1.7, match_partons=True, max_parton_rapidity=1.8
    )
    return Cards((*_COMMON, *signal, *changes), (*_COMMON, *background, *changes), clustering)
