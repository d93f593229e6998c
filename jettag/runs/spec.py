"""What decides a run's result, and the name that follows from it."""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from jettag.data.samples import Dataset
from jettag.data.splits import TRAIN
from jettag.errors import JettagError, blame
from jettag.models.base import Model
from jettag.training.recipe import Recipe


@dataclass(frozen=True)
class RunSpec:
    """An expert feature has no recipe and no seed."""

    model: Model
    recipe: Recipe | None
    seed: int | None
    data_digest: str
    test_share: float

    @classmethod
    def plan(cls, model: Model, recipe: Recipe, seed: int, dataset: Dataset) -> Self:
        if type(seed) is not int or not 0 <= seed < 2**63:
            raise JettagError(f"seed={seed}: must be a whole number, 0 or more")
        for sample in dataset.samples:
            with blame(sample.name):
                model.check_columns(sample.jets.particles)
        nominal = dataset.nominal
        rows = nominal.rows(TRAIN)
        model = model.suited_to(nominal.jets.counts[rows])
        if (recipe.train_jets or 0) >= len(rows):
            recipe = recipe.model_copy(update={"train_jets": None})
        if not model.trainable:
            return cls(model, None, None, nominal.jets.digest, nominal.test_share)
        return cls(model, recipe, seed, nominal.jets.digest, nominal.test_share)

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "model": self.model.model_dump(exclude_defaults=True),
            "model_version": self.model.version,
            "recipe": self.recipe
            and self.recipe.model_dump(exclude_defaults=True, exclude={"name", "compile"}),
            "seed": self.seed,
            "trained_on": [self.data_digest, self.test_share],
        }

    @property
    def hash(self) -> str:
        return xxh3_64_hexdigest(json.dumps(self.identity, sort_keys=True).encode())[:12]

    @property
    def name(self) -> str:
        training = f" {self.recipe.name} seed{self.seed}" if self.recipe else ""
        return "-".join([*re.findall(r"[a-z0-9.]+", f"{self.model.label}{training}".lower()), self.hash])
