"""Dense layers."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional


class ReluStack(nn.Module):
    """Linear layers, each followed by a ReLU, initialised He-uniform."""

    def __init__(self, *sizes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        for inputs, outputs in pairwise(sizes):
            layer = nn.Linear(inputs, outputs)
            nn.init.kaiming_uniform_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
            self.layers.append(layer)

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = functional.relu(layer(x), inplace=True)
        return x


def classifier(*sizes: int) -> nn.Sequential:
    """A ReluStack, then one logit per row."""
    output = nn.Linear(sizes[-1], 1)
    nn.init.xavier_uniform_(output.weight)
    nn.init.zeros_(output.bias)
    return nn.Sequential(ReluStack(*sizes), output, nn.Flatten(0))
