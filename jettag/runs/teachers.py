"""What an objective takes from samples and from other runs."""

import numpy as np
from safetensors.torch import load
from torch import Tensor

from jettag.data.jets import Array
from jettag.data.samples import Dataset, Sample
from jettag.data.splits import TRAIN, VALIDATION
from jettag.errors import JettagError
from jettag.runs.folder import Run, TrainedOn
from jettag.runs.scores import logits_on
from jettag.stats import Calibration
from jettag.training.lessons import Source
from jettag.training.objective import Objective


def sources_of(objective: Objective, dataset: Dataset) -> list[Source]:
    teachers = [Run(path) for path in objective.teacher]
    shares = [(dataset.nominal, 1.0)]
    if objective.shifted != "none":
        shares = [(dataset.nominal, 1 - objective.shifted_share), (dataset.adapted, objective.shifted_share)]
    only_label = None if objective.reweights is None else int(objective.reweights == "signal")
    return [
        Source(
            sample,
            share,
            sample is not dataset.nominal,
            mean_logits(teachers, sample, dataset.nominal) if teachers else None,
            only_label,
        )
        for sample, share in shares
        if share
    ]


def mean_logits(runs: list[Run], sample: Sample, nominal: Sample) -> Array:
    logits: Array = np.mean([_teaching(run, sample, nominal) for run in runs], axis=0)
    return logits


def _teaching(run: Run, sample: Sample, nominal: Sample) -> Array:
    """A score that no network here has made need not be a logit, so it is calibrated on validation jets."""
    if run.manifest.status != "ok":
        raise JettagError(f"{run.path}: cannot teach, as it {run.manifest.status}")
    if np.isnan(logits := logits_on(run, sample)).any():
        raise JettagError(f"{run.path}: has no scores of the {sample.name} training jets, so it cannot teach")
    if run.config.recipe:
        return logits
    rows = nominal.rows(VALIDATION)
    calibration = Calibration.fit(
        nominal.label[rows], logits_on(run, nominal)[rows], weights=nominal.jets.weight[rows]
    )
    return calibration.log_ratio(logits)


def samples_seen(objective: Objective, dataset: Dataset, train_jets: int | None) -> list[TrainedOn]:
    """The nominal sample, then the shifted one if this run, a teacher or its starting point trains on it."""
    counts = {
        source.sample.name: len(source.rows(TRAIN, train_jets)) for source in sources_of(objective, dataset)
    }
    ways = {objective.shifted}
    for path in [*objective.teacher, *filter(None, [objective.start_from])]:
        config = Run(path).config
        allowed = [dataset.nominal] + ([dataset.adapted] if config.saw_shifted != "none" else [])
        if [seen.digest for seen in config.trained_on] != [sample.jets.digest for sample in allowed]:
            raise JettagError(f"{path}: was trained on other samples, which may hold these test jets")
        ways.add(config.saw_shifted)
    samples = [(dataset.nominal, True)] + (
        [(dataset.adapted, "labelled" in ways)] if ways != {"none"} else []
    )
    return [
        TrainedOn(
            sample=sample.name, digest=sample.jets.digest, jets=counts.get(sample.name, 0), labelled=labelled
        )
        for sample, labelled in samples
    ]


def starting_weights(objective: Objective) -> dict[str, Tensor] | None:
    return load(Run(objective.start_from).weights_file.read_bytes()) if objective.start_from else None
