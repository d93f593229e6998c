"""Tagger families. Each is one module here and one YAML file in conf/model."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from jettag.models.base import Model
from jettag.settings import Choice, choose, preset


def choose_model(choice: Choice) -> Model:
    return parse_model(choose("model", choice, "pfn"))


def parse_model(options: Mapping[str, Any]) -> Model:
    """A model from all its options. The class comes from the package, never from a stored file."""
    family: type[Model] = resolve_name(preset("model", options.get("name"))["_target_"])
    return family.parse({key: value for key, value in options.items() if key != "_target_"}, "model")
