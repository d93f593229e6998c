"""Scans: short YAML lists of models, where a list of values stands for one model per value."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path
from jettag.models import choose_model
from jettag.models.base import Model
from jettag.settings import preset, read_yaml
from jettag.training.objective import Objective, choose_objective
from jettag.training.recipe import Recipe, choose_recipe

Scan = PathLike | Sequence[Mapping[str, Any]]
"""A preset's name, a YAML file, or the list that such a file holds."""

MAX_RUNS = 10_000
_CAPS = ("max_epochs", "train_jets")


class Entry(NamedTuple):
    model: Model
    recipe: Recipe
    objective: Objective


def is_preset(scan: Scan) -> bool:
    return isinstance(scan, str) and not scan.lower().endswith((".yaml", ".yml"))


def expand_scan(scan: Scan, recipe: Recipe) -> list[Entry]:
    if is_preset(scan):
        return _expand(preset("scans", scan), recipe)
    if not isinstance(scan, str | os.PathLike):
        return _expand(scan, recipe)
    if not (file := as_path(scan)).is_file():
        raise JettagError(f"{file}: no such scan file")
    entries = read_yaml(file)
    with blame(file):
        return _expand(entries, recipe, file.parent)


def _expand(entries: Any, recipe: Recipe, folder: Any = None) -> list[Entry]:
    if not (isinstance(entries, list | tuple) and entries and all(isinstance(e, Mapping) for e in entries)):
        raise JettagError("a scan is a list of models, such as `- {name: pfn, latent: [8, 32]}`")
    planned = []
    for entry in entries:
        options = {key: value for key, value in entry.items() if key not in ("recipe", "objective")}
        if "name" not in options and "_target_" not in options:
            raise JettagError(f"{dict(entry)} needs a `name`, or a `_target_`")
        groups = (entry.get(key, {}) for key in ("recipe", "objective"))
        grids = (_grid(group if isinstance(group, Mapping) else {"name": group}) for group in groups)
        for model, changes, objective in product(_grid(options), *grids):
            if folder and ".py:" in (target := str(model.get("_target_"))):
                model["_target_"] = str(folder / as_path(target))  # beside the scan file
            planned.append(Entry(choose_model(model), _changed(recipe, changes), choose_objective(objective)))
            if len(planned) > MAX_RUNS:
                raise JettagError(f"a scan may hold {MAX_RUNS:,} runs at most")
    return planned


def _grid(entry: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    choices = [
        value if isinstance(value, list) and key not in ("columns", "teacher") else [value]
        for key, value in entry.items()
    ]
    if not all(choices) or math.prod(map(len, choices)) > MAX_RUNS:
        raise JettagError(f"the lists of {dict(entry)} must give 1 to {MAX_RUNS:,} runs")
    return (dict(zip(entry, values, strict=True)) for values in product(*choices))


def _changed(recipe: Recipe, changes: dict[str, Any]) -> Recipe:
    """Epochs and training jets that the user has set are upper limits, so a short trial stays short."""
    own = choose_recipe(changes if "name" in changes else recipe.model_dump() | changes)
    usual = choose_recipe(recipe.name)
    limits = {key: value for key in _CAPS if (value := getattr(recipe, key)) and value != getattr(usual, key)}
    return own.model_copy(
        update={key: min(value, getattr(own, key) or value) for key, value in limits.items()}
    )
