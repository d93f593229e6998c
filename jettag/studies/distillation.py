"""Distil a teacher into students, each beside a baseline of the same architecture and seed."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jettag.data.datasets import choose_data, load_dataset
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.models import choose_model
from jettag.models.base import Model
from jettag.report.sections import Study, write_study
from jettag.runs.folder import Run
from jettag.runs.launchers import choose_launcher
from jettag.runs.spec import RunSpec
from jettag.runs.teachers import mean_logits
from jettag.settings import Choice
from jettag.studies.comparison import comparisons_on, frontier
from jettag.studies.planning import Plan, choose_machine, repeated
from jettag.studies.scans import Scan, expand_scan
from jettag.training.objective import choose_objective
from jettag.training.recipe import Recipe, choose_recipe


def distill(
    teacher: PathLike | Sequence[PathLike] | None = None,
    students: Scan = "students",
    *,
    model: Choice = "teacher",
    temperature: float = 1,
    hard_share: float = 0,
    shifted: str = "none",
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    seed: int = 0,
    seeds: int = 3,
    out: PathLike = "outputs",
    launcher: Choice = "serial",
    device: str = "auto",
    threads: int | None = None,
    runs_per_gpu: int = 1,
    logger: Choice = "csv",
) -> Study:
    """`teacher` is a run or a list of runs. Without one, `model` is trained or reused as the teacher."""
    from jettag.report.distillation import Student, arrow_figure, contour_figure, distillation_section

    machine = choose_machine(logger, device=device, threads=threads, runs_per_gpu=runs_per_gpu)
    engine, training, source = choose_launcher(launcher), choose_recipe(recipe), choose_data(data)
    options = {"name": "distill", "temperature": temperature, "hard_share": hard_share, "shifted": shifted}
    objective = choose_objective(options | {"teacher": teacher or "to be trained"})
    entries, dataset = expand_scan(students, training), load_dataset(source).with_shifted()
    if others := [m.label for m, _, own in entries if not m.trainable or own.identity]:
        raise JettagError(
            f"{others[0]} cannot be a student: it must be a network, with no objective of its own"
        )
    if not any(sample.has_both_classes for sample in dataset.shifted):
        raise JettagError(
            f"{dataset.name}: no shifted sample holds both classes, so there is no gap to compare"
        )

    def plan(specs: Sequence[RunSpec]) -> Plan:
        return Plan.of(specs, source, dataset, out, machine)

    if not teacher:
        (own,) = plan([RunSpec.plan(choose_model(model), training, seed, dataset)]).finish(engine)
        objective = objective.model_copy(update={"teacher": [own.path]})

    def with_baselines(student: Model, own: Recipe) -> list[tuple[RunSpec, RunSpec]]:
        baseline, taught = (RunSpec.plan(student, own, seed, dataset, o) for o in (None, objective))
        return list(zip(repeated([baseline], seeds), repeated([taught], seeds), strict=True))

    specs = [with_baselines(student, own) for student, own, _ in entries]
    experts = [RunSpec.plan(m, r, seed, dataset) for m, r, _ in expand_scan("experts", training)]
    everything = plan([*experts, *(spec for pairs in specs for pair in pairs for spec in pair)])
    everything.finish(engine)

    teachers, samples = [Run(path) for path in objective.teacher], {s.name: s for s in dataset.samples}
    logits, judged = cache(lambda name: mean_logits(teachers, samples[name], dataset.nominal)), []
    for comparison in comparisons_on(dataset, out):
        by_hash = {result.run.hash: result for result in comparison.contenders}
        for pairs in specs:
            found = [
                (by_hash[a.hash], by_hash[b.hash]) for a, b in pairs if {a.hash, b.hash} <= by_hash.keys()
            ]
            judged.append(Student(pairs[0][0].label, comparison, found, logits))
    rows = sorted((student.row() for student in judged), key=len, reverse=True)
    section = distillation_section(" + ".join(run.config.label for run in teachers), judged)
    figures = {
        "distill_contours": lambda: contour_figure(judged),
        "distill_arrows": lambda: arrow_figure(judged),
    }
    written = write_study(as_path(out), "distill", section, rows, figures)
    return Study(section, rows, written + frontier(out).written[-1:])
