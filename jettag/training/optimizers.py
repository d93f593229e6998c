"""Adam, and Muon for weight matrices."""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from jettag.training.recipe import Recipe

_NARROWEST_MATRIX = 8
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def make_optimizers(module: nn.Module, recipe: Recipe) -> list[Optimizer]:
    """The input and output layers stay with Adam: on a DNN's rarely filled slots, Muon overfits."""
    groups, inner = defaultdict(list), [weights for weights in module.parameters() if weights.dim() == 2][1:]
    for weights in module.parameters():
        is_inner = any(weights is other for other in inner) and min(weights.shape) >= _NARROWEST_MATRIX
        groups[is_inner and recipe.optimizer == "muon"].append(weights)
    decay = recipe.weight_decay
    return [
        Muon(members, {"weight_decay": decay}) if matrices else AdamW(members, weight_decay=decay, fused=True)
        for matrices, members in groups.items()
    ]


class Muon(Optimizer):
    """Steps along the orthogonalised Nesterov momentum, scaled to Adam's size (arXiv:2502.16982).

    torch.optim.Muon works in bfloat16, which most CPUs emulate slowly, and on one matrix at a time.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,), by_shape = self.param_groups, defaultdict(list)
        for weights in group["params"]:
            if weights.grad is not None:
                if not self.state[weights]:
                    self.state[weights]["momentum"] = torch.zeros_like(weights)
                momentum = self.state[weights]["momentum"].lerp_(weights.grad, 1 - _MOMENTUM)
                pair = weights, weights.grad.lerp(momentum, _MOMENTUM)
                wide = pair if weights.shape[0] <= weights.shape[1] else [matrix.T for matrix in pair]
                by_shape[wide[0].shape].append(wide)
        for (_, longer), members in by_shape.items():
            updates = orthogonalised(torch.stack([direction for _, direction in members]))
            for (weights, _), update in zip(members, updates, strict=True):
                if group["weight_decay"]:
                    weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(update, alpha=group["lr"] * 0.2 * longer**0.5)


def orthogonalised(wide: Tensor) -> Tensor:
    """The same matrices with their singular values brought near 1."""
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = wide / wide.norm(dim=(1, 2), keepdim=True).clamp_min(1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
