"""Compare the runs under a folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jettag.data.samples import Dataset
from jettag.errors import JettagError
from jettag.files import PathLike, as_path, write_bytes, write_csv
from jettag.report.comparison import Comparison, compare
from jettag.report.findings import disagreements, findings
from jettag.report.sections import Section, read_sections
from jettag.report.sheets import Row, difference_rows, pt_rows, result_rows
from jettag.report.table import CAPTION, cells, latex_table
from jettag.report.view import choose_view
from jettag.runs.folder import finished_runs
from jettag.runs.scores import Scored


@dataclass(frozen=True)
class Frontier:
    comparisons: list[Comparison]
    rows: list[Row]
    """Those of results.csv."""
    disagreements: list[str]
    written: list[Path]

    def _repr_html_(self) -> str:
        """For a notebook."""
        sections = [
            Section(title=c.title, sentences=findings(c), table=cells(c), caption=CAPTION)
            for c in self.comparisons
        ]
        sections[0].add_picture(next(path for path in self.written if path.suffix == ".png"))
        return "".join(section.html() for section in sections)


def comparisons_on(
    dataset: Dataset, out: PathLike, shifted: str | None = None, **view: Any
) -> list[Comparison]:
    """Those under `out` that are of these very jets, and have an AUC on both sides."""
    wanted = {
        (Scored.of(dataset.nominal), s.name, Scored.of(s))
        for s in dataset.shifted
        if shifted in (None, s.name) and s.has_both_classes
    }
    runs = [
        run
        for run in finished_runs(as_path(out))
        if run.config.trained_on[0].digest == dataset.nominal.jets.digest
    ]
    return [
        c
        for c in compare(runs, choose_view(view))
        if c.shifted and (c.nominal.scored, c.shifted.name, c.shifted.scored) in wanted
    ]


def frontier(out: PathLike = "outputs", **view: Any) -> Frontier:
    """Write the tables, figures and report from the stored scores. It trains nothing.

    Takes the keys of `jettag frontier --help`, such as `max_gap=3` or `axes="rejection"`.
    """
    from jettag.report.figure import frontier_figure
    from jettag.report.page import render_page
    from jettag.report.style import save_figure

    folder, chosen_view = as_path(out), choose_view(view)
    if not (runs := finished_runs(folder)):
        raise JettagError(f"{folder}: holds no finished runs; `jettag benchmark` makes them")
    comparisons = compare(runs, chosen_view)
    if not (shifted := [comparison for comparison in comparisons if comparison.shifted]):
        raise JettagError(f"{folder}: a frontier needs runs that were scored on a shifted sample")
    drawn = [comparison for comparison in shifted if comparison.contenders] or shifted
    notes = disagreements(drawn)

    sheets = {"results.csv": result_rows, "differences.csv": difference_rows, "by_pt.csv": pt_rows}
    tables = {
        name: [row for comparison in comparisons for row in rows(comparison)] for name, rows in sheets.items()
    }
    for name, rows in tables.items():
        write_csv(folder / name, rows)
    write_bytes(
        folder / "results.tex",
        "\n".join(latex_table(c.title, cells(c), CAPTION) for c in comparisons).encode(),
    )
    save_figure(lambda: frontier_figure(drawn), [folder / "frontier.png", folder / "frontier.pdf"])
    write_bytes(
        folder / "report.html",
        render_page(list(dict.fromkeys(drawn + comparisons)), notes, read_sections(folder)).encode(),
    )
    names = [*tables, "results.tex", "frontier.png", "frontier.pdf", "report.html"]
    return Frontier(comparisons, tables["results.csv"], notes, [folder / name for name in names])
