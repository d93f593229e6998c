"""One tagger's figures on one sample."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from jettag import stats
from jettag.data.jets import Array
from jettag.errors import JettagError
from jettag.report.view import View, rejection_name
from jettag.runs.held_out import HeldOut
from jettag.runs.scores import scored_by
from jettag.stats import Estimate, Measured, spectra
from jettag.stats.estimate import UNDEFINED

CLASSES = {"signal": 1, "background": 0}
CURVE_EFFICIENCIES = [step / 20 for step in range(1, 21)]
_SCORE_BINS = 30


class SampleJets:
    """What all runs on one sample share."""

    def __init__(
        self, data: str, name: str, jets: pa.Table, view: View, nominal: "SampleJets | None"
    ) -> None:
        self.data, self.name, self.scored = data, name, scored_by(jets.schema)
        self.validation, self.test = HeldOut.of(jets, "validation"), HeldOut.of(jets, "test")
        self.pt_edges: list[float] = (
            nominal.pt_edges if nominal else _pt_edges(self.validation.pt, view.pt_bins)
        )
        pt = self.test.pt
        self.pt_bins = [self.test.where((low <= pt) & (pt < high)) for low, high in pairwise(self.pt_edges)]
        self.background = self.test.where(self.test.label == 0)
        mass = self.background.mass
        self.mass_bin = np.searchsorted(spectra.equal_bins(mass), mass) if len(mass) else None


def _pt_edges(pt: Array, bins: int | list[float]) -> list[float]:
    if isinstance(bins, list):
        return sorted(set(bins))
    return [0, *np.unique(spectra.equal_bins(pt, bins).round()).tolist(), np.inf]


@dataclass(frozen=True)
class Figures:
    """Named estimates on some jets. `measured` keeps the influences of those that are paired later."""

    jets: HeldOut
    estimates: dict[str, Estimate]
    measured: dict[str, Measured]

    def __getitem__(self, name: str) -> Estimate:
        return self.estimates.get(name, UNDEFINED)

    @classmethod
    def of(cls, jets: HeldOut, figures: dict[str, Measured], paired: Collection[str]) -> "Figures":
        kept = {
            k: Measured(v.value, v.influence.astype(np.float32)) for k, v in figures.items() if k in paired
        }
        return cls(jets, {name: measured.estimate for name, measured in figures.items()}, kept)

    def covariance(self, shifted: "Figures", name: str, shares_events: bool) -> float:
        if not (shares_events and name in self.measured and name in shifted.measured):
            return 0
        here, there = self.jets.events.shared_with(shifted.jets.events)
        return float(self.measured[name].influence[here] @ shifted.measured[name].influence[there])

    def signed_gap(self, shifted: "Figures", name: str, shares_events: bool) -> Estimate:
        return stats.signed_gap(self[name], shifted[name], self.covariance(shifted, name, shares_events))


@dataclass(frozen=True)
class Performance:
    jets: SampleJets
    test: Figures
    validation: Figures
    by_pt: list[Figures]
    cut: stats.Cut
    """Keeps `view.efficiency` of the nominal validation signal."""
    ratio_line: tuple[Array, Array] | None
    """With `axes=kappa`: ln r at some logits, from the nominal validation jets."""
    score_edges: Array
    score_shares: dict[str, Array]
    curve: list[float]

    @classmethod
    def of(
        cls, jets: SampleJets, logits: Array, view: View, nominal: "Performance | None", any_shared: bool
    ) -> "Performance":
        """With `any_shared`, some sample varies the nominal events, so every influence is kept."""
        validation, test = jets.validation.roc(logits), jets.test.roc(logits)
        cut = nominal.cut if nominal else validation.cut(view.efficiency)
        edges = nominal.score_edges if nominal else _score_edges(logits[jets.validation.rows])
        line = nominal.ratio_line if nominal else _ratio_line(jets.validation, logits, view)

        def figures(part: HeldOut, roc: stats.Roc | None, rejections: list[float], *axes: str) -> Figures:
            found = _figures(roc, cut, rejections) if roc else {}
            if line and "auc" in found:
                found |= _kappa(part, np.interp(logits[part.rows], *line), view.fraction)
            return Figures.of(part, found, found if any_shared else axes)

        on_test = figures(jets.test, test, view.efficiencies, view.merit, view.moved)
        if jets.mass_bin is not None:
            passed = cut.passes(logits[jets.background.rows])
            on_test.estimates["sculpting"] = spectra.sculpting(jets.mass_bin, passed, jets.background.weight)
        return cls(
            jets,
            on_test,
            figures(jets.validation, validation, [view.efficiency] * (view.axes == "rejection")),
            [figures(p, p.roc(logits) if p.is_measurable else None, [view.efficiency]) for p in jets.pt_bins],
            cut,
            line,
            edges,
            {name: test.histogram(edges, label) for name, label in CLASSES.items() if test.has(label)},
            test.curve(CURVE_EFFICIENCIES) if "auc" in on_test.estimates else [],
        )


def _figures(roc: stats.Roc, cut: stats.Cut, rejections: list[float]) -> dict[str, Measured]:
    figures = {
        f"{name}_efficiency": roc.efficiency(cut, label) for name, label in CLASSES.items() if roc.has(label)
    }
    if len(figures) == len(CLASSES):
        figures |= {"auc": roc.auc()} | {rejection_name(at): roc.rejection(at) for at in rejections}
    return figures


def _ratio_line(jets: HeldOut, logits: Array, view: View) -> tuple[Array, Array] | None:
    if view.axes != "kappa":
        return None
    calibration = stats.Calibration.fit(jets.label, logits[jets.rows], weights=jets.weight)
    return calibration.knots[0], calibration.values


def _kappa(jets: HeldOut, log_ratio: Array, fraction: float) -> dict[str, Measured]:
    try:
        fit, influence = stats.expected_fit(jets.label, log_ratio, fraction, jets.weight)
    except JettagError:  # a tagger with no power has no such figure
        return {}
    return {"kappa": Measured(fit.value, jets.events.sums(influence))}


def _score_edges(logits: Array) -> Array:
    """Whole-numbered scores get whole-numbered bins, or their histogram would ripple."""
    finite = np.append(logits[np.isfinite(logits)][:20_000], [0] * int(not np.isfinite(logits).any()))
    low, high = np.quantile(finite, [0.001, 0.999])
    if low == high or (finite == finite.round()).all():
        return np.floor(low) - 0.5 + np.ceil((high - low + 1) / _SCORE_BINS) * np.arange(_SCORE_BINS + 1)  # type: ignore[no-any-return]
    return np.linspace(low, high, _SCORE_BINS + 1)
