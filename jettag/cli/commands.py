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
    from jettag.report.comparison import Comparison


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
    if command in ("train", "add"):
        from jettag.report.comparison import compare
        from jettag.report.view import choose_view

        _show(compare([outcome], choose_view({})), with_frontier=False)
        print("wrote", outcome.path)
    elif command in ("benchmark", "frontier") and not options.get("dry_run"):
        _show(outcome.comparisons, with_frontier=True)
        print(*outcome.disagreements, *(f"wrote {path}" for path in outcome.written), sep="\n")
    elif command in ("distill", "difficulty", "kappa"):
        from jettag.report.table import rich_table

        section, terminal = outcome.section, _terminal()
        if section.table:
            terminal.print(rich_table(section.title, section.table, section.caption), crop=False)
        terminal.print(*section.sentences, sep="\n")
        print(*(f"wrote {path}" for path in outcome.written), sep="\n")
    elif command == "download":
        print(*outcome, sep="\n")
    else:
        print(f"wrote {outcome}" if isinstance(outcome, Path) else outcome)


def _terminal() -> Console:
    terminal = Console(markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 1000
    return terminal


def _show(comparisons: "list[Comparison]", with_frontier: bool) -> None:
    from jettag.report.findings import findings
    from jettag.report.table import terminal_table

    terminal = _terminal()
    for comparison in comparisons:
        terminal.print(terminal_table(comparison, with_frontier), crop=False)
        terminal.print(*findings(comparison) if with_frontier else [], "", sep="\n")
