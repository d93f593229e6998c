"""A first look at some jets."""

import numpy as np
from matplotlib.figure import Figure

from jettag.data.summary import IMAGE_PIXELS, Summary
from jettag.report.style import COLOURS

_AXES = {"multiplicity": "Particles per jet", "jet_pt": "Jet pT [GeV]", "jet_mass": "Jet mass [GeV]"}
_LINES = {"signal": "-", "background": "--", "unlabelled": ":"}


def describe(summary: Summary) -> str:
    classes = (f"{len(members['weight']):,} {name}" for name, members in sorted(summary.classes.items()))
    stored = [f"{name} ({count:,})" for name, count in summary.stored_classes.most_common() if count]
    lines = {
        "layout": ", ".join(sorted(summary.layouts)),
        "jets": f"{summary.jets:,} in {len(summary.files)} file(s); {summary.empty_jets:,} without particles",
        "classes": ", ".join(classes),
        "stored labels": ", ".join(stored[:20]) + f", and {len(stored) - 20} more" * (len(stored) > 20)
        or "none",
        **{
            name.replace("_", " "): f"{low:.5g} to {high:.5g}" for name, (low, high) in summary.ranges.items()
        },
    }
    return "\n".join([summary.name, *(f"  {key:<18}{value}" for key, value in lines.items())])


def inspection_figure(summaries: list[Summary]) -> Figure:
    """Spectra on top; below, the mean image of each class and sample."""
    groups = [
        (s, name, members) for s in summaries for name, members in sorted(s.classes.items(), reverse=True)
    ]
    rows = 1 + (len(groups) + 2) // 3
    figure = Figure(figsize=(15, 4.6 * rows), layout="constrained")
    for index, (key, label) in enumerate(_AXES.items(), start=1):
        axes = figure.add_subplot(rows, 3, index, xlabel=label, ylabel="Share of jets")
        low, high = np.quantile(np.concatenate([members[key] for _, _, members in groups]), [0.001, 0.999])
        step = np.ceil((high - low + 1) / 50)
        edges = np.arange(np.floor(low) - 0.5, high + step, step)
        for summary, name, members in groups:
            shares = np.histogram(members[key], edges, weights=members["weight"])[0] / _total(
                members["weight"]
            )
            colour = COLOURS[summaries.index(summary) % len(COLOURS)]
            axes.stairs(shares, edges, color=colour, linestyle=_LINES[name], label=f"{summary.name}, {name}")
    figure.axes[0].legend(fontsize=9)
    for index, (summary, name, members) in enumerate(groups, start=4):
        axes = figure.add_subplot(rows, 3, index, xlabel="Δy", ylabel="Δφ")
        axes.set_title(f"{summary.name}, {name}", size=13)
        mean = np.log10((members.image / _total(members["weight"])).clip(1e-6)).reshape(IMAGE_PIXELS, -1)
        radius = summary.image_radius or 1
        image = axes.imshow(mean, origin="lower", extent=(-radius, radius, -radius, radius), vmin=-6, vmax=0)
        figure.colorbar(image, label="log10 of the mean pT share")
    return figure


def _total(weights: np.typing.NDArray[np.float32]) -> float:
    return float(weights.sum(dtype=float)) or 1
