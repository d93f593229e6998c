"""Dense layers."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from jettag.models import onednn

_WORTH_A_KERNEL = 20_000_000  # multiplications


class Dense(nn.Linear):
    """A linear layer that runs on oneDNN where that is faster."""

    def forward(self, x: Tensor) -> Tensor:
        return self.apply_weights(x, self.weight, self.bias)

    def with_gelu(self, x: Tensor) -> Tensor:
        return self.apply_weights(x, self.weight, self.bias, gelu=True)

    @staticmethod
    def apply_weights(x: Tensor, weight: Tensor, bias: Tensor, gelu: bool = False) -> Tensor:
        if not onednn.suits(x) or len(x) * weight.numel() < _WORTH_A_KERNEL:
            x = functional.linear(x, weight, bias)
        elif torch.is_grad_enabled():
            x = onednn.Linear.apply(x, weight, bias)
        else:
            return onednn.affine(x, weight, bias, "gelu" if gelu else "none")
        return functional.gelu(x) if gelu else x


def dropout(x: Tensor, rate: float) -> Tensor:
    """On a CPU, 16 random bits per value are drawn several times faster than PyTorch's Bernoulli values."""
    if not rate:
        return x
    if not x.is_cpu or torch.compiler.is_compiling():
        return functional.dropout(x, rate)
    words = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1)
    bits = torch.from_numpy(words.view(np.int16)[: x.numel()]).view(x.shape)
    kept = bits.ge_(round((rate - 0.5) * 2**16))
    return x * kept.to(x.dtype).mul_(1 / (1 - rate))


class ReluStack(nn.Module):
    """Linear layers, each followed by a ReLU, initialised He-uniform."""

    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers, self.drop = nn.ModuleList(), 0.0
        for inputs, outputs in pairwise(sizes):
            layer = Dense(inputs, outputs)
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = dropout(layer(x).relu_(), self.drop * self.training)
        return x


def classifier(*sizes: int, undecided: bool) -> nn.Sequential:
    """A ReluStack, then one logit per row. An `undecided` one starts at 0, and so learns sooner."""
    output = nn.Linear(sizes[-1], 1)
    nn.init.xavier_uniform_(output.weight, gain=0 if undecided else 1)
    nn.init.zeros_(output.bias)
    return nn.Sequential(ReluStack(*sizes), output, nn.Flatten(0))
