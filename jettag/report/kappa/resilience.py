"""Whether a small AUC gap goes with a small bias on kappa. The comparisons have `axes=kappa`."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import rankdata

from jettag import stats
from jettag.report.comparison import Comparison
from jettag.report.figure import FAMILY_STYLES, panels
from jettag.stats import Estimate

_FEWEST_TAGGERS = 4


def rank_correlation(comparison: Comparison) -> Estimate:
    """Spearman's, between the sizes of the AUC gap and of the bias. The error is that of the test jets."""
    results = comparison.admitted
    nominal, shifted = (
        [
            figures.measured[name]
            for name in ("auc", "kappa")
            for r in results
            if (figures := r.parts("test")[side])
        ]
        for side in (0, 1)
    )
    both = stats.Tradeoff.of(nominal, nominal, shifted, comparison.shared_events)
    ranks = rankdata(np.vstack([both.gap, both.draws[1]]).reshape(-1, 2, len(results)), axis=2)
    ranks -= ranks.mean(2, keepdims=True)
    correlations = ranks.prod(1).sum(1) / np.square(ranks).sum(2).prod(1).clip(1e-300) ** 0.5
    return Estimate(float(correlations[0]), float(correlations[1:].std()))


def bias_sentences(comparisons: list[Comparison]) -> Iterator[str]:
    for comparison in comparisons:
        if comparison.shifted and len(results := comparison.admitted) >= _FEWEST_TAGGERS:
            steadiest = min(results, key=lambda result: result.gap("auc", "validation").value)
            nominal, shifted = (f"{figures['kappa']:.3f}" for figures in steadiest.parts("test") if figures)
            yield (
                f"Over {len(results)} taggers on {comparison.shifted.name}, the rank correlation of the AUC "
                f"gap with the uncalibrated bias is {rank_correlation(comparison):.2f}. The most resilient "
                f"on validation jets, {comparison.names[steadiest]}, has a gap of {steadiest.gap():.1f} %. "
                f"It reads {comparison.view.fraction:g} as {nominal} on {comparison.nominal.name}, and as "
                f"{shifted} on {comparison.shifted.name}."
            )


def bias_figure(comparisons: list[Comparison]) -> Figure:
    def draw(axes: Axes, comparison: Comparison) -> None:
        for result in comparison.admitted:
            name, colour, marker, _ = FAMILY_STYLES[result.run.config.model["name"]]
            gap, loss = result.gap(), result.signed_gap("kappa")
            across = [[min(gap)], [gap.error]]
            axes.errorbar(
                gap.value, -loss.value, loss.error, across, marker, color=colour, label=name, elinewidth=0.7
            )
        axes.axhline(0, color="black", linestyle=":", linewidth=1)
        bias = f"Bias on kappa = {comparison.view.fraction:g}, against nominal jets [%]"
        axes.set(xlabel="AUC gap [%]", ylabel=bias, title=comparison.title)

    return panels(comparisons, draw)
