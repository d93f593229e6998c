"""The frontier: AUC across, gap up."""

import math
from pathlib import Path

import matplotlib.style
import mplhep
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag.data.jets import Array
from jettag.files import atomic
from jettag.report.results import Comparison, Result
from jettag.stats import pareto_front

# Okabe and Ito's colours, which colour-blind readers can tell apart.
FAMILY_STYLES = {
    "angularity": ("Angularity", "^", "#E69F00"),
    "multiplicity": ("Multiplicity", "v", "#009E73"),
    "dnn": ("DNN", "s", "#CC79A7"),
    "efn": ("EFN", "D", "#56B4E9"),
    "pfn": ("PFN", "o", "#0072B2"),
    "part": ("ParT", "P", "#D55E00"),
}
_STYLE = {"font.size": 13, "axes.linewidth": 1.2, "text.parse_math": False, "font.family": "DejaVu Sans"}
_STYLE |= {f"{axis}tick.{kind}.size": size for axis in "xy" for kind, size in (("major", 7), ("minor", 3))}


def write_frontier(comparisons: list[Comparison], paths: list[Path]) -> None:
    with matplotlib.style.context([mplhep.style.ROOT, _STYLE]):
        figure = frontier_figure(comparisons)
        for path in paths:
            with atomic(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:], dpi=130)


def frontier_figure(comparisons: list[Comparison]) -> Figure:
    """A panel per comparison."""
    columns = min(len(comparisons), 2)
    rows = math.ceil(len(comparisons) / columns)
    figure = Figure(figsize=(7.2 * columns, 6.4 * rows), layout="constrained")
    for index, comparison in enumerate(comparisons, start=1):
        _draw_panel(figure.add_subplot(rows, columns, index), comparison)
    entries = {h.get_label(): h for axes in figure.axes for h in axes.get_legend_handles_labels()[0]}
    if entries:
        figure.legend(
            handles=[*entries.values()],
            loc="outside lower center",
            ncols=3 if columns == 1 else 8,
            fontsize=11,
        )
    return figure


def _draw_panel(axes: Axes, comparison: Comparison) -> None:
    learned = [result for result in comparison.results if result.run.manifest.status == "ok"]
    left_out = len(comparison.results) - len(learned)
    axes.set_title(
        comparison.title + (f"\n{left_out} failed to learn or diverged" if left_out else ""), size=13
    )
    axes.set_xlabel(f"AUC on {comparison.results[0].nominal.sample} test jets")
    axes.set_ylabel("AUC gap [%]  (lower is more resilient)")
    for family, (name, marker, colour) in FAMILY_STYLES.items():
        if members := [result for result in learned if result.run.config.model["name"] == family]:
            auc, auc_error, gap, gap_error = _coordinates(members)
            below = np.minimum(gap_error, gap)  # the signed gap's interval, folded at zero
            axes.errorbar(
                auc, gap, [below, gap_error], auc_error, fmt=marker, color=colour, elinewidth=1, label=name
            )
    axes.set_ylim(bottom=0)
    if learned:
        auc, _, gap, _ = _coordinates(learned)
        _shade_excluded(axes, auc, gap)
        chosen = [result.on_frontier for result in learned]
        axes.plot(auc[chosen], gap[chosen], "ko", ms=14, mfc="none", label="Frontier on validation jets")


def _shade_excluded(axes: Axes, auc: Array, gap: Array) -> None:
    """Shade what some tagger dominates. The points come in rising AUC."""
    (left, right), (_, top) = axes.get_xlim(), axes.get_ylim()
    corner = pareto_front(auc, gap)
    x, y = [left, *auc[corner], auc[-1]], [gap[corner][0], *gap[corner], top]
    axes.step(x, y, where="pre", color="black", linewidth=1.2, zorder=1)
    axes.fill_between(x[:-1], y[:-1], top, step="pre", color="0.9", zorder=0, label="Excluded on test jets")
    axes.set(xlim=(left, right), ylim=(0, top))


def _coordinates(results: list[Result]) -> Array:
    return np.array([(*result.nominal.auc, *gap) for result in results if (gap := result.gap)]).T
