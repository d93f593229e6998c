"""Train one tagger, or a scan of them."""

import logging
from contextlib import suppress
from pathlib import Path

from jettag.data.datasets import choose_data, load_dataset
from jettag.data.samples import Dataset
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.models import choose_model
from jettag.models.base import Model
from jettag.runs.folder import Run
from jettag.runs.launchers import choose_launcher
from jettag.runs.spec import RunSpec
from jettag.settings import Choice
from jettag.studies.comparison import Frontier, frontier
from jettag.studies.planning import Plan, choose_machine, raise_failures, repeated
from jettag.studies.scans import Scan, expand_scan, is_preset
from jettag.training.objective import choose_objective
from jettag.training.recipe import choose_recipe

log = logging.getLogger(__name__)


def train(
    model: Choice = "pfn",
    *,
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    objective: Choice = "labels",
    seed: int = 0,
    out: PathLike = "outputs",
    device: str = "auto",
    devices: int = 1,
    threads: int | None = None,
    runs_per_gpu: int = 1,
    logger: Choice = "csv",
) -> Run:
    """Train one tagger on the nominal sample and score every sample, unless that is done already."""
    machine = choose_machine(
        logger, device=device, devices=devices, threads=threads, runs_per_gpu=runs_per_gpu
    )
    tagger, training, source = choose_model(model), choose_recipe(recipe), choose_data(data)
    dataset = load_dataset(source)
    (job,) = Plan.of(
        [RunSpec.plan(tagger, training, seed, dataset, choose_objective(objective))],
        source,
        dataset,
        out,
        machine,
    ).jobs
    return Run(as_path(out) / "runs" / job.do(dataset).path.name)


def benchmark(
    scan: Scan = "quick",
    *,
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    seed: int = 0,
    seeds: int = 1,
    out: PathLike = "outputs",
    launcher: Choice = "serial",
    device: str = "auto",
    threads: int | None = None,
    runs_per_gpu: int = 1,
    logger: Choice = "csv",
    dry_run: bool = False,
) -> Frontier | Plan:
    """Train a scan, score every sample, and write the frontier of all runs under `out`.

    If runs fail, the others are finished and reported before the error is raised.
    With `dry_run`, it only returns what is done and what is left.
    """
    machine = choose_machine(logger, device=device, threads=threads, runs_per_gpu=runs_per_gpu)
    engine, source = choose_launcher(launcher), choose_data(data)
    entries = expand_scan(scan, choose_recipe(recipe))
    if type(dry_run) is not bool:
        raise JettagError(f"dry_run={dry_run}: must be true or false")
    dataset = load_dataset(source).with_shifted()
    if is_preset(scan):
        entries = [entry for entry in entries if _applies(entry.model, dataset)]
    first = [
        RunSpec.plan(model, training, seed, dataset, objective) for model, training, objective in entries
    ]
    plan = Plan.of(repeated(first, seeds), source, dataset, out, machine)
    if dry_run:
        return plan
    if failures := plan.carry_out(engine):
        with suppress(JettagError, OSError):  # whatever stopped the runs may stop this too
            log.info("the finished runs are in %s", frontier(out).written[-1])
        raise_failures(failures, len(plan.jobs))
    return frontier(out)


def _applies(model: Model, dataset: Dataset) -> bool:
    try:
        for sample in dataset.samples:
            model.check_columns(sample.jets.particles)
    except JettagError as error:
        log.warning("%s is left out of the scan: %s", model.label, error)
        return False
    return True
