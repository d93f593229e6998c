"""Call a study and print what came of it."""

import logging
from inspect import signature
from pathlib import Path
from typing import Any

import jettag
from jettag.errors import unknown
from jettag.progress import console


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), markup=False, highlight=False, emoji=False, soft_wrap=True)


_HANDLER = _AboveProgressBars()


def execute(command: str, options: dict[str, Any]) -> None:
    logger = logging.getLogger("jettag")
    logger.setLevel(logging.INFO)
    logger.addHandler(_HANDLER)
    study = getattr(jettag, command)
    parameters = signature(study).parameters
    if not any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in options.keys() - parameters:
            raise unknown("key", key, list(parameters))
    outcome = study(**options)
    if isinstance(outcome, Path):
        print("wrote", outcome)
    elif isinstance(outcome, list):
        print(*outcome, sep="\n")
    else:
        from jettag.cli.printing import show  # which waits for torch

        show(outcome)
