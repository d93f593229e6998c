"""Each run's figures of merit, and the frontiers that they form."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from natsort import natsort_key

from jettag import stats
from jettag.runs.folder import Run
from jettag.runs.scores import Origin, Scores, read_scores
from jettag.stats import Estimate

EFFICIENCIES = (0.5, 0.3)


@dataclass(frozen=True)
class Performance:
    """One tagger on one sample, measured on test jets but for `validation_auc`."""

    sample: str
    origin: Origin
    test_jets: int
    auc: Estimate
    validation_auc: Estimate
    rejections: dict[float, Estimate]
    at_nominal_cut: tuple[Estimate, Estimate]
    """Signal and background efficiency at the cut that keeps half the nominal validation signal."""

    @classmethod
    def of(cls, scores: Scores, nominal_cut: stats.Cut) -> "Performance":
        test = scores.test
        rejections = {efficiency: test.rejection(efficiency) for efficiency in EFFICIENCIES}
        aucs = test.auc(), scores.validation.auc()
        return cls(scores.sample, scores.origin, len(test), *aucs, rejections, test.efficiencies(nominal_cut))

    def columns(self, role: str) -> dict[str, Estimate]:
        return {
            f"auc_{role}": self.auc,
            **{f"rejection{100 * at:.0f}_{role}": value for at, value in self.rejections.items()},
            f"signal_efficiency_{role}": self.at_nominal_cut[0],
            f"background_efficiency_{role}": self.at_nominal_cut[1],
            f"validation_auc_{role}": self.validation_auc,
        }


@dataclass(frozen=True)
class Result:
    """One run against one shifted sample, or against none if it has seen only its nominal one."""

    run: Run
    nominal: Performance
    shifted: Performance | None
    on_frontier: bool = False

    @property
    def gap(self) -> Estimate | None:
        return stats.gap(self.nominal.auc, self.shifted.auc) if self.shifted else None

    @property
    def validation_gap(self) -> Estimate | None:
        return stats.gap(self.nominal.validation_auc, self.shifted.validation_auc) if self.shifted else None

    def row(self) -> dict[str, Any]:
        config, manifest, shifted = self.run.config, self.run.manifest, self.shifted
        estimates: dict[str, Any] = {
            "auc_nominal": self.nominal.auc,
            "auc_shifted": shifted and shifted.auc,
            "gap_percent": self.gap,
            "signed_gap_percent": shifted and stats.signed_gap(self.nominal.auc, shifted.auc),
            "validation_gap_percent": self.validation_gap,
            **self.nominal.columns("nominal"),
            **(shifted.columns("shifted") if shifted else dict.fromkeys(self.nominal.columns("shifted"))),
        }
        row = {
            "run": self.run.path.name,
            "tagger": config.label,
            "family": config.model["name"],
            "shifted": shifted and shifted.sample,
            "parameters": manifest.parameters,
            "status": manifest.status,
            "on_frontier": self.on_frontier,
        }
        for name, estimate in estimates.items():
            row[name], row[f"{name}_error"] = estimate or (None, None)
        return row | {
            "recipe": config.recipe and config.recipe["name"],
            "seed": config.seed,
            "data": config.data,
            "trained_on": " ".join(seen.sample for seen in config.trained_on),
            "training_jets": sum(seen.jets for seen in config.trained_on),
            "nominal_digest": self.nominal.origin.digest,
            "shifted_digest": shifted and shifted.origin.digest,
        }


@dataclass(frozen=True)
class Comparison:
    """Results on the very same nominal and shifted jets: only these share a frontier."""

    results: list[Result]
    mark: str = ""
    """Tells apart comparisons whose samples have the same names."""

    @property
    def title(self) -> str:
        first = self.results[0]
        tested = f", tested on {first.shifted.sample}" if first.shifted else ""
        config = first.run.config
        return f"{config.data}: trained on {config.trained_on[0].sample}{tested}{self.mark}"


def compare(runs: Iterable[Run]) -> list[Comparison]:
    groups = defaultdict(list)
    for run in runs:
        for result in _results(run):
            shifted = result.shifted and (result.shifted.sample, result.shifted.origin)
            groups[result.nominal.origin, shifted].append(result)
    comparisons = [Comparison(_with_frontier(results)) for results in groups.values()]
    titles = [comparison.title for comparison in comparisons]
    comparisons = [_marked(c) if titles.count(c.title) > 1 else c for c in comparisons]
    return sorted(comparisons, key=lambda comparison: natsort_key(comparison.title))


def _marked(comparison: Comparison) -> Comparison:
    first = comparison.results[0]
    samples = [sample for sample in (first.nominal, first.shifted) if sample]
    sizes = (f"{sample.test_jets:,} test jets of {sample.origin.digest[:6]}" for sample in samples)
    return replace(comparison, mark=f"\n({' and '.join(sizes)})")


def _results(run: Run) -> list[Result]:
    trained_on = run.config.trained_on[0]
    nominal_scores = read_scores(run.scores_file(trained_on.sample))
    cut = nominal_scores.validation.cut(0.5)
    nominal = Performance.of(nominal_scores, cut)
    others = [read_scores(file) for file in run.scores_files if file.stem != trained_on.sample]
    shifted = [Performance.of(scores, cut) for scores in others if scores.origin != nominal.origin]
    return [Result(run, nominal, performance) for performance in shifted] or [Result(run, nominal, None)]


def _with_frontier(results: list[Result]) -> list[Result]:
    """The frontier is chosen on validation jets, so the test figures quoted for it are not flattered."""
    results = sorted(results, key=lambda result: result.nominal.auc.value)
    points = {
        index: (result.nominal.validation_auc.value, gap.value)
        for index, result in enumerate(results)
        if result.run.manifest.status == "ok" and (gap := result.validation_gap)
    }
    chosen = dict(zip(points, stats.pareto_front(*np.reshape([*points.values()], (-1, 2)).T), strict=True))
    return [replace(result, on_frontier=bool(chosen.get(index))) for index, result in enumerate(results)]
