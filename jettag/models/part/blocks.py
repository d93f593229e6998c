"""ParT's attention blocks, on rows of tokens."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from jettag.models.layers import Dense, dropout
from jettag.models.part.groups import Group


class Block(nn.Module):
    def __init__(self, width: int, heads: int, drop: float) -> None:
        super().__init__()
        self.heads, self.drop = heads, drop
        self.norms = nn.ModuleList(nn.LayerNorm(size) for size in (width, width, width, 4 * width))
        self.project, self.merge = Dense(width, 3 * width), Dense(width, width)
        self.widen, self.narrow = Dense(width, 4 * width), Dense(4 * width, width)
        self.head_scale, self.residual_scale = (
            nn.Parameter(torch.ones(heads)),
            nn.Parameter(torch.ones(width)),
        )

    def before_attention(self, x: Tensor) -> Tensor:
        """Queries, keys and values, side by side."""
        return self.project.forward(self.norms[0](x))

    def after_attention(self, x: Tensor, attended: Tensor) -> Tensor:
        drop = self.drop * self.training
        # The heads' scales act on the merged output; scaling its weights saves a pass over the tokens.
        scale = self.head_scale[:, None].expand(-1, x.shape[-1] // self.heads).flatten()
        merged = Dense.apply_weights(attended, self.merge.weight * scale[:, None], self.merge.bias * scale)
        x = x + dropout(self.norms[1](merged), drop)
        hidden = dropout(self.widen.with_gelu(self.norms[2](x)), drop)
        return torch.addcmul(dropout(self.narrow(self.norms[3](hidden)), drop), x, self.residual_scale)

    def attend_to_each_other(self, projected: Tensor, groups: list[Group]) -> Tensor:
        *parts, spare = self._per_group(projected, groups)
        attended = [
            _attention(part, group.bias, self.drop * self.training).transpose(1, 2).flatten(2).flatten(0, 1)
            for part, group in zip(parts, groups, strict=True)
        ]
        return torch.cat([*attended, torch.zeros_like(spare[:, : attended[0].shape[1]])])

    def gather_into(self, token: Tensor, x: Tensor, groups: list[Group]) -> Tensor:
        """Class attention: each jet's token, unnormalised, asks itself and the jet's particles."""
        width, jets = token.shape[1], [group.mask.shape[0] for group in groups]
        weight, bias = self.project.weight, self.project.bias
        queries = functional.linear(token, weight[:width], bias[:width]).unflatten(1, (self.heads, 1, -1))
        own, others = (
            Dense.apply_weights(self.norms[0](rows), weight[width:], bias[width:]) for rows in (token, x)
        )
        parts = zip(
            queries.split(jets), own.split(jets), self._per_group(others, groups), groups, strict=False
        )
        attended = []
        for query, first, rest, group in parts:
            first = first.unflatten(1, (2, self.heads, 1, -1)).transpose(0, 1)
            visible = functional.pad(group.mask, (1, 0), value=True)[:, None, None]
            key, value = torch.cat([first, rest], 3).unbind(0)
            attended.append(functional.scaled_dot_product_attention(query, key, value, visible))
        return self.after_attention(token, torch.cat(attended).flatten(1))

    def _per_group(self, rows: Tensor, groups: list[Group]) -> list[Tensor]:
        """Each group's rows as (roles, jets, heads, slots, features), and then the spare rows."""
        sizes = [group.mask.numel() for group in groups]
        *parts, spare = rows.split([*sizes, rows.shape[0] - sum(sizes)])
        features = self.merge.in_features // self.heads
        shaped = (
            part.view(*g.mask.shape, -1, self.heads, features) for part, g in zip(parts, groups, strict=True)
        )
        return [*(part.permute(2, 0, 3, 1, 4) for part in shaped), spare]


def _attention(roles: Tensor, bias: Tensor, drop: float) -> Tensor:
    query, key, value = roles.unbind(0)
    if not query.is_cpu:
        return functional.scaled_dot_product_attention(query, key, value, bias.to(query.dtype), drop)
    # On a CPU this beats the fused kernel at such small heads, and that has no gradient for the bias.
    flat = [x.flatten(0, 1) for x in (bias, query, key, value)]
    logits = torch.baddbmm(flat[0], flat[1], flat[2].mT, alpha=query.shape[-1] ** -0.5)
    return (dropout(logits.softmax(-1), drop) @ flat[3]).view(query.shape)
