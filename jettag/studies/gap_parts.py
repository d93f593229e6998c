"""Split each frontier tagger's gap into difficulty and transfer loss, and find the floor."""

import logging
from itertools import chain
from pathlib import Path

from jettag.data.datasets import choose_data, load_dataset
from jettag.data.samples import Dataset
from jettag.data.splits import TRAIN
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.models import parse_model
from jettag.report.sections import Study, write_study
from jettag.runs.folder import Run
from jettag.runs.launchers import choose_launcher
from jettag.runs.spec import RunSpec
from jettag.settings import Choice
from jettag.studies.comparison import comparisons_on, frontier
from jettag.studies.planning import Plan, choose_machine
from jettag.training.objective import choose_objective
from jettag.training.recipe import Recipe

log = logging.getLogger(__name__)

_FINE_TUNING_RATE = 0.25  # of the recipe's
_ONLY_SHIFTED = {"name": "pooled", "shifted_share": 1}


def difficulty(
    *,
    data: Choice | Path = "bundled",
    out: PathLike = "outputs",
    launcher: Choice = "serial",
    device: str = "auto",
    threads: int | None = None,
    runs_per_gpu: int = 1,
    logger: Choice = "csv",
) -> Study:
    """For the frontier under `out` on `data.adapt_on`. The runs that it trains go to `out`/difficulty."""
    from jettag.report.difficulty import Parts, difficulty_section, floor_figure

    machine = choose_machine(logger, device=device, threads=threads, runs_per_gpu=runs_per_gpu)
    engine, source, helpers = choose_launcher(launcher), choose_data(data), as_path(out) / "difficulty"
    dataset = load_dataset(source).with_shifted()
    if not dataset.adapted.has_both_classes:
        raise JettagError(f"{dataset.adapted.name}: holds one class only, so it has no gap")
    found = comparisons_on(dataset, out, dataset.adapted.name)
    if not found or not found[0].chosen:
        raise JettagError(
            f"{as_path(out)}: has no frontier on the data '{dataset.name}'; give the data= or data.path= "
            "of its benchmark, or run `jettag benchmark` first"
        )
    comparison = found[0]

    twins = {result: _twins(result.run, dataset) for result in comparison.chosen if _is_plain(result.run)}
    strongest = sorted(twins, key=lambda result: result.nominal.validation["auc"].value)[-1:]
    specs = [*chain(*twins.values()), *(_fine_tuned(result.run, dataset) for result in strongest)]
    Plan.of(specs, source, dataset, helpers, machine).finish(engine)
    trained = {
        r.run.hash: r for c in comparisons_on(dataset, helpers, dataset.adapted.name) for r in c.contenders
    }

    parts = []
    for result in comparison.chosen:
        name, family = comparison.names[result], result.run.config.model["name"]
        if family in ("angularity", "multiplicity"):  # nothing is learned, so nothing is lost in transfer
            parts.append(Parts(name, result, result, result))
        elif result not in twins:
            log.warning("%s is left out: it cannot be trained again on shifted jets", name)
        elif all(spec.hash in trained for spec in twins[result]):
            parts.append(Parts(name, result, *(trained[spec.hash] for spec in twins[result])))
        else:
            log.warning("%s is left out: trained again on fewer jets, it failed to learn", name)
    if not parts:
        raise JettagError("no tagger on the frontier could be trained again on shifted jets")
    best = max(
        [*comparison.contenders, *trained.values()],
        key=lambda r: r.shifted.validation["auc"].value if r.shifted else 0,
    )
    assert best.shifted
    reached, section = best.shifted.test["auc"], difficulty_section(comparison, parts, best)
    rows = [part.row() for part in parts]
    figures = {"floor": lambda: floor_figure(comparison, parts, reached)}
    written = write_study(as_path(out), "difficulty", section, rows, figures)
    return Study(section, rows, written + frontier(out).written[-1:])


def _is_plain(run: Run) -> bool:
    return bool(run.config.recipe) and not run.config.objective and run.config.model["name"] != "custom"


def _again(run: Run, dataset: Dataset, objective: Choice, **changes: float) -> RunSpec:
    config = run.config
    recipe = Recipe.parse({**(config.recipe or {}), **changes})
    return RunSpec.plan(
        parse_model(config.model), recipe, config.seed or 0, dataset, choose_objective(objective)
    )


def _twins(run: Run, dataset: Dataset) -> list[RunSpec]:
    """Its model, trained on equally many nominal and shifted jets."""
    sizes = [len(sample.rows(TRAIN)) for sample in (dataset.nominal, dataset.adapted)]
    equal = min(*sizes, run.config.train_jets or sizes[0])
    return [_again(run, dataset, objective, train_jets=equal) for objective in ("labels", _ONLY_SHIFTED)]


def _fine_tuned(run: Run, dataset: Dataset) -> RunSpec:
    rate = (run.config.recipe or {})["learning_rate"] * _FINE_TUNING_RATE
    return _again(run, dataset, _ONLY_SHIFTED | {"start_from": run.path}, learning_rate=rate)
