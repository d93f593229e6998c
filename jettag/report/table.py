"""The results as a table for the terminal."""

from rich import box
from rich.table import Table
from rich.text import Text

from jettag.report.results import Comparison, Result


def results_table(comparison: Comparison, with_frontier: bool) -> Table:
    first = comparison.results[0]
    table = Table(
        title=Text(comparison.title),
        caption="Test jets, with sample errors."
        + " The frontier is chosen on validation jets." * with_frontier,
        box=box.SIMPLE_HEAD,
        pad_edge=False,
    )
    table.add_column("tagger")
    shifted = [f"AUC {first.shifted.sample}", "gap, %"] if first.shifted else []
    for heading in (f"AUC {first.nominal.sample}", *shifted):
        table.add_column(Text(heading), justify="right", no_wrap=True)
    table.add_column("frontier" if with_frontier else "status")
    for result, name in zip(comparison.results, _names(comparison.results), strict=True):
        status = result.run.manifest.status
        figures = [f"{result.shifted.auc:.4f}", f"{result.gap:.2f}"] if result.shifted else []
        verdict = "yes" * result.on_frontier if with_frontier and status == "ok" else status
        table.add_row(Text(name), f"{result.nominal.auc:.4f}", *figures, verdict)
    return table


def _names(results: list[Result]) -> list[str]:
    """Labels, or folder names where runs share a label."""
    labels = [result.run.config.label for result in results]
    return [
        r.run.path.name if labels.count(label) > 1 else label
        for r, label in zip(results, labels, strict=True)
    ]
