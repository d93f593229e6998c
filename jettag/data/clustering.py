"""Events to jets: anti-kT through FastJet, for HepMC files and for generated samples."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from jettag.data.jets import Array, Jets
from jettag.errors import JettagError, needs_extra
from jettag.settings import Settings

NEUTRINOS = (12, 14, 16)
PARTONS = (1, 2, 3, 4, 5, 6, 21)


class Clustering(Settings):
    """Anti-kT jets and their cuts, with pT in GeV.

    `match_partons` keeps only the jets within `radius` of a quark or gluon that leaves the hard process.
    """

    radius: PositiveFloat = 0.4
    min_pt: NonNegativeFloat = 20.0
    max_pt: PositiveFloat | None = None
    max_rapidity: PositiveFloat | None = None
    match_partons: bool = False
    max_parton_rapidity: PositiveFloat | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.radius > 1000:
            raise ValueError("radius must be at most 1000, FastJet's limit")
        if self.max_pt is not None and self.max_pt <= self.min_pt:
            raise ValueError("max_pt must be above min_pt")
        if self.max_parton_rapidity is not None and not self.match_partons:
            raise ValueError("max_parton_rapidity needs match_partons=true")
        return self


class Event(NamedTuple):
    """The final-state particles, and the outgoing hard partons. Each row is (px, py, pz, E) in GeV."""

    number: int
    weight: float
    momenta: Array
    pid: Array
    partons: Array


def cluster(events: Sequence[Event], clustering: Clustering, first_row: int = 0) -> Jets:
    """The unlabelled jets that pass the cuts. An event's jets, and a jet's particles, come in falling pT."""
    events = [_visible(event) for event in events]
    sources, momenta, pids = [], [np.empty((0, 4))], [np.empty(0, np.int32)]
    for event, jets in zip(events, _anti_kt(events, clustering), strict=True):
        for members in _selected(event, jets, clustering):
            sources.append(event)
            momenta.append(event.momenta[members])
            pids.append(event.pid[members])
    pt, y, phi = _pt_y_phi(np.concatenate(momenta))
    return Jets.from_flat(
        np.array([len(pid) for pid in pids[1:]], np.int64),
        {"pt": pt, "y": y, "phi": phi, "pid": np.concatenate(pids)},
        weight=[event.weight for event in sources],
        event=[event.number for event in sources],
        first_row=first_row,
    )


def _visible(event: Event) -> Event:
    """Without neutrinos and particles along the beam, in falling pT."""
    if not np.isfinite(event.momenta).all():
        raise JettagError(f"event {event.number} has a particle whose momentum is not finite")
    pt = np.hypot(event.momenta[:, 0], event.momenta[:, 1])
    kept = np.flatnonzero((pt > 0) & ~np.isin(abs(event.pid), NEUTRINOS))
    kept = kept[np.argsort(-pt[kept], kind="stable")]
    return event._replace(momenta=event.momenta[kept], pid=event.pid[kept])


def _anti_kt(events: Sequence[Event], clustering: Clustering) -> list[list[list[int]]]:
    """For each event and each of its jets above `min_pt`, the rising indices of the particles."""
    import awkward as ak

    with needs_extra("hepmc"):
        import fastjet

    fastjet._swig.ClusterSequence.set_fastjet_banner_stream(None)
    columns = np.concatenate([event.momenta for event in events]).T
    particles = ak.zip(dict(zip(("px", "py", "pz", "E"), columns, strict=True)))
    sequence = fastjet.ClusterSequence(
        ak.unflatten(particles, [len(event.pid) for event in events]),
        fastjet.JetDefinition(fastjet.antikt_algorithm, clustering.radius),
    )
    indices: list[list[list[int]]] = sequence.constituent_index(clustering.min_pt).to_list()
    return indices


def _selected(event: Event, jets: list[list[int]], clustering: Clustering) -> list[list[int]]:
    pt, y, phi = _pt_y_phi(np.reshape([event.momenta[members].sum(axis=0) for members in jets], (-1, 4)))
    passes = (pt < (clustering.max_pt or np.inf)) & (abs(y) < (clustering.max_rapidity or np.inf))
    if clustering.match_partons:
        _, parton_y, parton_phi = _pt_y_phi(event.partons)
        turn = (phi[:, None] - parton_phi + np.pi) % (2 * np.pi) - np.pi
        near = np.hypot(y[:, None] - parton_y, turn) < clustering.radius
        passes &= (near & (abs(parton_y) < (clustering.max_parton_rapidity or np.inf))).any(axis=1)
    return [jets[at] for at in np.argsort(-pt) if passes[at]]


def _pt_y_phi(momenta: Array) -> tuple[Array, Array, Array]:
    px, py, pz, energy = momenta.T
    pt = np.hypot(px, py)
    # Rounding can leave E below |p|. Such a particle counts as massless, as it does in FastJet.
    transverse_mass = np.sqrt(np.maximum((energy - pz) * (energy + pz), pt**2))
    with np.errstate(divide="ignore"):  # a parton along the beam has infinite rapidity, and matches no jet
        return pt, np.arcsinh(pz / transverse_mass), np.arctan2(py, px) % (2 * np.pi)
