"""Jets as tensors, packed or padded. Code written against `Batch` runs on both."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from jettag.data.jets import KINEMATICS, Array, Jets, offsets_of, spans

CPU = torch.device("cpu")


def to_device(array: Array, device: torch.device) -> Tensor:
    """A tensor of `array`, sent without making the host wait for the device."""
    tensor = torch.from_numpy(np.require(array, requirements=["C", "W", "E"]))
    return (tensor.pin_memory() if device.type == "cuda" else tensor).to(device, non_blocking=True)


@dataclass(frozen=True)
class Batch(ABC):
    """Named per-particle columns of some jets."""

    columns: dict[str, Tensor]

    def __getitem__(self, name: str) -> Tensor:
        return self.columns[name]

    def with_columns(self, **columns: Tensor) -> Self:
        return replace(self, columns=self.columns | columns)

    def without(self, *names: str) -> Self:
        return replace(self, columns={k: v for k, v in self.columns.items() if k not in names})

    @abstractmethod
    def sum(self, values: Tensor) -> Tensor:
        """Add per-particle values, scalar or vector, over each jet."""

    @abstractmethod
    def spread(self, values: Tensor) -> Tensor:
        """Give each particle its jet's value."""

    @abstractmethod
    def sorted_by(self, key: Tensor) -> Self:
        """Order each jet's particles by an integer key, which falls by under 2^39 from jet to jet."""

    @abstractmethod
    def first(self, count: int) -> Self:
        """Keep each jet's first particles."""

    @abstractmethod
    def slotted(self, values: Tensor, slots: int) -> Tensor:
        """Per-particle vectors as (jets, slots, features), with zeros in the empty slots."""


@dataclass(frozen=True)
class Packed(Batch):
    """Columns of shape (particles,). `offsets` is the host's copy of `bounds`: no shape waits for a GPU."""

    offsets: Array
    bounds: Tensor

    @classmethod
    def of(cls, jets: Jets, device: torch.device = CPU) -> Self:
        columns = {name: to_device(column, device) for name, column in jets.particles.items()}
        return cls(columns, jets.offsets, to_device(jets.offsets, device))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def device(self) -> torch.device:
        return self.bounds.device

    @property
    def counts(self) -> Array:
        return np.diff(self.offsets)

    @cached_property
    def jet(self) -> Tensor:
        """The jet of each particle."""
        return torch.repeat_interleave(self.bounds.diff(), output_size=int(self.offsets[-1]))

    def positions(self, starts: Tensor | int = 0) -> Tensor:
        """Each particle's place within its jet, counted from the jet's entry in `starts`."""
        return self.spread(starts - self.bounds[:-1]).add_(torch.arange(len(self.jet), device=self.device))

    def between(self, start: int, stop: int) -> "Packed":
        if stop - start == len(self):
            return self
        first, last = int(self.offsets[start]), int(self.offsets[stop])
        columns = {name: column[first:last] for name, column in self.columns.items()}
        return Packed(columns, self.offsets[start : stop + 1] - first, self.bounds[start : stop + 1] - first)

    def pieces(self, particles: float) -> Iterator[tuple[slice, "Packed"]]:
        for start, stop in spans(self.offsets, particles):
            yield slice(start, stop), self.between(start, stop)

    def take(self, rows: Array, at_most: int | None = None) -> "Packed":
        starts = self.offsets[rows]
        offsets = offsets_of(np.clip(self.offsets[rows + 1] - starts, 0, at_most))
        taken = Packed({}, offsets, to_device(offsets, self.device))
        index = taken.positions(to_device(starts, self.device))
        return taken.with_columns(**{k: v.index_select(0, index) for k, v in self.columns.items()})

    @staticmethod
    def concatenate(parts: "list[Packed]") -> "Packed":
        offsets = offsets_of(np.concatenate([part.counts for part in parts]))
        columns = {name: torch.cat([part[name] for part in parts]) for name in parts[0].columns}
        return Packed(columns, offsets, to_device(offsets, parts[0].device))

    def sum(self, values: Tensor) -> Tensor:
        if values.dim() == 1:
            return torch.segment_reduce(values, "sum", offsets=self.bounds, unsafe=True)
        summed: Tensor = _SumRows.apply(values, self)
        return summed

    def spread(self, values: Tensor) -> Tensor:
        return values.index_select(0, self.jet)

    def sorted_by(self, key: Tensor) -> Self:
        key = key.add(self.jet, alpha=2**39)
        # NumPy's merge sort is close to free on the nearly sorted particles that most files hold.
        order = torch.from_numpy(key.numpy().argsort(kind="stable")) if key.is_cpu else key.argsort()
        return replace(self, columns={k: v.index_select(0, order) for k, v in self.columns.items()})

    def first(self, count: int) -> "Packed":
        return self if self.counts.max(initial=0) <= count else self.take(np.arange(len(self)), count)

    def slotted(self, values: Tensor, slots: int) -> Tensor:
        empty = values.new_zeros(len(self) * slots, values.shape[1])
        return empty.index_copy_(0, self.jet * slots + self.positions(), values).view(len(self), slots, -1)


class _SumRows(torch.autograd.Function):
    """embedding_bag adds rows several times faster than index_add, but its own backward pass sorts."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, batch: Packed) -> Tensor:
        ctx.jet = batch.jet
        rows = torch.arange(len(values), device=values.device)
        summed: Tensor = functional.embedding_bag(rows, values.detach(), batch.bounds[:-1], mode="sum")
        return summed

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.index_select(0, ctx.jet), None


@dataclass(frozen=True)
class Padded(Batch):
    """Columns of shape (jets, slots), where `mask` marks the real particles."""

    mask: Tensor

    @classmethod
    def of(cls, particles: Tensor) -> Self:
        """From (jets, slots, 3) of pT, y and phi; slots with pT = 0 are empty."""
        return cls(dict(zip(KINEMATICS, particles.unbind(-1), strict=True)), particles[..., 0] > 0)

    def _masked(self, values: Tensor) -> Tensor:
        return torch.where(self.mask if values.dim() == 2 else self.mask[..., None], values, 0)

    def sum(self, values: Tensor) -> Tensor:
        return self._masked(values).sum(1)

    def spread(self, values: Tensor) -> Tensor:
        return values[:, None]

    def sorted_by(self, key: Tensor) -> Self:
        order = torch.where(self.mask, key, 2**62).argsort(1)
        columns = {name: column.gather(1, order) for name, column in self.columns.items()}
        return replace(self, columns=columns, mask=self.mask.gather(1, order))

    def first(self, count: int) -> Self:
        columns = {name: column[:, :count] for name, column in self.columns.items()}
        return replace(self, columns=columns, mask=self.mask[:, :count])

    def slotted(self, values: Tensor, slots: int) -> Tensor:
        return functional.pad(self._masked(values), (0, 0, 0, slots - values.shape[1]))
