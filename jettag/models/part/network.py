"""ParT's layers, end to end."""

import math
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from jettag.data.batch import Batch, Packed, Padded
from jettag.data.preprocessing import AnyBatch, centre, leading, share
from jettag.models.base import Tagger
from jettag.models.layers import Dense
from jettag.models.part.blocks import Block
from jettag.models.part.features import particle_features
from jettag.models.part.groups import group_packed, group_padded

MAX_PARTICLES = 128
_DROPOUT = 0.1


class Size(NamedTuple):
    width: int
    blocks: int
    class_blocks: int
    pair_width: int


class RowNorm(nn.BatchNorm1d):
    """BatchNorm over rows of any shape, with statistics from the `counted` rows alone."""

    def forward(self, x: Tensor, counted: Tensor | None = None) -> Tensor:
        if self.training and counted is None and len(x) > 1:
            return super().forward(x)
        if self.training and counted is not None:
            super().forward(x[counted].detach())
            return self._apply_to(x, *torch.var_mean(x[counted], 0, correction=0))
        return self._apply_to(x, self.get_buffer("running_var"), self.get_buffer("running_mean"))

    def as_affine(self, variance: Tensor, mean: Tensor) -> tuple[Tensor, Tensor]:
        scale = self.weight * (variance + self.eps).rsqrt()
        return scale, self.bias - mean * scale

    def _apply_to(self, x: Tensor, variance: Tensor, mean: Tensor) -> Tensor:
        scale, shift = self.as_affine(variance, mean)
        return torch.addcmul(shift, x, scale)


class PairEmbedding(nn.Module):
    """From four features of a pair to one attention bias per head."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        sizes = (4, width, width, width, heads)
        self.norms = nn.ModuleList(RowNorm(size) for size in sizes)
        self.layers = nn.ModuleList(Dense(*shape) for shape in pairwise(sizes))

    def forward(self, x: Tensor, counted: Tensor | None = None) -> Tensor:
        x = self.norms[0](x, counted)
        for layer, norm in zip(self.layers, self.norms[1:], strict=True):
            assert isinstance(layer, Dense)
            assert isinstance(norm, RowNorm)
            hidden = layer is not self.layers[-1]
            if self.training:
                x = norm(layer(x), counted)
                x = functional.gelu(x) if hidden else x
            else:  # a fixed norm folds into the weights
                scale, shift = norm.as_affine(norm.get_buffer("running_var"), norm.get_buffer("running_mean"))
                x = Dense.apply_weights(
                    x, layer.weight * scale[:, None], layer.bias * scale + shift, gelu=hidden
                )
        return x


class ParticleTransformer(Tagger):
    max_particles = MAX_PARTICLES
    mixes_jets = pads_jets = True

    def __init__(self, size: Size, heads: int) -> None:
        super().__init__()
        width, sizes = size.width, (7, size.width, 4 * size.width, size.width)
        self.piece_particles = 400_000 / width
        self.input_norm = RowNorm(7)
        self.embedding_norms = nn.ModuleList(nn.LayerNorm(inputs) for inputs in sizes[:-1])
        self.embedding = nn.ModuleList(Dense(*shape) for shape in pairwise(sizes))
        self.pairs = PairEmbedding(size.pair_width, heads)
        self.blocks = nn.ModuleList(Block(width, heads, _DROPOUT) for _ in range(size.blocks))
        self.class_blocks = nn.ModuleList(Block(width, heads, 0) for _ in range(size.class_blocks))
        self.token = nn.Parameter(0.02 * torch.randn(width))
        self.output_norm, self.output = nn.LayerNorm(width), nn.Linear(width, 2)
        with torch.no_grad():  # deeper blocks start quieter
            for depth, block in enumerate(self.blocks, start=1):
                block.get_parameter("narrow.weight").div_(math.sqrt(2 * depth))

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        energy = raw["pt"] * raw["y"].cosh()
        batch = centre(raw).with_columns(energy=energy, energy_share=share(raw, energy))
        return leading(batch.without("y", "phi"), MAX_PARTICLES)

    def set_dropout(self, rate: float) -> None:
        for block in self.blocks:
            assert isinstance(block, Block)
            block.drop = rate

    def embed(self, x: Tensor) -> Tensor:
        for norm, layer in zip(self.embedding_norms, self.embedding, strict=True):
            assert isinstance(layer, Dense)
            x = layer.with_gelu(norm(x))
        return x

    def forward(self, batch: Batch) -> Tensor:
        features = particle_features(batch)
        if isinstance(batch, Padded):
            grouped = group_padded(batch, self.input_norm(features, batch.mask), self.pairs)
        else:
            assert isinstance(batch, Packed)
            grouped = group_packed(batch, self.input_norm(features), self.pairs, self.bucket)
        x = self.static(ParticleTransformer.embed)(self, grouped.tokens)
        for block in self.blocks:
            assert isinstance(block, Block)
            attended = block.attend_to_each_other(
                self.static(Block.before_attention)(block, x), grouped.groups
            )
            x = self.static(Block.after_attention)(block, x, attended)
        token = self.token.expand(grouped.place.shape[0], -1)
        for block in self.class_blocks:
            assert isinstance(block, Block)
            token = block.gather_into(token, x, grouped.groups)
        classes: Tensor = self.output(self.output_norm(token))[grouped.place]
        return classes[:, 1] - classes[:, 0]
