"""Fit a known signal fraction with each tagger, before and after calibrating it to a shifted sample."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from jettag.data.datasets import choose_data, load_dataset
from jettag.data.readers.paths import Paths
from jettag.data.samples import Dataset, Sample
from jettag.errors import JettagError
from jettag.files import PathLike, as_path, remove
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
from jettag.settings import Choice, PathList, Settings
from jettag.studies.comparison import comparisons_on, frontier
from jettag.studies.measuring import measure
from jettag.studies.planning import Plan, choose_machine, repeated
from jettag.studies.scans import Scan, expand_scan
from jettag.training.objective import Objective
from jettag.training.recipe import Recipe, choose_recipe

log = logging.getLogger(__name__)

_REWEIGHTER_EPOCHS = 5  # a schedule without patience would run on into overfitting
_REWEIGHTERS = [Objective(shifted="labelled", reweights=name) for name in ("background", "signal")]


class _Given(Settings):
    run: PathList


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
    options = {"fractions": fractions, "calibrations": calibrations, "jets": jets, "seed": seed}
    options |= {"experiments": experiments, "tolerance": tolerance, "bins": bins if input is None else 2}
    setup, stored = Setup.parse(options), [*dict.fromkeys(map(Run, _Given.parse({"run": run or []}).run))]
    if input is not None:
        if len(stored) != 1:
            raise JettagError("input=FILE needs one trained tagger, as run=DIR")
        return measure(stored[0], input, bins, read, out, device, trust_code)

    machine = choose_machine(logger, device=device, threads=threads, runs_per_gpu=runs_per_gpu)
    engine, training, source = choose_launcher(launcher), choose_recipe(recipe), choose_data(data)
    repeats = (10 if training.name == "paper" else 2) if retrainings is None else retrainings
    chosen = None if reweighter is None else choose_model(reweighter)
    entries, dataset = expand_scan(taggers, training), load_dataset(source).with_shifted()
    pools = _pools(dataset, stored, setup)

    def retrained(model: Model, own: Recipe, objective: Objective) -> list[RunSpec]:
        return repeated([RunSpec.plan(model, own, seed, dataset, objective)], repeats, "retrainings")

    def finish(specs: Iterable[RunSpec], folder: Path) -> dict[str, Run]:
        return {made.hash: made for made in Plan.of(specs, source, dataset, folder, machine).finish(engine)}

    # Per tagger, a spec for each retraining; and the same for its two reweighters.
    specs = [] if stored else [retrained(*entry) for entry in entries]
    models: list[Model | None] = [None] * len(stored) if stored else [own[0].model for own in specs]
    reweighting = _REWEIGHTERS if setup.reweightings else []
    helpers = [
        [retrained(chosen or _reweighter_of(model, training), _briefer(training), o) for o in reweighting]
        for model in models
    ]
    experts = [retrained(*entry)[0] for entry in expand_scan("experts", training)]
    done = finish(chain(experts, *specs), as_path(out))
    done |= finish(chain(*chain(*helpers)), as_path(out) / "reweighters")

    runs = [[one] * repeats for one in stored] + [[done[spec.hash] for spec in own] for own in specs]
    trainings = [
        [Training(one, tuple(done[each[i].hash] for each in pair)) for i, one in enumerate(own)]
        for own, pair in zip(runs, helpers, strict=True)
    ]
    return _write(_studied(trainings, pools, setup), dataset, as_path(out))


def _reweighter_of(tagger: Model | None, recipe: Recipe) -> Model:
    return tagger if tagger and tagger.trainable and recipe.name == "paper" else choose_model("pfn")


def _studied(trainings: list[list[Training]], pools: Pools, setup: Setup) -> list[Tagger]:
    labels, studied = [own[0].tagger.config.label for own in trainings], []
    with progress("pseudo-experiments", len(trainings)) as advance:
        for label, own in zip(labels, trainings, strict=True):
            if learned := _learned(own):
                name = label if labels.count(label) == 1 else f"{label}, {own[0].tagger.hash}"
                studied.append(Tagger.of(name, learned, pools, setup))
            advance(1)
    if not studied:
        raise JettagError("no tagger has learned to tell signal from background, so none can measure kappa")
    return studied


def _pools(dataset: Dataset, stored: list[Run], setup: Setup) -> Pools:
    def unusable(sample: Sample) -> str | None:
        if lacking := [run for run in stored if not has_scored(run, sample)]:
            return (
                f"{lacking[0].path}: has no scores of these {sample.name} jets; give the data= that it scored"
            )
        return (
            None if sample.has_both_classes else f"{sample.name}: holds one class only, so it cannot be mixed"
        )

    for run in stored:
        if run.config.trained_on[0].digest != dataset.nominal.jets.digest:
            raise JettagError(
                f"{run.path}: was trained on other jets; give the data= or data.path= of '{run.config.data}'"
            )
    calibrates = setup.calibrations != ["none"]
    causes = {sample.name: unusable(sample) for sample in dataset.samples}
    for sample in dataset.samples:
        if cause := causes[sample.name]:
            if sample is dataset.nominal or (calibrates and sample is dataset.adapted):
                raise JettagError(cause)
            log.warning("%s; it is left out", cause)
    return Pools.of(dataset, [sample for sample in dataset.shifted if not causes[sample.name]], calibrates)


def _briefer(recipe: Recipe) -> Recipe:
    epochs = recipe.max_epochs if recipe.patience else min(recipe.max_epochs, _REWEIGHTER_EPOCHS)
    return recipe.model_copy(update={"max_epochs": epochs})


def _learned(trainings: list[Training]) -> list[Training]:
    for run in dict.fromkeys(training.tagger for training in trainings):
        if run.manifest.status != "ok":
            log.warning("%s is left out, as it %s", run.path.name, run.manifest.status)
    return [training for training in trainings if training.tagger.manifest.status == "ok"]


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
    if setup.reweightings:
        drawn["kappa_closure"] = lambda: figures.closure_figure(taggers)
    if comparisons:
        drawn["kappa_bias"] = lambda: resilience.bias_figure(comparisons)
    rows = [row for tagger in taggers for row in tagger.rows()]
    remove(out, "kappa_closure.p??", "kappa_bias.p??", "kappa_workspaces/*.json")
    written = write_study(out, "kappa", section, rows, drawn)

    kept = [row for tagger in taggers for row in binning.retention_rows(tagger)]
    on_bins = binning.bins_section(kept, setup.bins)
    drawn = {"kappa_bins": lambda: binning.retention_figure(kept)}
    written += write_study(out, "kappa_bins", on_bins, kept, drawn, _edges_and_workspaces(taggers))
    shown = section.model_copy(update={"sentences": section.sentences + on_bins.sentences})
    return Study(shown, rows, [*written, frontier(out).written[-1]])


def _edges_and_workspaces(taggers: list[Tagger]) -> dict[str, object]:
    readings, setup = {tagger.first.run.path.name: tagger.first for tagger in taggers}, taggers[0].first.setup
    counts = setup.jets * np.array([1 - setup.fractions[0], setup.fractions[0]])
    return {"kappa_edges.json": {name: reading.edges.tolist() for name, reading in readings.items()}} | {
        f"kappa_workspaces/{name}.{method}.json": templates.workspace(counts @ templates.shares)
        for name, reading in readings.items()
        for method, ratio in reading.ratios.items()
        if (templates := ratio.templates)
    }
