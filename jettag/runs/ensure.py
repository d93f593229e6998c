"""The one step of every study: make sure that this run is done."""

import logging
import time
from importlib.metadata import version
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from safetensors.torch import save

from jettag.data.samples import Dataset, Sample
from jettag.data.splits import TRAIN
from jettag.errors import blame
from jettag.files import write_bytes, write_csv
from jettag.runs.folder import Config, Manifest, Run, Status, TrainedOn
from jettag.runs.scores import Origin, read_origin, read_scores, write_scores
from jettag.runs.spec import RunSpec
from jettag.runs.trained import TrainedTagger, load_tagger
from jettag.training.fit import fit_feature, fit_network
from jettag.training.state import Epoch, snapshot

log = logging.getLogger(__name__)

_ROUNDING = 1e-9
LEARNED_SIGMAS = 3
"""How many errors above 0.5 a validation AUC must lie."""


def ensure_run(spec: RunSpec, dataset: Dataset, out: Path, device: torch.device) -> Run:
    """Train and score whatever is missing. A finished run is only read."""
    run = Run(min(out.glob(f"runs/*-{spec.hash}"), default=out / "runs" / spec.name))
    if run.done and not _unscored(run, dataset):
        return run
    run.path.mkdir(parents=True, exist_ok=True)
    lock = FileLock(run.path / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("%s: waiting for another process to finish it", run.path.name)
        lock.acquire()
    try:
        for leftover in run.path.rglob(".*.part"):
            leftover.unlink()
        if not run.done:
            _train(run, spec, dataset, device)
        elif unscored := _unscored(run, dataset):
            _score(run, load_tagger(run, str(device)), unscored)
    finally:
        lock.release()
    return run


def _unscored(run: Run, dataset: Dataset) -> list[Sample]:
    return [
        sample
        for sample in dataset.samples
        if not (file := run.scores_file(sample.name)).exists() or read_origin(file) != Origin.of(sample)
    ]


def _score(run: Run, tagger: TrainedTagger, samples: list[Sample]) -> None:
    for sample in samples:
        with blame(sample.name):
            write_scores(run.scores_file(sample.name), sample, tagger.score(sample.jets))


def _train(run: Run, spec: RunSpec, dataset: Dataset, device: torch.device) -> None:
    nominal, checkpoint, started = dataset.nominal, run.path / "checkpoint.safetensors", time.perf_counter()
    run.write(_config(spec, dataset))
    with (run.path / "train.log").open("a", encoding="utf-8", buffering=1) as log_file:

        def report(epoch: Epoch) -> None:
            print(", ".join(f"{key} {value:.5g}" for key, value in epoch._asdict().items()), file=log_file)

        print("resuming" if checkpoint.exists() else "starting", "on", device, file=log_file)
        history: list[Epoch] = []
        if spec.recipe is None or spec.seed is None:
            tagger = fit_feature(spec.model, nominal, device)
        else:
            tagger, history = fit_network(
                spec.model, spec.recipe, spec.seed, nominal, device, checkpoint, report
            )
            write_csv(run.path / "history.csv", [epoch._asdict() for epoch in history])
        write_bytes(run.weights_file, save(snapshot(tagger)))
        _score(run, TrainedTagger(tagger, device), dataset.samples)

        auc = read_scores(run.scores_file(nominal.name)).validation.auc()
        status: Status = (
            "ok" if auc.value - 0.5 > LEARNED_SIGMAS * max(auc.error, _ROUNDING) else "failed to learn"
        )
        if history and history[-1].diverged:
            status = "diverged"
        outcome = f"{status}, validation AUC {auc:.4f}, {time.perf_counter() - started:.1f} s"
        print(outcome, file=log_file)
    run.write(Manifest(status=status, parameters=sum(weights.numel() for weights in tagger.parameters())))
    checkpoint.unlink(missing_ok=True)
    log.info("%s: %s", spec.model.label, outcome)


def _config(spec: RunSpec, dataset: Dataset) -> Config:
    jets = (spec.recipe and spec.recipe.train_jets) or len(dataset.nominal.rows(TRAIN))
    return Config(
        label=spec.model.label,
        model=spec.model.model_dump(),
        model_version=spec.model.version,
        recipe=spec.recipe.model_dump() if spec.recipe else None,
        seed=spec.seed,
        data=dataset.name,
        trained_on=[
            TrainedOn(sample=dataset.nominal.name, digest=spec.data_digest, jets=jets, labelled=True)
        ],
        versions={package: version(package) for package in ("jettag", "torch", "lightning", "numpy")},
    )
