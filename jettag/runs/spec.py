"""What decides a run's result, and the name that follows from it."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from jettag.data.samples import Dataset
from jettag.data.splits import TRAIN
from jettag.errors import JettagError, blame
from jettag.models.base import Model
from jettag.runs.folder import HASH_LENGTH, folder_name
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

    def repeat(self, index: int) -> Self:
        return self if self.seed is None else replace(self, seed=self.seed + index)

    @property
    def identity(self) -> dict[str, Any]:
        return {
            "model": self.model.identity,
            "model_version": self.model.version,
            "recipe": self.recipe
            and self.recipe.model_dump(exclude_defaults=True, exclude={"name", "compile"}),
            "seed": self.seed,
            "trained_on": [self.data_digest, self.test_share],
        }

    @property
    def hash(self) -> str:
        return xxh3_64_hexdigest(json.dumps(self.identity, sort_keys=True).encode())[:HASH_LENGTH]

    @property
    def name(self) -> str:
        training = f" {self.recipe.name} seed{self.seed}" if self.recipe else ""
        return folder_name(f"{self.model.label}{training}", self.hash)
