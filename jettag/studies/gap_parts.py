"""Split each frontier tagger's gap into difficulty and transfer loss, and find the floor."""

import logging
from pathlib import Path

from jettag.data.datasets import choose_data, load_dataset
from jettag.data.splits import TRAIN
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.models import parse_model
from jettag.report.sections import Study, write_study
from jettag.runs.launchers import choose_launcher
from jettag.runs.spec import RunSpec
from jettag.settings import Choice
from jettag.studies.comparison import comparisons_on, frontier
from jettag.studies.planning import Plan, choose_machine
from jettag.training.objective import choose_objective
from jettag.training.recipe import Recipe

log = logging.getLogger(__name__)

_FINE_TUNING_RATE = 0.25  # of the recipe's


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
    found = comparisons_on(dataset, out, dataset.adapted.name)
    if not found or not found[0].chosen:
        raise JettagError(f"{as_path(out)}: has no frontier on this data; run `jettag benchmark` first")
    comparison, equal = (
        found[0],
        min(len(sample.rows(TRAIN)) for sample in (dataset.nominal, dataset.adapted)),
    )

    only_shifted, twins, fine_tuned = {"name": "pooled", "shifted_share": 1}, {}, []
    for result in comparison.chosen:
        config = result.run.config
        if (
            config.recipe
            and config.seed is not None
            and not config.objective
            and config.model["name"] != "custom"
        ):
            model, recipe = parse_model(config.model), Recipe.parse(config.recipe)
            fewer = recipe.model_copy(update={"train_jets": min(equal, recipe.train_jets or equal)})
            objectives = (choose_objective("labels"), choose_objective(only_shifted))
            twins[result] = [RunSpec.plan(model, fewer, config.seed, dataset, o) for o in objectives]
            gentle = recipe.model_copy(update={"learning_rate": recipe.learning_rate * _FINE_TUNING_RATE})
            onward = choose_objective(only_shifted | {"start_from": result.run.path})
            fine_tuned.append(
                (
                    result.nominal.validation["auc"].value,
                    RunSpec.plan(model, gentle, config.seed, dataset, onward),
                )
            )
    strongest = [max(fine_tuned, key=lambda entry: entry[0])[1]] if fine_tuned else []
    Plan.of(
        [*(spec for pair in twins.values() for spec in pair), *strongest], source, dataset, helpers, machine
    ).finish(engine)

    trained = {
        r.run.hash: r for c in comparisons_on(dataset, helpers, dataset.adapted.name) for r in c.results
    }
    parts = []
    for result in comparison.chosen:
        name, family = comparison.names[result], result.run.config.model["name"]
        if result in twins:
            parts.append(Parts(name, result, *(trained[spec.hash] for spec in twins[result])))
        elif family in ("angularity", "multiplicity"):  # nothing is learned, so nothing is lost in transfer
            parts.append(Parts(name, result, result, result))
        else:
            log.warning("%s is left out: it cannot be trained again on shifted jets", name)
    if not parts:
        raise JettagError("no tagger on the frontier can be trained again on shifted jets")
    best = max(
        [*comparison.contenders, *trained.values()],
        key=lambda r: r.shifted.validation["auc"].value if r.shifted else 0,
    )
    assert best.shifted
    reached, section, rows = (
        best.shifted.test["auc"],
        difficulty_section(comparison, parts, best),
        [p.row() for p in parts],
    )
    written = write_study(
        as_path(out), "difficulty", section, rows, {"floor": lambda: floor_figure(comparison, parts, reached)}
    )
    return Study(section, rows, written + frontier(out).written[-1:])
