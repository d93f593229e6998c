"""What a command shows of its outcome."""

from collections import defaultdict
from pathlib import Path

from rich.console import Console

from jettag.report.comparison import Comparison, compare
from jettag.report.findings import findings
from jettag.report.sections import Study
from jettag.report.table import rich_table, terminal_table
from jettag.report.view import choose_view
from jettag.runs.folder import Run
from jettag.studies.comparison import Frontier


def show(outcome: object) -> None:
    terminal = Console(markup=False, highlight=False, emoji=False)
    if not terminal.is_terminal:
        terminal.width = 1000
    if isinstance(outcome, Run):
        _show_tables(terminal, compare([outcome], choose_view({})), with_frontier=False)
        print("the run is", outcome.path)
    elif isinstance(outcome, Frontier):
        _show_tables(terminal, outcome.comparisons, with_frontier=True)
        print(*outcome.disagreements, *_wrote(outcome.written), sep="\n")
    elif isinstance(outcome, Study):
        if (section := outcome.section).table:
            terminal.print(rich_table(section.title, section.table, section.caption), crop=False)
        print(*section.sentences, *_wrote(outcome.written), sep="\n")
    else:
        print(outcome)


def _show_tables(terminal: Console, comparisons: list[Comparison], with_frontier: bool) -> None:
    for comparison in comparisons:
        terminal.print(terminal_table(comparison, with_frontier), crop=False)
        print(*findings(comparison) if with_frontier else [], "", sep="\n")


def _wrote(paths: list[Path]) -> list[str]:
    """Files that differ in their suffix alone share a line."""
    suffixes = defaultdict(list)
    for path in paths:
        suffixes[path.with_suffix("")].append(path.suffix)
    return [f"wrote {stem}{', '.join(own)}" for stem, own in suffixes.items()]
