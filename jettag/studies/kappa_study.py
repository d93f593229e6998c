"""Fit a known signal fraction with each tagger, before and after calibrating it to a shifted sample."""

import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jettag.data.datasets import choose_data, load_dataset
from jettag.data.readers.paths import Paths
from jettag.data.samples import Dataset, Sample
from jettag.errors import JettagError
from jettag.files import PathLike, as_path, write_json
from jettag.models import choose_model
from jettag.models.base import Model
from jettag.progress import progress
from jettag.report.kappa import binning, figures, resilience
from jettag.report.kappa.reading import Pools, Setup, Training
from jettag.report.kappa.section import kappa_section
from jettag.report.kappa.trials import Tagger
from jettag.report.sections import Study, write_study
from jettag.runs.folder import Run
from jettag.runs.launchers import choose_launcher
from jettag.runs.scores import has_scored
from jettag.runs.spec import RunSpec
from jettag.settings import Choice
from jettag.stats.corrections import REWEIGHTING
from jettag.studies.comparison import comparisons_on, frontier
from jettag.studies.measuring import measure
from jettag.studies.planning import Plan, choose_machine, repeated
from jettag.studies.scans import Scan, expand_scan
from jettag.training.objective import Objective
from jettag.training.recipe import Recipe, choose_recipe

log = logging.getLogger(__name__)

_REWEIGHTER_EPOCHS = 5  # a schedule without patience would run on into overfitting


def kappa(
    taggers: Scan = "kappa",
    *,
    run: PathLike | Sequence[PathLike] | None = None,
    input: Paths | None = None,
    fractions: float | Sequence[float] = (0.5, 0.25),
    calibrations: str | Sequence[str] = ("none", "ratio", "templates", "direct"),
    retrainings: int | None = None,
    reweighter: Choice | None = None,
    bins: int | Sequence[float] = 8,
    jets: int = 5000,
    experiments: int = 200,
    tolerance: float = 0.03,
    read: Mapping[str, Any] | None = None,
    trust_code: bool = False,
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    seed: int = 0,
    out: PathLike = "outputs",
    launcher: Choice = "serial",
    device: str = "auto",
    threads: int | None = None,
    runs_per_gpu: int = 1,
    logger: Choice = "csv",
) -> Study:
    """Study the bias on a known fraction, or with `run` and `input` measure the fraction in a file.

    The study trains or reuses the scan `taggers`, unless `run` names finished runs.
    """
    given = [run] if isinstance(run, str | os.PathLike) else [*(run or [])]
    if input is not None:
        if len(given) != 1:
            raise JettagError("input=FILE needs one trained tagger, as run=DIR")
        return measure(given[0], input, bins, read, out, device, trust_code)

    options = {"fractions": fractions, "calibrations": calibrations, "bins": bins, "jets": jets, "seed": seed}
    setup = Setup.parse(options | {"experiments": experiments, "tolerance": tolerance})
    machine = choose_machine(logger, device=device, threads=threads, runs_per_gpu=runs_per_gpu)
    engine, training, source = choose_launcher(launcher), choose_recipe(recipe), choose_data(data)
    repeats = (10 if training.name == "paper" else 2) if retrainings is None else retrainings
    chosen_reweighter = None if reweighter is None else choose_model(reweighter)
    entries, dataset = expand_scan(taggers, training), load_dataset(source).with_shifted()
    stored = [Run(as_path(path)) for path in given]
    pools = _pools(dataset, stored, setup)

    def reweighters(own: Model | None) -> list[list[RunSpec]]:
        """Per class, those of each retraining."""
        model = chosen_reweighter or (own if own and own.trainable and training.name == "paper" else None)
        objectives = [Objective(shifted="labelled", reweights=name) for name in ("background", "signal")]
        return [
            repeated(
                [RunSpec.plan(model or choose_model("pfn"), _briefer(training), seed, dataset, o)],
                repeats,
                "retrainings",
            )
            for o in objectives
            if {*REWEIGHTING} & {*setup.calibrations}
        ]

    first = [] if stored else [RunSpec.plan(m, r, seed, dataset, o) for m, r, o in entries]
    own = [repeated([spec], repeats, "retrainings") for spec in first]
    helpers = [reweighters(spec.model) for spec in first] or [reweighters(None) for _ in stored]
    experts = [RunSpec.plan(m, r, seed, dataset) for m, r, _ in expand_scan("experts", training)]
    plans = [
        Plan.of([*experts, *(spec for specs in own for spec in specs)], source, dataset, out, machine),
        Plan.of(
            [spec for pair in helpers for specs in pair for spec in specs],
            source,
            dataset,
            as_path(out) / "reweighters",
            machine,
        ),
    ]
    done = {
        job.spec.hash: made
        for plan in plans
        for job, made in zip(plan.jobs, plan.finish(engine), strict=True)
    }

    studied: list[Tagger] = []
    runs = [[done[spec.hash] for spec in specs] for specs in own] or [[one] * repeats for one in stored]
    labels = [repeats_of_one[0].config.label for repeats_of_one in runs]
    with progress("pseudo-experiments", len(runs)) as advance:
        for label, tagger_runs, specs in zip(labels, runs, helpers, strict=True):
            name = label if labels.count(label) == 1 else f"{label}, {tagger_runs[0].hash}"
            trainings = [
                Training(one, tuple(done[s[i].hash] for s in specs)) for i, one in enumerate(tagger_runs)
            ]
            if learned := _learned(trainings):
                studied.append(Tagger.of(name, learned, pools, setup))
            advance(1)
    if not studied:
        raise JettagError("no tagger has learned to tell signal from background, so none can measure kappa")
    return _write(studied, dataset, as_path(out))


