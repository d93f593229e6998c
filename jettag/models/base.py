"""What every family provides: its settings, and the tagger built from them."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, ClassVar, Self, TypeVar, cast

import torch
from torch import Tensor, nn

from jettag.data.batch import Packed
from jettag.data.jets import Array
from jettag.data.preprocessing import BLOCK_PARTICLES, AnyBatch, centre
from jettag.errors import JettagError
from jettag.settings import Settings

Function = TypeVar("Function", bound=Callable[..., Tensor])


def bucket(rows: int, steps: int) -> int:
    """The next of a few sizes above `rows`: there are `steps` of them per doubling."""
    step = max((1 << rows.bit_length()) // (2 * steps), 32)
    return (rows // step + 1) * step


@cache
def _compiled(function: Callable[..., Tensor], on_gpu: bool) -> Callable[..., Tensor]:
    return torch.compile(function, dynamic=False, mode="reduce-overhead" if on_gpu else None)


class Tagger(nn.Module):
    """Maps prepared jets to one logit each."""

    extras: tuple[str, ...] = ()
    """The columns that it reads beside pT, y and phi."""
    max_particles: int | None = None
    """How many leading particles it keeps."""
    piece_particles: float = BLOCK_PARTICLES
    """Particles per pass on a CPU: about as many as keep the activations in cache."""
    mixes_jets = False
    """Whether training takes statistics over the batch, which must then stay whole."""
    pads_jets = False
    """Whether it scores faster when jets of similar length come together."""
    runs_padded = True
    """Whether it also takes a Padded batch, as export needs."""
    compiles = False
    """Whether training steps run the `static` parts under torch.compile."""

    @property
    def compiling(self) -> bool:
        return self.compiles and self.training

    def static(self, function: Function) -> Function:
        """A part of the forward pass whose shapes repeat, compiled if that is asked for."""
        return (
            cast(Function, _compiled(function, next(self.parameters()).is_cuda))
            if self.compiling
            else function
        )

    def bucket(self, rows: int) -> int:
        """The size to pad rows to. A new size costs milliseconds in oneDNN, and seconds in the compiler."""
        return bucket(rows, steps=4 if self.compiling else 32)

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        """The work that does not depend on the weights, done once per jet."""
        return centre(raw).without("pt", "y", "phi")

    def calibrate(self, prepared: Packed) -> None:
        """Fix any constants from training jets, before the first step."""

    def set_dropout(self, rate: float) -> None:
        raise JettagError("recipe.dropout applies to the DNN, PFN, EFN and ParT only")

    def solve(self, blocks: Iterable[Packed], label: Array, weight: Array) -> None:
        """The whole fit of a model that is not `trainable`: it takes no recipe and no seed."""


class Model(Settings):
    """The settings of one tagger."""

    version: ClassVar[int] = 1
    """Raised when the same settings come to mean another result, so that older runs are not reused."""
    trainable: ClassVar[bool] = True

    name: str

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name for tables and folders."""

    @abstractmethod
    def build(self, rich_inputs: bool) -> Tagger: ...

    @property
    def identity(self) -> dict[str, Any]:
        """What decides the result."""
        return self.model_dump(exclude_defaults=True)

    def check_columns(self, columns: Collection[str]) -> None:
        """Refuse jets that lack a particle column which this model needs."""

    def suited_to(self, counts: Array) -> Self:
        """Settle the options that depend on the training jets' particle counts."""
        return self
