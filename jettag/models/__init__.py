"""Tagger families. Each is one module here and one YAML file in conf/model."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from jettag.models.base import Model
from jettag.models.custom import Custom
from jettag.settings import Choice, choose, preset


def choose_model(choice: Choice | type) -> Model:
    choice = {"_target_": choice} if isinstance(choice, type) else choice
    if (
        isinstance(choice, Mapping)
        and "_target_" in choice
        and not str(choice["_target_"]).startswith("jettag.models.")
    ):
        return Custom.from_target(choice)
    options = choose("model", choice, "pfn")
    return Custom.from_target(options) if options["name"] == "custom" else parse_model(options)


def parse_model(options: Mapping[str, Any]) -> Model:
    """A model from all its options. A family's class comes from the package, never from a stored file."""
    name = options.get("name")
    family: type[Model] = Custom if name == "custom" else resolve_name(preset("model", name)["_target_"])
    return family.parse({key: value for key, value in options.items() if key != "_target_"}, "model")
