"""Results on the very same nominal and shifted jets: only these share a frontier."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import compress
from operator import attrgetter
from typing import get_args

import numpy as np
from joblib import cpu_count
from natsort import natsort_key

from jettag import stats
from jettag.progress import progress
from jettag.report.performance import SampleJets
from jettag.report.results import Result, ResultReader
from jettag.report.view import View
from jettag.runs.folder import Run, SawShifted
from jettag.stats import Estimate
from jettag.stats.lines import Verdict, beats, gap_on_frontier
from jettag.training.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Comparison:
    results: list[Result]
    """In rising merit."""
    view: View
    mark: str = ""
    """Tells apart comparisons whose samples have the same names."""

    @property
    def nominal(self) -> SampleJets:
        return self.results[0].nominal.jets

    @property
    def shifted(self) -> SampleJets | None:
        return shifted.jets if (shifted := self.results[0].shifted) else None

    @property
    def title(self) -> str:
        tested = f", tested on {self.shifted.name}" if self.shifted else ""
        return f"{(self.shifted or self.nominal).data}: trained on {self.nominal.name}{tested}{self.mark}"

    def point(self, result: Result, part: str = "test") -> tuple[Estimate, Estimate]:
        return result.parts(part)[0][self.view.merit], result.gap(self.view.moved, part)

    @cached_property
    def contenders(self) -> list[Result]:
        """The runs that have learned, and have a finite place on both axes."""

        def placed(result: Result) -> bool:
            return all(np.isfinite(self.point(result, part)).all() for part in ("test", "validation"))

        return [result for result in self.results if result.learned and placed(result)]

    @cached_property
    def admitted(self) -> list[Result]:
        """The contenders that have seen no more of shifted jets than the view allows."""
        ways = get_args(SawShifted)
        return [
            r
            for r in self.contenders
            if r.run.config.saw_shifted in ways[: ways.index(self.view.saw_shifted) + 1]
        ]

    def front_of(self, results: list[Result]) -> list[Result]:
        """Chosen on validation jets, so that its test figures are not flattered."""
        points = np.reshape([self.point(result, "validation") for result in results], (-1, 2, 2))
        return list(compress(results, stats.pareto_front(*points[:, :, 0].T)))

    @cached_property
    def chosen(self) -> list[Result]:
        return self.front_of(self.admitted)

    @property
    def shared_events(self) -> tuple[stats.Events, stats.Events] | None:
        if self.shifted and self.shifted.scored.shares_events:
            return self.nominal.test.events, self.shifted.test.events
        return None

    def tradeoff_of(self, results: list[Result]) -> stats.Tradeoff:
        return self.tradeoff.only([self.contenders.index(result) for result in results])

    def beats(self, repeats: list[Result], curve: list[Result], factor: float = 1) -> Verdict:
        """Whether one method's seeds lie under the straight lines between some other taggers."""
        others = range(len(repeats), len(repeats) + len(curve))
        return beats(
            self.tradeoff_of(repeats + curve),
            [(own, others) for own in range(len(repeats))],
            gap_on_frontier,
            factor,
        )

    @cached_property
    def tradeoff(self) -> stats.Tradeoff:
        """Of the contenders, on test jets."""
        view, nominal = self.view, [result.nominal.test.measured for result in self.contenders]
        moved = [measured[view.moved] for measured in nominal]
        return stats.Tradeoff.of(
            moved if view.merit == view.moved else [measured[view.merit] for measured in nominal],
            moved,
            [result.shifted.test.measured[view.moved] for result in self.contenders if result.shifted],
            self.shared_events,
        )

    @cached_property
    def frontier_probability(self) -> dict[Result, float]:
        shares = self.tradeoff_of(self.admitted).frontier_probability().tolist() if self.admitted else []
        return dict(zip(self.admitted, shares, strict=True))

    @cached_property
    def hypervolume(self) -> Estimate | None:
        if self.view.axes != "auc" or not self.chosen:
            return None
        return self.tradeoff_of(self.chosen).hypervolume(self.view.largest_gap)

    def best_within(self, max_gap: float) -> Result | None:
        """By validation jets."""
        allowed = [result for result in self.chosen if self.point(result, "validation")[1].value < max_gap]
        return max(allowed, key=lambda result: self.point(result, "validation")[0].value, default=None)

    @cached_property
    def repeats(self) -> dict[Result, list[Result]]:
        """For each run, those that have learned and differ from it in their seed at most."""
        groups, kept = defaultdict(list), {"label", "model", "model_version", "recipe", "objective"}
        keys = {
            r: r.run.hash if r.run.config.seed is None else r.run.config.model_dump_json(include=kept)
            for r in self.results
        }
        for result in self.results:
            if result.learned:
                groups[keys[result]].append(result)
        return {result: groups[key] for result, key in keys.items()}

    def seed_spread(self, result: Result) -> tuple[float, float]:
        """The standard deviations of the nominal AUC and of the signed gap, over seeds."""
        if len(repeats := self.repeats[result]) < 2:
            return math.nan, math.nan
        auc, gap = np.std(
            [(r.nominal.test["auc"].value, r.signed_gap().value) for r in repeats], axis=0, ddof=1
        )
        return float(auc), float(gap)

    @cached_property
    def names(self) -> dict[Result, str]:
        """Each run's label, with as much more as tells it from the others."""
        names = {result: result.run.config.label for result in self.results}
        keys = (key for key in Recipe.model_fields if key not in ("name", "train_jets", "compile"))
        options = [partial(_recipe_option, key) for key in keys]
        details: list[Callable[[Run], str]] = [_training_size, _recipe, *options, _seed, attrgetter("hash")]
        for detail in details:
            variants = defaultdict(set)
            for result, name in names.items():
                variants[name].add(detail(result.run))
            for result, name in names.items():
                if (text := detail(result.run)) and (len(variants[name]) > 1 or detail is _training_size):
                    names[result] = f"{name}, {text}"
        return names


def _training_size(run: Run) -> str:
    return f"on {run.config.train_jets:,} jets" if run.config.train_jets else ""


def _recipe(run: Run) -> str:
    return str((run.config.recipe or {}).get("name", ""))


def _recipe_option(key: str, run: Run) -> str:
    return f"{key}={run.config.recipe.get(key)}" if run.config.recipe else ""


def _seed(run: Run) -> str:
    return "" if run.config.seed is None else f"seed {run.config.seed}"


def compare(runs: Sequence[Run], view: View) -> list[Comparison]:
    groups = defaultdict(list)
    with progress("statistics", len(runs)) as advance, ThreadPoolExecutor(min(cpu_count(), 4)) as pool:
        for results in pool.map(ResultReader(view), runs):
            for result in results:
                groups[result.nominal.jets, result.shifted and result.shifted.jets].append(result)
            advance(1)
    comparisons = [
        Comparison(sorted(results, key=lambda result: result.nominal.test[view.merit].value), view)
        for results in groups.values()
    ]
    titles = Counter(comparison.title for comparison in comparisons)
    comparisons = [_marked(c) if titles[c.title] > 1 else c for c in comparisons]
    return sorted(comparisons, key=lambda comparison: natsort_key(comparison.title))


def _marked(comparison: Comparison) -> Comparison:
    samples = [sample for sample in (comparison.nominal, comparison.shifted) if sample]
    sizes = (f"{len(sample.test.rows):,} test jets of {sample.scored.digest[:6]}" for sample in samples)
    return replace(comparison, mark=f" ({' and '.join(sizes)})")
