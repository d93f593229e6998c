"""The kappa study's figures. Curves are those of each tagger's first training."""

from collections.abc import Collection, Sequence
from itertools import product
from typing import TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag import stats
from jettag.report.kappa.reading import Pool
from jettag.report.kappa.trials import Case, Tagger, cases
from jettag.report.style import COLOURS, with_legend

_COLOURS = {"none": COLOURS[1], "ratio": COLOURS[3], "templates": COLOURS[0], "direct": COLOURS[2]}
_MOST_ROWS = 6

Across = TypeVar("Across")
Down = TypeVar("Down")


def grid(rows: Sequence[Down], columns: Collection[Across]) -> tuple[Figure, list[tuple[Axes, Down, Across]]]:
    shown = rows[:_MOST_ROWS]
    figure = Figure(figsize=(max(4.6 * len(columns), 7), 3.9 * len(shown) + 0.6), layout="constrained")
    if len(shown) < len(rows):
        figure.suptitle(f"The first {len(shown)} of {len(rows)} taggers")
    panels = figure.subplots(len(shown), len(columns), squeeze=False).flat
    return figure, [(axes, *place) for axes, place in zip(panels, product(shown, columns), strict=True)]


def _per_sample(taggers: list[Tagger]) -> tuple[Figure, list[tuple[Axes, Tagger, Pool, list[Case]]]]:
    """A panel per tagger and sample, with that sample's cases at the first fraction."""
    pools, setup = taggers[0].first.pools, taggers[0].first.setup
    figure, panels = grid(taggers, [p for p in pools.every if cases(p, pools, setup)])
    for axes, tagger, pool in panels:
        axes.set_title(f"{tagger.name} on {pool.sample.name}")
    return figure, [
        (axes, tagger, pool, [c for c in cases(pool, pools, setup) if c.fraction == setup.fractions[0]])
        for axes, tagger, pool in panels
    ]


def linearity_figure(taggers: list[Tagger]) -> Figure:
    figure, panels = _per_sample(taggers)
    truths = np.linspace(0, 1, 11)
    for axes, tagger, pool, own in panels:
        axes.plot(truths, truths, "k:", linewidth=1)
        for method, name, _ in own:
            fitted = [tagger.first.expected(method, pool, truth).fit.value for truth in truths]
            axes.plot(truths, fitted, color=_COLOURS[method], linewidth=1, label=method)
            for fraction in tagger.first.setup.fractions:
                kappa = tagger.outcomes[Case(method, name, fraction)].kappa
                axes.errorbar(fraction, *kappa, fmt="o", color=_COLOURS[method], ms=4)
        axes.set(xlabel="True kappa", ylabel="Fitted kappa", xlim=(0, 1), ylim=(0, 1))
    return with_legend(figure)


def likelihood_figure(taggers: list[Tagger]) -> Figure:
    figure, panels = _per_sample(taggers)
    for axes, tagger, pool, own in panels:
        jets = tagger.first.setup.jets
        for method, _, fraction in own:
            fit = tagger.first.expected(method, pool, fraction).fit
            error = (fit.information * jets) ** -0.5
            near = (fit.value + error * np.linspace(-4, 4, 41)).clip(0, 1)
            axes.plot(near, [fit.deviance(x, error) for x in near], color=_COLOURS[method], label=method)
        axes.axvline(own[0].fraction, color="black", linestyle=":", linewidth=1, label="truth")
        axes.set(xlabel="kappa", ylabel=f"-2 Δ ln L of {jets:,} jets", ylim=(0, 9))
    return with_legend(figure)


def pull_figure(taggers: list[Tagger]) -> Figure:
    figure, panels = _per_sample(taggers)
    for axes, tagger, _, own in panels:
        pulls = {case.calibration: tagger.outcomes[case].pulls.ravel() for case in own}
        everything = np.concatenate([[-4, 4], *pulls.values()])
        edges = np.histogram_bin_edges(everything, min(int(2 * np.ptp(everything)), 200))
        for method, values in pulls.items():
            axes.stairs(
                np.histogram(values, edges, density=True)[0], edges, color=_COLOURS[method], label=method
            )
        x = np.linspace(-4, 4, 81)
        axes.plot(x, np.exp(-(x**2) / 2) / (2 * np.pi) ** 0.5, "k:", linewidth=1, label="unit normal")
        axes.set(xlabel=f"(fitted - {own[0].fraction:g}) / its error", ylabel="Density")
    return with_legend(figure)


def closure_figure(taggers: list[Tagger]) -> Figure:
    """Nominal templates over the shifted test jets, before and after reweighting."""
    figure, panels = grid(taggers, {"signal": 1, "background": 0}.items())
    for axes, tagger, (name, label) in panels:
        reading, pool = tagger.first, tagger.first.pools.references[-1]
        reference, edges, test = reading.reference, reading.edges, pool.test
        target = stats.Templates.of(test.label, reading.outputs(pool).tagger, edges, test.weight)
        calibrated = reading.ratios.get("templates") or reference.reweighted(edges)
        stages = {
            ("unweighted", "none"): reference.templates(edges, ~reference.shifted),
            ("reweighter", "ratio"): reading.reweighters_alone.templates,
            ("reweighter, calibrated on the tagger", "templates"): calibrated.templates,
        }
        bins = np.flatnonzero(target.shares[label] > 0)
        wanted, noise = target.shares[label, bins], target.variances[label, bins] ** 0.5
        for step, ((stage, method), templates) in enumerate(stages.items()):
            assert templates
            ratio = templates.shares[label, bins] / wanted
            error = np.hypot(templates.variances[label, bins] ** 0.5, ratio * noise) / wanted
            axes.errorbar(
                bins + 0.15 * (step - 1), ratio, error, fmt="o", color=_COLOURS[method], label=stage
            )
        axes.axhline(1, color="black", linestyle=":", linewidth=1)
        ratio_of = f"{reading.pools.nominal.sample.name} / {pool.sample.name}"
        axes.set(xlabel="Bin of the tagger's output", ylabel=ratio_of, title=f"{tagger.name}, {name}")
    return with_legend(figure)
