"""The packed container."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from xxhash import xxh3_128

from jettag.data.momenta import MOMENTUM, kinematics
from jettag.errors import JettagError

Array = NDArray[Any]
KINEMATICS = ("pt", "y", "phi")
PER_JET = ("label", "weight", "event", "id")
MAX_PARTICLES = 10_000
_MAX_RAPIDITY = 30


@dataclass(frozen=True, eq=False, repr=False)
class Jets:
    """Jets as flat particle arrays: jet i holds the particles `offsets[i]:offsets[i + 1]`.

    `particles` has `pt` (GeV), `y` (rapidity) and `phi` (radians, any range) in float32, and any
    further columns, such as `pid` and `charge`. Per jet there is a `label` (1 for signal, 0 for
    background; None if unlabelled), a `weight`, an `event` number and an `id`, its row in the sample.
    With `weight_trains_only` the weights shape the loss, and the statistics count each jet once.
    """

    offsets: Array
    particles: Mapping[str, Array]
    label: Array | None
    weight: Array
    event: Array
    id: Array
    weight_trains_only: bool = False

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"Jets({len(self):,} jets, {self.offsets[-1]:,} particles: {', '.join(self.particles)})"

    def __getitem__(self, rows: slice | ArrayLike) -> "Jets":
        """Select jets by slice, indices or mask. They keep their ids."""
        which: slice | Array
        if isinstance(rows, slice) and rows.step in (None, 1):
            start, stop, _ = rows.indices(len(self))
            bounds = self.offsets[start : max(start, stop) + 1]
            offsets, which = bounds - bounds[0], slice(bounds[0], bounds[-1])
        else:
            rows = rows if isinstance(rows, slice) else np.atleast_1d(rows)
            starts = self.offsets[:-1][rows]
            counts = self.offsets[1:][rows] - starts
            offsets = offsets_of(counts)
            which = np.repeat(starts - offsets[:-1], counts) + np.arange(offsets[-1])
        return Jets(
            offsets,
            {name: column[which] for name, column in self.particles.items()},
            None if self.label is None else self.label[rows],
            self.weight[rows],
            self.event[rows],
            self.id[rows],
            self.weight_trains_only,
        )

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @property
    def statistics_weight(self) -> Array:
        return np.broadcast_to(1.0, len(self)) if self.weight_trains_only else self.weight

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the content, whatever file it came from."""
        state = xxh3_128(bytes(self.weight_trains_only))
        columns = {**self.particles, "jet offsets": self.offsets}
        columns |= {f"jet {name}": getattr(self, name) for name in PER_JET}
        for name, column in sorted(columns.items()):
            if column is not None:
                state.update(name.encode())
                state.update(np.ascontiguousarray(column).data)
        return state.hexdigest()

    def keeping(self, extras: Sequence[str]) -> "Jets":
        """The same jets with the kinematics, and those of `extras` that they have."""
        wanted = (*KINEMATICS, *extras)
        return replace(self, particles={k: v for k, v in self.particles.items() if k in wanted})

    @classmethod
    def from_flat(
        cls,
        counts: ArrayLike,
        particles: Mapping[str, ArrayLike],
        *,
        label: ArrayLike | None = None,
        weight: ArrayLike | None = None,
        event: ArrayLike | None = None,
        first_row: int = 0,
    ) -> "Jets":
        """Check and pack flat particle columns. Particles with pT = 0 are padding, and are dropped."""
        offsets = offsets_of(np.asarray(counts))
        ids = first_row + np.arange(len(offsets) - 1, dtype=np.int64)
        columns = {name: _particle_column(name, column, offsets[-1]) for name, column in particles.items()}
        if missing := [name for name in KINEMATICS if name not in columns]:
            raise JettagError(f"particles have no {missing[0]}, only {', '.join(columns)}")
        if not (real := columns["pt"] != 0).all():
            kept = np.flatnonzero(real)
            offsets = np.searchsorted(kept, offsets)
            columns = {name: column[kept] for name, column in columns.items()}
        for name, column in columns.items():
            valid = abs(column) < _MAX_RAPIDITY if name == "y" else np.isfinite(column)
            if name == "pt":
                valid &= column > 0
            elif name == "pid" and column.dtype.kind == "f":
                valid &= column == column.round()
            if not valid.all():
                at = valid.argmin()
                jet = ids[np.searchsorted(offsets, at, side="right") - 1]
                raise JettagError(f"jet {jet} has a particle with {name} = {column[at]}")
        if (long := np.diff(offsets) > MAX_PARTICLES).any():
            raise JettagError(f"jet {ids[long.argmax()]} has over {MAX_PARTICLES:,} particles, the limit")
        if "pid" in columns:
            columns["pid"] = columns["pid"].astype(np.int32, copy=False)
        if label is not None:
            label = _jet_column("label", label, ids)
            if (other := (label != 0) & (label != 1)).any():
                at = other.argmax()
                raise JettagError(f"jet {ids[at]} has label {label[at]}; labels must be 1 (signal) or 0")
            label = label.astype(np.int8)
        return cls(
            offsets,
            columns,
            label,
            np.ones(len(ids)) if weight is None else _jet_column("weight", weight, ids).astype(np.float64),
            ids if event is None else _jet_column("event", event, ids).astype(np.int64),
            ids,
        )

    @classmethod
    def from_padded(cls, particles: ArrayLike, **per_jet: Any) -> "Jets":
        """From (jets, slots, 3 or 4): pT, y, phi and perhaps the PDG id. Takes label, weight and event."""
        padded = np.asarray(particles)
        if padded.ndim != 3 or padded.shape[2] not in (3, 4):
            raise JettagError(f"particles must have the shape (jets, slots, 3 or 4), not {padded.shape}")
        real = padded[:, :, 0] != 0
        columns = dict(zip((*KINEMATICS, "pid"), padded[real].T, strict=False))
        return cls.from_flat(real.sum(axis=1), columns, **per_jet)

    def to_padded(self, slots: int | None = None, columns: Sequence[str] = KINEMATICS) -> Array:
        """To (jets, slots, columns), zero-padded to the longest jet unless `slots` is given."""
        longest = int(self.counts.max(initial=0))
        if slots is not None and slots < longest:
            raise JettagError(f"{slots} slots cannot hold a jet of {longest} particles")
        flat = np.stack([self.particles[name] for name in columns], axis=1)
        padded = np.zeros((len(self), slots or longest, len(columns)), flat.dtype)
        padded[np.arange(padded.shape[1]) < self.counts[:, None]] = flat
        return padded

    @classmethod
    def from_awkward(cls, particles: Any, **per_jet: Any) -> "Jets":
        """From lists of records. Takes label, weight and event.

        The fields are pt, y or eta, and phi; or px, py and pz; with energy or mass if known, and any others.
        """
        import awkward as ak

        counts = {name: ak.to_numpy(ak.num(particles[name])) for name in particles.fields}
        columns = {name: ak.to_numpy(ak.flatten(particles[name]), allow_missing=False) for name in counts}
        momenta = {name: columns.pop(name) for name in MOMENTUM if name in columns}
        return cls.from_flat(common_counts(counts), kinematics(momenta) | columns, **per_jet)

    def to_awkward(self) -> Any:
        """The particles, as one list of records per jet."""
        import awkward as ak

        return ak.unflatten(ak.zip(dict(self.particles)), self.counts)

    @classmethod
    def concatenate(cls, parts: Sequence["Jets"]) -> "Jets":
        """Join jets that have the same columns. They keep their ids."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            offsets_of(np.concatenate([part.counts for part in parts])),
            {name: np.concatenate([part.particles[name] for part in parts]) for name in parts[0].particles},
            None if parts[0].label is None else np.concatenate([np.asarray(part.label) for part in parts]),
            np.concatenate([part.weight for part in parts]),
            np.concatenate([part.event for part in parts]),
            np.concatenate([part.id for part in parts]),
            parts[0].weight_trains_only,
        )


def offsets_of(counts: Array) -> Array:
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(offsets: Array, size: float) -> list[tuple[int, int]]:
    """Cut jets into consecutive (start, stop) runs with about equal particle counts, near `size` or below."""
    parts = int(np.ceil(offsets[-1] / size))
    cuts = np.searchsorted(offsets, offsets[-1] * np.arange(1, parts) / parts)
    return list(pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1})))


def common_counts(counts: Mapping[str, Array], first_row: int = 0, row: str = "jet") -> Array:
    """The particles per jet, on which all list columns must agree."""
    if not counts:
        raise JettagError("particles need the fields pt, y and phi")
    (first, expected), *others = counts.items()
    for name, found in others:
        if (differs := found != expected).any():
            at = differs.argmax()
            raise JettagError(
                f"{row} {first_row + at} has {expected[at]} values of {first} but {found[at]} of {name}"
            )
    return expected


def _numbers(name: str, values: ArrayLike, length: int, per: str) -> Array:
    column = np.asarray(values)
    if column.dtype.kind not in "biuf":
        raise JettagError(f"{name} must hold numbers, not {column.dtype}")
    if column.shape not in ((length,), (length, 1)):
        raise JettagError(f"{name} needs one value per {per}, {length} in all, but has shape {column.shape}")
    return column.reshape(length)


def _particle_column(name: str, values: ArrayLike, length: int) -> Array:
    column = _numbers(name, values, length, "particle")
    with np.errstate(over="ignore"):  # an overflow is reported as infinite, with its jet
        return column if name == "pid" else np.ascontiguousarray(column, np.float32)


def _jet_column(name: str, values: ArrayLike, ids: Array) -> Array:
    column = _numbers(name, values, len(ids), "jet")
    if not (finite := np.isfinite(column)).all():
        raise JettagError(f"jet {ids[finite.argmin()]} has {name} = {column[finite.argmin()]}")
    return column
