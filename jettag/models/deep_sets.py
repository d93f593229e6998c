"""Particle-flow and energy-flow networks (arXiv:1810.05165)."""

from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor

from jettag.data.batch import Batch, Packed
from jettag.models.base import Model, Tagger
from jettag.models.inputs import ParticleInputs
from jettag.models.layers import ReluStack, classifier

Width = Annotated[int, Field(ge=1, le=8192)]

_PIECE_ACTIVATIONS = 2_000_000


class DeepSets(Tagger):
    """F(sum of Phi(z, angles)), or with `energy_weighted` F(sum of z Phi(angles)), which is IRC-safe."""

    pooled_scale: Tensor

    def __init__(self, latent: int, width: int, energy_weighted: bool, rich_inputs: bool) -> None:
        super().__init__()
        self.energy_weighted = energy_weighted
        self.inputs = ParticleInputs(rich_inputs, angles_only=energy_weighted)
        self.phi = ReluStack(self.inputs.size, width, width, latent)
        self.f = classifier(latent, width, width, width)
        self.register_buffer("pooled_scale", torch.ones(()))
        self.piece_particles = _PIECE_ACTIVATIONS / (2 * width + latent)

    def calibrate(self, prepared: Packed) -> None:
        self.inputs.calibrate(prepared)
        if self.inputs.rich and not self.energy_weighted:
            self.pooled_scale.fill_(1 / max(prepared.counts.mean(), 1))

    def forward(self, batch: Batch) -> Tensor:
        latent = self.phi(self.inputs(batch))
        if self.energy_weighted:
            latent = latent * batch["z"][..., None]
        logits: Tensor = self.f(batch.sum(latent) * self.pooled_scale)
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
