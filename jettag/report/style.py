"""What all figures share."""

from collections.abc import Callable, Iterable
from pathlib import Path

import matplotlib.style
import mplhep
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag.files import atomic

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"]

_STYLE = {"font.size": 13, "axes.linewidth": 1.2, "text.parse_math": False, "font.family": "DejaVu Sans"}
_STYLE |= {"axes.titlesize": 13}
_STYLE |= {f"{axis}tick.{kind}.size": size for axis in "xy" for kind, size in (("major", 7), ("minor", 3))}


def logarithmic_x(axes: Axes, ticks: Iterable[int]) -> None:
    """The usual labels need the math parser, which is off so that users' names stay text."""
    axes.set_xscale("log")
    axes.set_xticks(places := sorted({*ticks}), [f"{place:,}" for place in places])
    axes.set_xticks([], minor=True)


def with_legend(figure: Figure) -> Figure:
    """One legend under all panels."""
    entries = {h.get_label(): h for axes in figure.axes for h in axes.get_legend_handles_labels()[0]}
    if entries:
        columns = 3 if figure.get_figwidth() < 9 else 5
        figure.legend(handles=[*entries.values()], loc="outside lower center", ncols=columns, fontsize=10)
    return figure


def save_figure(draw: Callable[[], Figure], paths: Iterable[Path]) -> None:
    with matplotlib.style.context([mplhep.style.ROOT, _STYLE]):
        figure = draw()
        for path in paths:
            with atomic(path) as temporary:
                figure.savefig(temporary, format=path.suffix[1:].lower(), dpi=130)
