"""Each run against each shifted sample."""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Any

from jettag.report.performance import CLASSES, Figures, Performance, SampleJets
from jettag.report.view import View, rejection_name
from jettag.runs.folder import Run
from jettag.runs.scores import nominal_file, read_jet_table, read_logits, read_names, read_scored
from jettag.stats import Estimate
from jettag.stats.estimate import UNDEFINED


@dataclass(frozen=True, eq=False)
class Result:
    """`shifted` is None for a run that has scored only its nominal sample."""

    run: Run
    nominal: Performance
    shifted: Performance | None

    @property
    def learned(self) -> bool:
        return self.run.manifest.status == "ok"

    def parts(self, part: str | int) -> tuple[Figures, Figures | None]:
        """The nominal and shifted figures of `test`, `validation`, or a bin of pT."""

        def of(performance: Performance) -> Figures:
            return performance.by_pt[part] if isinstance(part, int) else getattr(performance, part)

        return of(self.nominal), of(self.shifted) if self.shifted else None

    def signed_gap(self, name: str = "auc", part: str | int = "test") -> Estimate:
        nominal, shifted = self.parts(part)
        if shifted is None or self.shifted is None:
            return UNDEFINED
        return nominal.signed_gap(shifted, name, self.shifted.jets.scored.shares_events)

    def gap(self, name: str = "auc", part: str | int = "test") -> Estimate:
        signed = self.signed_gap(name, part)
        return Estimate(abs(signed.value), signed.error)

    def columns(self, view: View, part: str | int = "test") -> dict[str, Estimate]:
        nominal, shifted = self.parts(part)

        def both(name: str) -> dict[str, Estimate]:
            return {
                f"{name}_nominal": nominal[name],
                f"{name}_shifted": shifted[name] if shifted else UNDEFINED,
            }

        columns = both("auc") | {
            "gap_percent": self.gap("auc", part),
            "signed_gap_percent": self.signed_gap("auc", part),
        }
        for efficiency in view.efficiencies if part == "test" else [view.efficiency]:
            columns |= both(rejection_name(efficiency))
        for name in CLASSES:
            loss = self.signed_gap(f"{name}_efficiency", part)
            columns |= both(f"{name}_efficiency") | {
                f"{name}_shift_percent": Estimate(-loss.value, loss.error)
            }
        if view.axes == "kappa":
            loss = self.signed_gap("kappa", part)
            columns |= both("kappa") | {"kappa_bias_percent": Estimate(-loss.value, loss.error)}
        return columns | both("sculpting") if part == "test" else columns


class ResultReader:
    """Reads runs, from any thread, and each sample's jets only once."""

    def __init__(self, view: View) -> None:
        self._view, self._lock = view, Lock()
        self._samples: dict[Any, SampleJets] = {}

    def __call__(self, run: Run) -> list[Result]:
        own = nominal_file(run)
        nominal_jets = self._jets(own, None)
        others = {file: self._jets(file, nominal_jets) for file in run.scores_files if file != own}
        others = {
            file: jets for file, jets in others.items() if jets.scored.digest != nominal_jets.scored.digest
        }
        any_shared = any(jets.scored.shares_events for jets in others.values())
        nominal = Performance.of(nominal_jets, read_logits(own), self._view, None, any_shared)
        shifted = [
            Performance.of(j, read_logits(file), self._view, nominal, any_shared)
            for file, j in others.items()
        ]
        return [Result(run, nominal, performance) for performance in shifted] or [Result(run, nominal, None)]

    def _jets(self, file: Path, nominal: SampleJets | None) -> SampleJets:
        key = read_scored(file), nominal and (read_names(file)[1], nominal)
        with self._lock:
            if key not in self._samples:
                self._samples[key] = SampleJets(*read_names(file), read_jet_table(file), self._view, nominal)
            return self._samples[key]
