"""Everything that an interrupted training needs to go on, in one file without pickles."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor, nn

from jettag.files import write_bytes


class Epoch(NamedTuple):
    epoch: int
    training_loss: float
    validation_loss: float
    validation_auc: float
    seconds: float

    @property
    def diverged(self) -> bool:
        return not math.isfinite(self.training_loss + self.validation_loss)


def snapshot(module: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in module.state_dict().items()}


@dataclass
class TrainingState:
    tagger: nn.Module
    optimizers: list[torch.optim.Optimizer]
    best_weights: dict[str, Tensor]
    history: list[Epoch] = field(default_factory=list)

    def record(self, epoch: Epoch) -> None:
        self.history.append(epoch)
        if self.epochs_since_best == 0:
            self.best_weights = snapshot(self.tagger)

    @property
    def epochs_since_best(self) -> int:
        sound = (epoch for epoch in self.history if not epoch.diverged)
        return len(self.history) - min(((e.validation_loss, e.epoch) for e in sound), default=(0, 0))[1]

    def save(self, path: Path) -> None:
        groups = {"weights": snapshot(self.tagger), "best": self.best_weights}
        for number, optimizer in enumerate(self.optimizers):
            groups |= {
                f"{number} {index}": moments for index, moments in optimizer.state_dict()["state"].items()
            }
        tensors = {f"{group}/{k}": v.contiguous() for group, part in groups.items() for k, v in part.items()}
        write_bytes(path, save(tensors, {"history": json.dumps(self.history)}))

    def load(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        with safe_open(path, "pt") as file:
            self.history = [Epoch(*row) for row in json.loads(file.metadata()["history"])]
            for key in file.keys():  # noqa: SIM118
                group, name = key.split("/", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
        self.tagger.load_state_dict(groups.pop("weights"))
        self.best_weights = groups.pop("best")
        for number, optimizer in enumerate(self.optimizers):
            moments = {
                int(key.split()[1]): part for key, part in groups.items() if key.startswith(f"{number} ")
            }
            optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
