"""The run folder and its format."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TextIO, TypeVar

from pydantic import BaseModel, ValidationError

from jettag.errors import JettagError
from jettag.files import write_bytes

FORMAT = 1
HASH_LENGTH = 12

Status = Literal["ok", "diverged", "failed to learn"]
SawShifted = Literal["none", "unlabelled", "labelled"]
Record = TypeVar("Record", bound=BaseModel)


class TrainedOn(BaseModel):
    sample: str
    digest: str
    jets: int | None
    labelled: bool


class Config(BaseModel):
    """What was asked for."""

    label: str
    model: dict[str, Any]
    model_version: int
    recipe: dict[str, Any] | None
    objective: dict[str, Any] = {}
    seed: int | None
    data: str
    clustering: dict[str, Any] = {}
    trained_on: list[TrainedOn]
    versions: dict[str, str]

    @property
    def saw_shifted(self) -> SawShifted:
        if len(self.trained_on) == 1:
            return "none"
        return "labelled" if self.trained_on[1].labelled else "unlabelled"

    @property
    def train_jets(self) -> int | None:
        """Set if it trained on only a part of the training jets."""
        return (self.recipe or {}).get("train_jets")


class Manifest(BaseModel):
    """What came of it. It is written last, and marks the run as done."""

    format: int = FORMAT
    status: Status
    parameters: int | None


class _Versioned(BaseModel):
    format: int


@dataclass(frozen=True)
class Run:
    """A run folder, which can be passed wherever a path is expected."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    @property
    def hash(self) -> str:
        return self.path.name.rsplit("-", 1)[-1]

    @property
    def done(self) -> bool:
        return (self.path / "manifest.json").exists()

    @property
    def weights_file(self) -> Path:
        return self.path / "weights.safetensors"

    @property
    def checkpoint_file(self) -> Path:
        return self.path / "checkpoint.safetensors"

    def open_log(self) -> TextIO:
        return (self.path / "train.log").open("a", encoding="utf-8")

    @property
    def source_file(self) -> Path:
        """A copy of the file that defines a user's own model."""
        return self.path / "model.py"

    def scores_file(self, sample: str) -> Path:
        return self.path / "scores" / f"{sample}.parquet"

    @property
    def scores_files(self) -> list[Path]:
        return sorted((self.path / "scores").glob("*.parquet"))

    @cached_property
    def manifest(self) -> Manifest:
        if not self.done:
            cause = "not a finished run: it has no manifest.json" if self.path.exists() else "no such run"
            raise JettagError(f"{self.path}: {cause}")
        if self._read("manifest", _Versioned).format > FORMAT:
            raise JettagError(f"{self.path}: written by a newer jettag; upgrade to read it")
        return self._read("manifest", Manifest)

    @cached_property
    def config(self) -> Config:
        _ = self.manifest  # checks the format first
        return self._read("config", Config)

    def write(self, record: Config | Manifest) -> None:
        name = type(record).__name__.lower()
        write_bytes(self.path / f"{name}.json", f"{record.model_dump_json(indent=2)}\n".encode())

    def _read(self, name: str, kind: type[Record]) -> Record:
        file = self.path / f"{name}.json"
        try:
            return kind.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise JettagError(f"{file}: damaged: {error.errors()[0]['msg']}") from None


def folder_name(label: str, digest: str) -> str:
    return "-".join([*re.findall(r"[a-z0-9][a-z0-9.]*", label.lower()[:80]), digest[:HASH_LENGTH]])


def finished_runs(out: Path) -> list[Run]:
    return [Run(file.parent) for file in sorted(out.glob("runs/*/manifest.json"))]
