"""The one step of every study: make sure that this run is done."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from safetensors.torch import save

from jettag.data.samples import Dataset, Sample
from jettag.errors import blame
from jettag.files import write_bytes, write_csv
from jettag.models.base import Tagger
from jettag.models.custom import Custom
from jettag.runs.folder import Config, Manifest, Run
from jettag.runs.held_out import judge
from jettag.runs.scores import has_scored, jet_table, make_room, read_logits, write_scores
from jettag.runs.spec import RunSpec
from jettag.runs.teachers import sources_of, starting_weights
from jettag.runs.trained import TrainedTagger, restore
from jettag.training.fit import Course, fit_feature, fit_network
from jettag.training.state import Epoch, snapshot

log = logging.getLogger(__name__)

LoggerOptions = Mapping[str, Any] | None


def folder_of(spec: RunSpec, out: Path) -> Run:
    return Run(min(out.glob(f"runs/*-{spec.hash}"), default=out / "runs" / spec.name))


def state_of(run: Run, dataset: Dataset) -> str:
    if run.done:
        return "to score" if _unscored(run, dataset) else "done"
    return "to resume" if run.checkpoint_file.exists() else "to train"


def ensure_run(
    spec: RunSpec,
    dataset: Dataset,
    out: Path,
    device: torch.device,
    logger: LoggerOptions = None,
    train_elsewhere: Callable[[], None] | None = None,
) -> Run:
    """Train and score whatever is missing. A finished run is only read."""
    run = folder_of(spec, out)
    if state_of(run, dataset) == "done":
        if run.config.label != spec.label:  # a user's model has a new title
            run.write(run.config.model_copy(update={"label": spec.label}))
        return Run(run.path)
    with _locked(run):
        if not run.done:
            started = time.perf_counter()
            _describe(run, spec, dataset)
            if train_elsewhere and spec.recipe:
                train_elsewhere()
            _finish(run, spec, dataset, device, *fit_into(run, spec, dataset, device, logger), started)
        elif unscored := _unscored(run, dataset):
            _score(run, restore(run, spec.model, device), dataset, unscored)
    return run


@contextmanager
def _locked(run: Run) -> Iterator[None]:
    run.path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run.path / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.info("%s: waiting for another process to finish it", run.path.name)
        held = lock.acquire()
    with held:
        for leftover in run.path.rglob(".*.part"):
            leftover.unlink()
        yield


def _unscored(run: Run, dataset: Dataset) -> list[Sample]:
    return [sample for sample in dataset.samples if not has_scored(run, sample)]


def _score(run: Run, tagger: TrainedTagger, dataset: Dataset, samples: list[Sample]) -> None:
    for sample in samples:
        with blame(sample.name):
            logits = tagger.score(sample.jets)
        make_room(run, sample, dataset.name)
        write_scores(run.scores_file(sample.name), jet_table(sample, dataset.name), logits)


def _note(run: Run, line: str) -> None:
    with run.open_log() as file:
        print(line, file=file)


def fit_into(
    run: Run,
    spec: RunSpec,
    dataset: Dataset,
    device: torch.device,
    logger: LoggerOptions,
    rank: tuple[int, int] = (0, 1),
) -> tuple[Tagger, list[Epoch]]:
    """`rank` is this process's number, and the count of those that train together."""
    if spec.recipe is None or spec.seed is None:
        return fit_feature(spec.model, dataset.nominal, device), []

    def report(epoch: Epoch) -> None:
        _note(run, ", ".join(f"{key} {value:.5g}" for key, value in epoch._asdict().items()))

    logger = logger and {"save_dir": str(run.path / "logs"), **logger}
    objective = spec.objective
    course = Course(
        spec.model,
        spec.recipe,
        spec.seed,
        sources_of(objective, dataset),
        objective,
        starting_weights(objective),
    )
    return fit_network(course, device, run.checkpoint_file, report, logger, rank)


def _describe(run: Run, spec: RunSpec, dataset: Dataset) -> None:
    config = Config(
        label=spec.label,
        model=spec.model.model_dump(mode="json"),
        model_version=spec.model.version,
        recipe=spec.recipe.model_dump() if spec.recipe else None,
        objective=spec.objective.identity,
        seed=spec.seed,
        data=dataset.name,
        clustering=dataset.clustering,
        trained_on=spec.trained_on,
        versions={package: version(package) for package in ("jettag", "torch", "lightning", "numpy")},
    )
    run.write(config)
    if isinstance(spec.model, Custom):
        shutil.copyfile(spec.model.file, run.source_file)
    _note(run, "resuming" if run.checkpoint_file.exists() else "starting")


def _finish(
    run: Run,
    spec: RunSpec,
    dataset: Dataset,
    device: torch.device,
    tagger: Tagger,
    history: list[Epoch],
    started: float,
) -> None:
    if history:
        write_csv(run.path / "history.csv", [epoch._asdict() for epoch in history])
    write_bytes(run.weights_file, save(snapshot(tagger)))
    _score(run, TrainedTagger(tagger, device), dataset, dataset.samples)
    status, auc = judge(
        jet_table(dataset.nominal, dataset.name), read_logits(run.scores_file(dataset.nominal.name))
    )
    reached = f"validation AUC {auc:.4f}"
    if spec.objective.reweights:  # there may be nothing to learn
        status, reached = "ok", f"{len(history)} epochs"
    if history and history[-1].diverged:
        status = "diverged"
    _note(run, outcome := f"{status}, {reached}, {time.perf_counter() - started:.1f} s on {device}")
    run.write(Manifest(status=status, parameters=sum(weights.numel() for weights in tagger.parameters())))
    run.checkpoint_file.unlink(missing_ok=True)
    log.info("%s: %s", run.config.label, outcome)
