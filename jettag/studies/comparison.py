"""Compare the runs under a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jettag.errors import JettagError
from jettag.files import PathLike, as_path, write_csv
from jettag.report.results import Comparison, compare
from jettag.runs.folder import finished_runs


@dataclass(frozen=True)
class Frontier:
    comparisons: list[Comparison]
    written: list[Path]

    @property
    def rows(self) -> list[dict[str, Any]]:
        """The rows of results.csv."""
        return [result.row() for comparison in self.comparisons for result in comparison.results]


def frontier(out: PathLike = "outputs") -> Frontier:
    """Write results.csv, frontier.png and frontier.pdf from the stored scores. It trains nothing."""
    from jettag.report.figure import write_frontier

    folder = as_path(out)
    comparisons = compare(finished_runs(folder))
    if not comparisons:
        raise JettagError(f"{folder}: holds no finished runs; `jettag benchmark` makes them")
    if not (shifted := [comparison for comparison in comparisons if comparison.results[0].shifted]):
        raise JettagError(f"{folder}: a frontier needs runs that were scored on a shifted sample")
    table, *figures = (folder / name for name in ("results.csv", "frontier.png", "frontier.pdf"))
    outcome = Frontier(comparisons, [table, *figures])
    write_csv(table, outcome.rows)
    write_frontier(shifted, figures)
    return outcome
