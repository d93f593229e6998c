"""The frontier: merit across, gap up."""

import math
import textwrap
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag.data.jets import Array
from jettag.report.comparison import Comparison
from jettag.report.style import COLOURS, with_legend
from jettag.stats import pareto_front

FAMILY_STYLES = {  # name, colour, and the marker in matplotlib and in plotly
    "angularity": ("Angularity", COLOURS[3], "^", "triangle-up"),
    "multiplicity": ("Multiplicity", COLOURS[2], "v", "triangle-down"),
    "efp": ("EFP", COLOURS[6], "X", "x"),
    "dnn": ("DNN", COLOURS[4], "s", "square"),
    "efn": ("EFN", COLOURS[5], "D", "diamond"),
    "pfn": ("PFN", COLOURS[0], "o", "circle"),
    "part": ("ParT", COLOURS[1], "P", "cross"),
    "custom": ("Your models", COLOURS[6], "h", "hexagon"),
    "added": ("Added scores", COLOURS[6], "*", "star"),
}


FILLS: dict[str, Any] = {"none": "full", "unlabelled": "left", "labelled": "none"}


def frontier_figure(comparisons: list[Comparison]) -> Figure:
    return panels(comparisons, draw_panel)


def panels(comparisons: list[Comparison], draw: Callable[[Axes, Comparison], None]) -> Figure:
    columns = min(len(comparisons), 2)
    rows = math.ceil(len(comparisons) / columns)
    figure = Figure(figsize=(7.2 * columns, 6.4 * rows), layout="constrained")
    for index, comparison in enumerate(comparisons, start=1):
        draw(figure.add_subplot(rows, columns, index), comparison)
    return with_legend(figure)


def axis_titles(comparison: Comparison) -> tuple[str, str]:
    merit, gap = (
        words[0].upper() + words[1:] for words in (comparison.view.merit_words, comparison.view.gap_words)
    )
    return f"{merit} on {comparison.nominal.name} test jets", f"{gap} [%]"


def draw_panel(axes: Axes, comparison: Comparison) -> None:
    contenders, (x_title, y_title) = comparison.contenders, axis_titles(comparison)
    left_out = len(comparison.results) - len(contenders)
    note = f"\n{left_out} not shown: see results.csv" if left_out else ""
    axes.set_title(textwrap.fill(comparison.title, 64) + note, size=13)
    axes.set(xlabel=x_title, ylabel=y_title)
    if not contenders:
        return
    (merit, merit_error), (gap, gap_error) = np.transpose(
        [comparison.point(r) for r in contenders], (1, 2, 0)
    )
    families = np.array([result.run.config.model["name"] for result in contenders])
    ways = np.array([result.run.config.saw_shifted for result in contenders])
    for (way, fill), (family, (name, colour, marker, _)) in product(FILLS.items(), FAMILY_STYLES.items()):
        if (own := (families == family) & (ways == way)).any():
            folded = [np.minimum(gap_error, gap)[own], gap_error[own]]
            bars = {"xerr": merit_error[own], "yerr": folded, "elinewidth": 0.7, "fillstyle": fill}
            label = name if way == "none" else f"{name}, saw {way} shifted jets"
            axes.errorbar(merit[own], gap[own], fmt=marker, color=colour, label=label, **bars)
    if comparison.view.max_gap:
        axes.axhline(comparison.view.max_gap, color="black", linestyle=":", linewidth=1, label="max_gap")
    if any(admitted := [result in comparison.admitted for result in contenders]):
        _shade_excluded(axes, merit[admitted], gap[admitted])
    chosen = [result in comparison.chosen for result in contenders]
    axes.plot(merit[chosen], gap[chosen], "ko", ms=14, mfc="none", label="Frontier on validation jets")
    if any(few := [bool(result.run.config.train_jets) for result in contenders]):
        axes.plot(merit[few], gap[few], "ks", ms=17, mfc="none", mew=0.5, label="Fewer training jets")


def _shade_excluded(axes: Axes, merit: Array, gap: Array) -> None:
    """Shade what some tagger dominates. The points come in rising merit."""
    (left, right), (_, top) = axes.get_xlim(), axes.get_ylim()
    corner = pareto_front(merit, gap)
    x, y = [left, *merit[corner], merit[-1]], [gap[corner][0], *gap[corner], top]
    axes.step(x, y, where="pre", color="black", linewidth=1.2, zorder=1)
    axes.fill_between(x[:-1], y[:-1], top, step="pre", color="0.9", zorder=0, label="Excluded on test jets")
    axes.set(xlim=(left, right), ylim=(0, top))
