"""Run a command under Hydra, with its errors as single lines."""

import os
import re
import sys
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)

from jettag.cli.commands import execute
from jettag.errors import JettagError, unknown
from jettag.settings import CONF, presets

_OPEN_KEYS = re.compile(r"(data|read|model|reweighter|recipe|objective|launcher|logger)\.")
_TEXT_KEYS = re.compile(
    r"\+*(out|run|input|output|name|scores|scan|taggers|students|teacher|objective\.(teacher|start_from)"
    r"|model\.(_target_|title)|data\.(path|nominal|adapt_on)"
    r"|(data\.samples|data\.read|read)\.(?!(.*\.read\.)?jets\.).*)$"
)
_SWEEP_FLAGS = ("-m", "--multirun")
_SWEEP_SETTINGS = [
    "hydra.job.chdir=false",
    "hydra.output_subdir=null",
    "hydra.sweep.dir=${out}/sweeps",
    "hydra.sweep.subdir=.",
    "hydra/job_logging=none",
    "hydra/hydra_logging=none",
]


def run_command(command: str, arguments: list[str]) -> None:
    sweeping = any(flag in arguments for flag in _SWEEP_FLAGS)
    overrides = [_quoted(argument, sweeping) for argument in arguments if argument not in _SWEEP_FLAGS]
    keys = [argument.partition("=")[0].lstrip("+") for argument in arguments]
    if "model._target_" in keys and "model" not in keys:
        overrides.insert(0, "model=custom")
    if {"data.path", "data.samples"} & {".".join(key.split(".")[:2]) for key in keys} and "data" not in keys:
        overrides.insert(0, "data=folder")
    if sweeping and command != "train":
        raise JettagError("only `jettag train` sweeps with -m")
    try:
        if sweeping:
            argv = ["jettag", "-m", *_SWEEP_SETTINGS, *overrides]
            with patch.object(sys, "argv", argv), patch.dict(os.environ, HYDRA_FULL_ERROR="1"):
                hydra.main(str(CONF), command, version_base="1.3")(_train)()
        else:
            with hydra.initialize_config_dir(str(CONF), version_base="1.3"):
                options = _options(hydra.compose(command, overrides))
            execute(command, options)
    except (HydraException, OmegaConfBaseException) as error:
        raise _plain(error, command) from error


def _train(config: DictConfig) -> None:
    """Hydra would report only a sweep's first failure, so each says its own."""
    try:
        execute("train", _options(config))
    except Exception as error:
        overrides = " ".join(HydraConfig.get().overrides.task)
        print(f"failed: {overrides}: {error}", file=sys.stderr)
        raise


def _options(config: DictConfig) -> Any:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)


def _quoted(argument: str, sweeping: bool) -> str:
    """Paths and names stay text, whatever Hydra's grammar would make of them."""
    key, equals, value = argument.partition("=")
    if not equals and not argument.startswith(("-", "~")):
        raise JettagError(f"'{argument}' is not of the form KEY=VALUE")
    if re.fullmatch(r"\+*data\.samples\.[^.]+", key) and not value.startswith("{"):
        key += ".path"  # or a later key of this sample would replace it
    if value == "null" and (CONF / key).is_dir():
        raise unknown(key, value, presets(key))
    if _OPEN_KEYS.match(key):  # jettag checks these itself, as no YAML file can list them all
        key = f"++{key}"
    is_list = value.startswith("[") and value.endswith("]")
    if (
        not _TEXT_KEYS.match(key)
        or value.startswith(("'", '"'))
        or (is_list and re.search(r"read\.|samples\.|input|teacher|run", key))
        or (value == "null" and ("." in key or key == "teacher"))
        or (sweeping and "," in value)
    ):
        return f"{key}={value}" if equals else argument
    return f"{key}={QuotedString(value.replace('${', chr(92) + '${'), Quote.single).with_quotes()}"


def _plain(error: Exception, command: str) -> JettagError:
    message, cause = str(error), error.__cause__
    if isinstance(error, MissingMandatoryValue):
        return JettagError(f"{error.full_key} is required; see `jettag {command} --help`")
    if isinstance(cause, ConfigAttributeError | ConfigKeyError) or message.startswith("Could not override"):
        key = message.split("'")[1]
        return JettagError(f"unknown key '{key}'; `jettag {command} --help` lists the keys")
    if isinstance(error, MissingConfigException) and (found := re.search(r"'(\w+)/(.*)'", message)):
        return unknown(found[1], found[2], presets(found[1]))
    if isinstance(error, OverrideParseException):
        return JettagError(f"cannot parse '{error.override}'")
    hint = "; only `jettag train -m` takes several values" if message.startswith("Ambiguous") else ""
    return JettagError(message.splitlines()[0] + hint)
