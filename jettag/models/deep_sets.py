"""Particle-flow and energy-flow networks (arXiv:1810.05165)."""

from typing import Annotated, ClassVar, cast

import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from jettag.data.batch import Batch, Packed
from jettag.models import onednn
from jettag.models.base import Model, Tagger
from jettag.models.inputs import ParticleInputs
from jettag.models.layers import ReluStack, classifier

Width = Annotated[int, Field(ge=1, le=8192)]

_PIECE_ACTIVATIONS = 8_000_000


class DeepSets(Tagger):
    """F(sum of Phi(z, angles)), or with `energy_weighted` F(sum of z Phi(angles)), which is IRC-safe."""

    pooled_scale: Tensor

    def __init__(self, latent: int, width: int, energy_weighted: bool, rich_inputs: bool) -> None:
        super().__init__()
        self.energy_weighted = energy_weighted
        self.inputs = ParticleInputs(rich_inputs, angles_only=energy_weighted)
        self.phi = ReluStack(self.inputs.size, width, width, latent)
        self.f = classifier(latent, width, width, width, undecided=rich_inputs)
        self.register_buffer("pooled_scale", torch.ones(()))
        self.piece_particles = _PIECE_ACTIVATIONS / (2 * width + latent)

    def set_dropout(self, rate: float) -> None:
        cast(ReluStack, self.f[0]).drop = rate

    def calibrate(self, prepared: Packed) -> None:
        self.inputs.calibrate(prepared)
        if self.inputs.rich and not self.energy_weighted:
            self.pooled_scale.fill_(1 / max(prepared.counts.mean(), 1))

    def forward(self, batch: Batch) -> Tensor:
        inputs, z = self.inputs(batch), batch["z"] if self.energy_weighted else None
        if not isinstance(batch, Packed) or not (self.compiling or onednn.suits(inputs)):
            return self._classify(batch.sum(self._latent(inputs, z)))
        spare = self.bucket(len(inputs)) - len(inputs)
        inputs = functional.pad(inputs, (0, 0, 0, spare))
        if not self.compiling:
            return self._classify(onednn.PooledReluStack.apply(inputs, batch, z, *self.phi.parameters()))
        jet = functional.pad(batch.jet, (0, spare), value=len(batch))
        z = None if z is None else functional.pad(z, (0, spare))
        return self.static(DeepSets._bucketed)(self, inputs, z, jet, len(batch))

    def _bucketed(self, inputs: Tensor, z: Tensor | None, jet: Tensor, jets: int) -> Tensor:
        """The spare rows belong to one more jet, which is dropped."""
        latent = self._latent(inputs, z).float()
        return self._classify(latent.new_zeros(jets + 1, latent.shape[1]).index_add(0, jet, latent)[:-1])

    def _latent(self, inputs: Tensor, z: Tensor | None) -> Tensor:
        latent: Tensor = self.phi(inputs)
        return latent if z is None else latent * z[..., None]

    def _classify(self, pooled: Tensor) -> Tensor:
        logits: Tensor = self.f(pooled * self.pooled_scale)
        return logits


class PFN(Model):
    """Phi = (width, width, latent) on each particle, summed, then F = (width, width, width)."""

    energy_weighted: ClassVar[bool] = False

    latent: Width
    width: Width

    @property
    def label(self) -> str:
        return f"{self.name.upper()} ({self.latent}, {self.width})"

    def build(self, rich_inputs: bool) -> Tagger:
        return DeepSets(self.latent, self.width, self.energy_weighted, rich_inputs)


class EFN(PFN):
    """The same layers, with Phi on the angles alone and the sum weighted by z."""

    energy_weighted: ClassVar[bool] = True
