"""How much of a gap is there because the shifted jets are simply harder."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jettag import stats
from jettag.report.comparison import Comparison
from jettag.report.figure import draw_panel, panels
from jettag.report.results import Result
from jettag.report.sections import Section
from jettag.report.sheets import Row, flat
from jettag.report.style import COLOURS
from jettag.stats import Estimate, Measured


@dataclass(frozen=True)
class Parts:
    """A frontier tagger, and its model trained on equally many nominal and shifted jets."""

    name: str
    tagger: Result
    on_nominal: Result
    on_shifted: Result

    @property
    def difficulty(self) -> Estimate:
        """AUC nominal - A*."""
        assert self.on_shifted.shifted
        nominal, shifted = self.on_nominal.nominal.test, self.on_shifted.shifted.test
        covariance = nominal.covariance(shifted, "auc", self.on_shifted.shifted.jets.scored.shares_events)
        variance = nominal["auc"].error ** 2 + shifted["auc"].error ** 2 - 2 * covariance
        return Estimate(nominal["auc"].value - shifted["auc"].value, abs(variance) ** 0.5)

    @property
    def transfer_loss(self) -> Estimate:
        """A* - AUC shifted, paired."""
        own, foreign = (
            r.shifted.test.measured["auc"] for r in (self.on_shifted, self.on_nominal) if r.shifted
        )
        return Measured(own.value - foreign.value, own.influence - foreign.influence).estimate

    def row(self) -> Row:
        assert self.on_nominal.shifted
        assert self.on_shifted.shifted
        return flat(
            {
                "run": self.tagger.run.path.name,
                "tagger": self.name,
                "gap_percent": self.tagger.gap(),
                "equal_training_jets": self.on_nominal.run.config.trained_on[0].jets,
                "auc_nominal": self.on_nominal.nominal.test["auc"],
                "auc_shifted": self.on_nominal.shifted.test["auc"],
                "auc_trained_on_shifted": self.on_shifted.shifted.test["auc"],
                "difficulty": self.difficulty,
                "transfer_loss": self.transfer_loss,
            }
        )


def floor(auc: float, best_shifted: Estimate) -> Estimate:
    """The smallest gap at this nominal AUC, if no tagger does better on the shifted jets."""
    signed = stats.signed_gap(Estimate(auc, 0), best_shifted)
    return Estimate(max(signed.value, 0), signed.error)


def difficulty_section(comparison: Comparison, parts: list[Parts], best: Result) -> Section:
    assert comparison.shifted
    assert best.shifted
    top, reached = parts[-1], best.shifted.test["auc"]
    auc = top.tagger.nominal.test["auc"].value
    sentences = [
        f"Of {top.name}'s loss of AUC on {comparison.shifted.name}, {top.difficulty:.4f} is difficulty "
        f"and {top.transfer_loss:.4f} is transfer loss, which training on that sample removes.",
        f"The best run on {comparison.shifted.name}'s validation jets, {best.run.path.name}, has a test "
        f"AUC of {reached:.4f} there. That puts the floor of the gap at a nominal AUC of {auc:.3f} at "
        f"{floor(auc, reached):.2f} %.",
    ]
    if noisy := [part.name for part in parts if part.transfer_loss.interval(0.95)[1] < 0]:
        sentences.append(f"The transfer loss of {', '.join(noisy)} is negative: retraining noise hides it.")
    table = [
        {
            "tagger": p.name,
            "gap, %": f"{p.tagger.gap():.2f}",
            "gap retrained, %": f"{p.on_nominal.gap():.2f}",
            "difficulty": f"{p.difficulty:.4f}",
            "transfer loss": f"{p.transfer_loss:.4f}",
        }
        for p in parts
    ]
    caption = "Test jets, with sample errors only. The two parts are in AUC, and make up the retrained gap."
    return Section(title="Why there is a gap", sentences=sentences, table=table, caption=caption)


def floor_figure(comparison: Comparison, parts: list[Parts], reached: Estimate) -> Figure:
    def draw(axes: Axes, comparison: Comparison) -> None:
        draw_panel(axes, comparison)
        aucs = np.linspace(*axes.get_xlim(), 100)
        low, middle, high = (
            [floor(auc, Estimate(reached.value + side * reached.error, 0)).value for auc in aucs]
            for side in (1, 0, -1)
        )
        axes.plot(aucs, middle, "--", color=COLOURS[1], label="Floor")
        axes.fill_between(aucs, low, high, color=COLOURS[1], alpha=0.2, linewidth=0)
        for part in parts:
            auc, gap = part.tagger.nominal.test["auc"].value, part.tagger.signed_gap().value
            left = abs(gap - 100 * part.transfer_loss.value / auc)
            axes.plot(auc, left, "k_", ms=14, mew=2, label="Without its transfer loss")

    return panels([comparison], draw)
