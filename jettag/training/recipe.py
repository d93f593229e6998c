"""How a network is trained."""

import math
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from jettag.settings import Choice, Settings, choose

_WARM_UP = 0.1


class Recipe(Settings):
    name: str
    learning_rate: PositiveFloat
    batch_size: PositiveInt
    max_epochs: PositiveInt
    patience: PositiveInt | None = None
    optimizer: Literal["adam", "muon"] = "adam"
    schedule: Literal["constant", "one_cycle"] = "constant"
    weight_decay: NonNegativeFloat = 0
    rich_inputs: bool = False
    rotate: bool = False
    dropout: Annotated[float, Field(ge=0, lt=1)] | None = None
    smear: NonNegativeFloat = 0
    train_jets: PositiveInt | None = None
    precision: Literal["float32", "bf16"] = "float32"
    compile: bool = False

    @property
    def label(self) -> str:
        """The options that change what kind of tagger it gives."""
        shown = self.model_dump(exclude_defaults=True, include={"dropout", "smear"})
        return " ".join(f"{key}={value:g}" for key, value in shown.items())

    def rate_at(self, progress: float) -> float:
        """The learning rate when the given share of `max_epochs` is done."""
        if self.schedule == "constant":
            return self.learning_rate
        if progress < _WARM_UP:
            return self.learning_rate * progress / _WARM_UP
        return self.learning_rate * (1 + math.cos(math.pi * (progress - _WARM_UP) / (1 - _WARM_UP))) / 2


def choose_recipe(choice: Choice) -> Recipe:
    return Recipe.parse(choose("recipe", choice, "tuned"), "recipe")
