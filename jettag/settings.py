"""Typed settings, and the YAML presets that the command line and Python calls share."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from jettag.errors import JettagError, blame, unknown
from jettag.files import as_path

CONF = Path(__file__).parent / "conf"

Choice = str | Mapping[str, Any]
"""A preset's name, or a mapping of `name` and the options to change."""

# Absolute, so that a worker in another folder finds the same files.
FullPath = Annotated[
    Path,
    BeforeValidator(lambda path: as_path(path).absolute() if isinstance(path, str | os.PathLike) else path),
]
PathList = Annotated[
    list[FullPath], BeforeValidator(lambda paths: paths if isinstance(paths, list | tuple) else [paths])
]


class Settings(BaseModel):
    """A frozen group of options.

    A field's default is its neutral value, which run names leave out. It must never change.
    The values that users get by default are in the YAML presets.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @classmethod
    def parse(cls, options: Mapping[str, Any], group: str = "") -> Self:
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            first = error.errors()[0]
            key = ".".join(str(part) for part in (group, *first["loc"]) if part != "")
            cause = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                raise JettagError(f"unknown key '{key}'") from None
            if first["type"] == "missing":
                raise JettagError(f"{key} is required") from None
            given = f"={first['input']}" if first["loc"] else ""
            raise JettagError(f"{key}{given}: {cause[0].lower()}{cause[1:]}") from None


class _Loader(yaml.SafeLoader):
    """YAML 1.1 would read 1e-2 as text."""


_EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$")
_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, "-+0123456789")


def read_yaml(path: Path) -> Any:
    with blame(path, yaml.YAMLError):
        return yaml.load(path.read_bytes(), _Loader)


def presets(group: str) -> list[str]:
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


def preset(group: str, name: object) -> Any:
    if name not in presets(group):
        raise unknown(group.removesuffix("s"), name, presets(group))
    return read_yaml(CONF / group / f"{name}.yaml")


def choose(group: str, choice: Choice, default: str) -> dict[str, Any]:
    """The options of the chosen preset, with the user's changes."""
    changes = choice if isinstance(choice, Mapping) else {"name": choice}
    options = preset(group, changes.get("name", default))
    return {**options, **changes, "name": options["name"]}
