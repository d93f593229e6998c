"""What every family provides: its settings, and the tagger built from them."""

from abc import abstractmethod
from collections.abc import Callable, Collection
from typing import ClassVar, Self

from torch import Tensor, nn

from jettag.data.batch import Batch, Packed
from jettag.data.jets import Array
from jettag.data.preprocessing import BLOCK_PARTICLES, AnyBatch, centre
from jettag.settings import Settings


class Tagger(nn.Module):
    """Maps prepared jets to one logit each."""

    __call__: Callable[[Batch], Tensor]

    extras: tuple[str, ...] = ()
    """The columns that it reads beside pT, y and phi."""
    max_particles: int | None = None
    """How many leading particles it keeps."""
    piece_particles: float = BLOCK_PARTICLES
    """Particles per pass on a CPU: about as many as keep the activations in cache."""

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        """The work that does not depend on the weights, done once per jet."""
        return centre(raw).without("pt", "y", "phi")

    def calibrate(self, prepared: Packed) -> None:
        """Fix any constants from training jets, before the first step."""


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

    def check_columns(self, columns: Collection[str]) -> None:
        """Refuse jets that lack a particle column which this model needs."""

    def suited_to(self, counts: Array) -> Self:
        """Settle the options that depend on the training jets' particle counts."""
        return self
