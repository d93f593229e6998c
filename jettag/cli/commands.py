"""Call a study and print what came of it."""

import logging
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

import jettag
from jettag.errors import unknown
from jettag.progress import console

if TYPE_CHECKING:
    from jettag.report.results import Comparison


class _AboveProgressBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage(), markup=False, highlight=False, emoji=False, soft_wrap=True)


_HANDLER = _AboveProgressBars()


def execute(command: str, options: dict[str, Any]) -> None:
    logger = logging.getLogger("jettag")
    logger.setLevel(logging.INFO)
    logger.addHandler(_HANDLER)
    study = getattr(jettag, command)
    keys = list(signature(study).parameters)
    for key in options.keys() - keys:
        raise unknown("key", key, keys)
    outcome = study(**options)
    if command == "train":
        from jettag.report.results import compare

        _show(compare([outcome]), [outcome.path], with_frontier=False)
    elif command in ("benchmark", "frontier"):
        _show(outcome.comparisons, outcome.written, with_frontier=True)
    else:
        print("wrote", outcome)


def _show(comparisons: "list[Comparison]", written: list[Path], with_frontier: bool) -> None:
    from jettag.report.table import results_table

    terminal = Console()
    if not terminal.is_terminal:
        terminal.width = 200
    for comparison in comparisons:
        terminal.print(results_table(comparison, with_frontier), "")
    for path in written:
        print("wrote", path)