def _pools(dataset: Dataset, stored: list[Run], setup: Setup) -> Pools:
    def unusable(sample: Sample) -> str | None:
        if lacking := [run for run in stored if not has_scored(run, sample)]:
            return (
                f"{lacking[0].path}: has no scores of these {sample.name} jets; give the data= that it scored"
            )
        return None if np.ptp(sample.label) else f"{sample.name}: holds one class only, so it cannot be mixed"

    for run in stored:
        if run.config.trained_on[0].digest != dataset.nominal.jets.digest:
            raise JettagError(f"{run.path}: was trained on other jets; give the data= that it was trained on")
    calibrates = setup.calibrations != ["none"]
    for sample in dataset.samples:
        if cause := unusable(sample):
            if sample is dataset.nominal or (calibrates and sample is dataset.adapted):
                raise JettagError(cause)
            log.warning("%s; it is left out", cause)
    return Pools.of(dataset, [sample for sample in dataset.shifted if not unusable(sample)], calibrates)


def _briefer(recipe: Recipe) -> Recipe:
    epochs = recipe.max_epochs if recipe.patience else min(recipe.max_epochs, _REWEIGHTER_EPOCHS)
    return recipe.model_copy(update={"max_epochs": epochs})


def _learned(trainings: list[Training]) -> list[Training]:
    """A tagger that is not retrained counts once, unless its reweighters are."""
    unique = list(dict.fromkeys(trainings))
    for run in dict.fromkeys(training.tagger for training in unique):
        if run.manifest.status != "ok":
            log.warning("%s is left out, as it %s", run.path.name, run.manifest.status)
    return [training for training in unique if training.tagger.manifest.status == "ok"]


def _write(taggers: list[Tagger], dataset: Dataset, out: Path) -> Study:
    setup, section = taggers[0].first.setup, kappa_section(taggers)
    inner = next((fraction for fraction in setup.fractions if 0 < fraction < 1), 0.5)
    comparisons = comparisons_on(dataset, out, axes="kappa", fraction=inner)
    section.sentences += resilience.bias_sentences(comparisons)
    drawn = {
        "kappa_fitted": lambda: figures.linearity_figure(taggers),
        "kappa_likelihood": lambda: figures.likelihood_figure(taggers),
        "kappa_pulls": lambda: figures.pull_figure(taggers),
    }
    if {*REWEIGHTING} & {*setup.calibrations}:
        drawn["kappa_closure"] = lambda: figures.closure_figure(taggers)
    if comparisons:
        drawn["kappa_bias"] = lambda: resilience.bias_figure(comparisons)
    rows = [row for tagger in taggers for row in tagger.rows()]
    written = write_study(out, "kappa", section, rows, drawn)

    kept = [row for tagger in taggers for row in binning.retention_rows(tagger)]
    on_bins = binning.bins_section(kept, setup.bins)
    written += write_study(
        out, "kappa_bins", on_bins, kept, {"kappa_bins": lambda: binning.retention_figure(kept)}
    )
    files: dict[Path, Any] = {
        out / "kappa_edges.json": {t.first.run.path.name: t.first.edges.tolist() for t in taggers}
    }
    for reading in (tagger.first for tagger in taggers):
        for method, ratio in reading.ratios.items():
            if templates := ratio.templates:
                counts = (
                    setup.jets * np.array([1 - setup.fractions[0], setup.fractions[0]]) @ templates.shares
                )
                files[out / "kappa_workspaces" / f"{reading.run.path.name}.{method}.json"] = (
                    templates.workspace(counts)
                )
    for path, content in files.items():
        write_json(path, content)
    shown = section.model_copy(update={"sentences": section.sentences + on_bins.sentences})
    return Study(shown, rows, [*written, *files, frontier(out).written[-1]])
