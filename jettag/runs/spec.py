"""What decides a run's result, and the name that follows from it."""

import json
from dataclasses import dataclass, replace
from typing import Any, Self

from xxhash import xxh3_64_hexdigest

from jettag.data.samples import Dataset
from jettag.data.splits import TRAIN
from jettag.errors import JettagError, blame
from jettag.models.base import Model
from jettag.runs.folder import HASH_LENGTH, Run, TrainedOn, folder_name
from jettag.runs.teachers import samples_seen
from jettag.training.objective import Objective
from jettag.training.recipe import Recipe


@dataclass(frozen=True)
class RunSpec:
    """An expert feature has no recipe and no seed."""

    model: Model
    recipe: Recipe | None
    seed: int | None
    objective: Objective
    trained_on: list[TrainedOn]
    test_share: float

    @classmethod
    def plan(
        cls, model: Model, recipe: Recipe, seed: int, dataset: Dataset, objective: Objective | None = None
    ) -> Self:
        if type(seed) is not int or not 0 <= seed < 2**63:
            raise JettagError(f"seed={seed}: must be a whole number, 0 or more")
        for sample in dataset.samples:
            with blame(sample.name):
                model.check_columns(sample.jets.particles)
        nominal, objective = dataset.nominal, objective or Objective()
        model = model.suited_to(nominal.jets.counts[nominal.rows(TRAIN)])
        if not model.trainable:
            if objective.identity:
                raise JettagError(f"{model.label} is not a network, so it takes no objective")
            return cls(
                model, None, None, Objective(), samples_seen(objective, dataset, None), nominal.test_share
            )
        if objective.start_from:
            start = Run(objective.start_from).config
            if (start.model, (start.recipe or {}).get("rich_inputs")) != (
                model.model_dump(mode="json"),
                recipe.rich_inputs,
            ):
                raise JettagError(f"{objective.start_from}: is not a {model.label} with this recipe's inputs")
        seen = samples_seen(objective, dataset, recipe.train_jets)
        if seen == samples_seen(objective, dataset, None):
            recipe = recipe.model_copy(update={"train_jets": None})
        return cls(model, recipe, seed, objective, seen, nominal.test_share)

    @property
    def label(self) -> str:
        return " ".join(
            filter(None, [self.model.label, self.recipe.label if self.recipe else "", self.objective.label])
        )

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
            "trained_on": [*(seen.digest for seen in self.trained_on), self.test_share],
        } | ({"objective": self.objective.identity} if self.objective.identity else {})

    @property
    def hash(self) -> str:
        return xxh3_64_hexdigest(json.dumps(self.identity, sort_keys=True).encode())[:HASH_LENGTH]

    @property
    def name(self) -> str:
        training = f" {self.recipe.name} seed{self.seed}" if self.recipe else ""
        return folder_name(f"{self.label}{training}", self.hash)
