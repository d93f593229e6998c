"""A user's own torch.nn.Module."""

import importlib.util
import inspect
import sys
from collections.abc import Collection, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Literal, Self, cast
from unittest.mock import patch

import torch
from pydantic import Field
from torch import Tensor, nn
from xxhash import xxh3_64_hexdigest

from jettag.data.batch import Batch, Packed, Padded
from jettag.data.preprocessing import AnyBatch, centre
from jettag.errors import JettagError, blame
from jettag.files import as_path
from jettag.models.base import Model, Tagger

_COMPUTED = ("z", "dy", "dphi", "pt", "y", "phi")


class Wrapped(Tagger):
    mixes_jets = True  # for all we know
    piece_particles = 20_000

    def __init__(self, module: nn.Module, packed: bool, columns: list[str]) -> None:
        super().__init__()
        self.module, self.packed, self.columns = module, packed, columns
        self.runs_padded = not packed
        self.extras = tuple(name for name in columns if name not in _COMPUTED)

    def prepare(self, raw: AnyBatch) -> AnyBatch:
        _require(self.extras, raw.columns)
        return centre(raw).without(*(name for name in ("pt", "y", "phi") if name not in self.columns))

    def forward(self, batch: Batch) -> Tensor:
        particles = torch.stack([batch[name].float() for name in self.columns], -1)
        if isinstance(batch, Padded):
            jets = batch.mask.shape[0]
            output = self.module(batch.slotted(particles, particles.shape[1]), batch.mask)
        else:
            assert isinstance(batch, Packed)
            jets, slots = len(batch), int(batch.counts.max(initial=1))
            if self.packed:
                output = self.module(particles, batch.jet, jets)
            else:
                mask = torch.arange(slots, device=batch.device) < batch.bounds.diff()[:, None]
                output = self.module(batch.slotted(particles, slots), mask)
        if output.shape not in ((jets,), (jets, 1), (jets, 2)):
            raise JettagError(
                f"{type(self.module).__name__} must give a logit per jet, not {tuple(output.shape)}"
            )
        logits: Tensor = output[:, 1] - output[:, 0] if output.shape[1:] == (2,) else output.reshape(-1)
        return logits


def _require(extras: Collection[str], columns: Collection[str]) -> None:
    if missing := [name for name in extras if name not in columns]:
        raise JettagError(f"the model needs the particle column {missing[0]}; see read.extras")


class Custom(Model):
    file: Path
    source_digest: str
    class_name: str
    module_name: str | None = None
    """Set if the class was named by an import path, and not by its file."""
    arguments: dict[str, Any] = {}  # noqa: RUF012
    inputs: Literal["padded", "packed"] = "padded"
    columns: Annotated[list[str], Field(min_length=1)] = ["z", "dy", "dphi"]  # noqa: RUF012
    title: str | None = None

    @classmethod
    def from_target(cls, options: Mapping[str, Any]) -> Self:
        """`_target_` is `file.py:Class`, `module.Class` or the class. Unknown keys go to its constructor."""
        own = {key: options[key] for key in ("inputs", "columns", "title") if options.get(key) is not None}
        arguments = {
            k: v for k, v in options.items() if k not in ("_target_", "name", "inputs", "columns", "title")
        }
        if not (target := options.get("_target_")):
            raise JettagError("model=custom needs model._target_=FILE.py:CLASS")
        with blame(target, Exception):
            if isinstance(target, str) and ".py:" in target:
                path, class_name = target.rsplit(":", 1)
                file, module_name = as_path(path).absolute(), None
            else:
                with patch.object(sys, "path", [*sys.path, str(Path.cwd())]):
                    found = resolve_name(target) if isinstance(target, str) else target
                file, module_name, class_name = Path(inspect.getfile(found)), found.__module__, found.__name__
            place = {"file": file, "module_name": module_name, "class_name": class_name}
            digest = xxh3_64_hexdigest(file.read_bytes())
            model = cls.parse(
                {"name": "custom", "source_digest": digest, "arguments": arguments} | place | own, "model"
            )
            inspect.signature(model._class()).bind(**arguments)
            with blame(f"with inputs={model.inputs}, forward", TypeError):
                inspect.signature(model._class().forward).bind(*range(4 if model.inputs == "packed" else 3))
        return model

    @property
    def label(self) -> str:
        return self.title or " ".join([self.class_name, *(f"{k}={v}" for k, v in self.arguments.items())])

    @property
    def identity(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"file", "module_name", "title"})

    def is_in(self, file: Path) -> bool:
        return file.is_file() and xxh3_64_hexdigest(file.read_bytes()) == self.source_digest

    def check_columns(self, columns: Collection[str]) -> None:
        _require([name for name in self.columns if name not in _COMPUTED], columns)

    def build(self, rich_inputs: bool) -> Tagger:
        return Wrapped(self._class()(**self.arguments), self.inputs == "packed", self.columns)

    def _class(self) -> type[nn.Module]:
        if not self.is_in(self.file):
            raise JettagError(f"{self.file} has changed since this run was planned")
        main = sys.modules["__main__"]
        if self.module_name == "__main__" and self.is_in(Path(getattr(main, "__file__", ""))):
            return cast(type[nn.Module], getattr(main, self.class_name))  # importing would rerun the script
        # Its own name keeps an edited file apart from the version that Python has imported before.
        package = (self.module_name or "").rpartition(".")[0]
        name = f"{package}.jettag_{self.source_digest}".lstrip(".")
        if name not in sys.modules:
            spec = importlib.util.spec_from_file_location(name, self.file)
            assert spec
            sys.modules[name] = module = importlib.util.module_from_spec(spec)
            try:
                with patch.object(
                    sys,
                    "path",
                    [*sys.path, str(self.file.parents[len(package.split(".")) if package else 0])],
                ):
                    exec(compile(self.file.read_bytes(), self.file, "exec"), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
        found = getattr(sys.modules[name], self.class_name, None)
        if not (isinstance(found, type) and issubclass(found, nn.Module)):
            raise JettagError(f"{self.file} has no torch.nn.Module called {self.class_name}")
        return found
