"""A finished run's tagger."""

from dataclasses import dataclass

import torch
from safetensors import SafetensorError
from safetensors.torch import load

from jettag.data.jets import Array, Jets
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path
from jettag.models import parse_model
from jettag.models.base import Tagger
from jettag.runs.folder import Run
from jettag.training.devices import choose_device
from jettag.training.scoring import score_jets


@dataclass(frozen=True)
class TrainedTagger:
    module: Tagger
    device: torch.device

    def score(self, jets: Jets) -> Array:
        """One logit per jet, in order. Higher is more signal-like."""
        return score_jets(self.module, jets, self.device)


def load_tagger(run_dir: PathLike, device: str = "auto") -> TrainedTagger:
    """The tagger of a finished run, with its preprocessing."""
    run = Run(as_path(run_dir))
    config = run.config
    with blame(run.path, SafetensorError, RuntimeError), torch.random.fork_rng(devices=[]):
        model = parse_model(config.model)
        if config.model_version != model.version:
            raise JettagError(f"holds version {config.model_version} of {model.name}, not {model.version}")
        module = model.build(rich_inputs=bool(config.recipe and config.recipe["rich_inputs"]))
        module.load_state_dict(load(run.weights_file.read_bytes()))
    return TrainedTagger(module.eval(), choose_device(device))
