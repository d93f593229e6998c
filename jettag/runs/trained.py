"""A finished run's tagger."""

import logging
from dataclasses import dataclass

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from jettag.data.jets import MAX_PARTICLES, Array, Jets
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path
from jettag.models import parse_model
from jettag.models.base import Model, Tagger
from jettag.models.custom import Custom
from jettag.runs.folder import Run
from jettag.training.devices import choose_device
from jettag.training.scoring import score_jets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainedTagger:
    module: Tagger
    device: torch.device

    def score(self, jets: Jets) -> Array:
        """One logit per jet, in order. Higher is more signal-like."""
        self.report_cuts(self.cuts(jets))
        return score_jets(self.module, jets, self.device)

    def cuts(self, jets: Jets) -> int:
        """How many of the jets are longer than it keeps."""
        return int((jets.counts > (self.module.max_particles or MAX_PARTICLES)).sum())

    def report_cuts(self, count: int) -> None:
        if count:
            log.warning("%d jets were cut to their %d leading particles", count, self.module.max_particles)


def load_tagger(run_dir: PathLike, device: str = "auto", trust_code: bool = False) -> TrainedTagger:
    """The tagger of a finished run, with its preprocessing.

    A user's own model is built from its original file. If that has moved or changed,
    `trust_code` allows running the copy in the run folder.
    """
    run, place = Run(as_path(run_dir)), choose_device(device)
    config = run.config
    with blame(run.path):
        if config.model["name"] == "added":
            raise JettagError("holds scores that were made elsewhere, and no model")
        model = parse_model(config.model)
        if config.model_version != model.version:
            raise JettagError(f"holds version {config.model_version} of {model.name}, not {model.version}")
        if isinstance(model, Custom) and not _has_own_source(model, run):
            if trust_code is not True:
                raise JettagError(
                    f"{model.file} has moved or changed; trust_code=true runs the copy, {run.source_file}"
                )
            model = model.model_copy(update={"file": run.source_file.absolute(), "module_name": None})
    return restore(run, model, place)


def _has_own_source(model: Custom, run: Run) -> bool:
    """Code that arrived with a run folder is not the user's own."""
    with_the_runs = model.file.resolve().is_relative_to(run.path.resolve())
    return model.file.is_absolute() and not with_the_runs and model.is_in(model.file)


def restore(run: Run, model: Model, device: torch.device) -> TrainedTagger:
    recipe = run.config.recipe
    with blame(run.path, SafetensorError, RuntimeError), torch.random.fork_rng(devices=[]):
        module = model.build(rich_inputs=bool(recipe and recipe["rich_inputs"]))
        module.load_state_dict(load(run.weights_file.read_bytes()))
    return TrainedTagger(module.eval(), device)
