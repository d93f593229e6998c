"""A trained tagger as an ONNX file, with its preprocessing."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from jettag.data.batch import Padded
from jettag.errors import JettagError, needs_extra
from jettag.files import PathLike, as_path, with_suffix, write_bytes
from jettag.models.base import Tagger
from jettag.runs.trained import load_tagger


class _FromRawParticles(nn.Module):
    def __init__(self, tagger: Tagger) -> None:
        super().__init__()
        self.tagger = tagger

    def forward(self, particles: Tensor) -> Tensor:
        return self.tagger.forward(self.tagger.prepare(Padded.of(particles)))  # type: ignore[no-any-return]


def export(run: PathLike, output: PathLike = "model.onnx", *, trust_code: bool = False) -> Path:
    """Input `particles`: (jets, slots, 3) of raw pT, y, phi; float32, zero-padded. Output `logit`."""
    target, tagger = with_suffix(output, ".onnx"), load_tagger(run, "cpu", trust_code).module
    if not tagger.runs_padded or tagger.extras:
        raise JettagError(
            f"{as_path(run)}: only a tagger that takes padded pT, y and phi alone can be exported"
        )
    with needs_extra("onnx"):
        import onnxscript  # noqa: F401
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _FromRawParticles(tagger).eval(),
            (torch.ones(5, 11, 3),),
            input_names=["particles"],
            output_names=["logit"],
            dynamic_shapes=[{0: "jets", 1: "slots"}],
            dynamo=True,
            verbose=False,
        )
    assert program
    write_bytes(target, program.model_proto.SerializeToString())
    return target
