"""Benchmark jet taggers on both AUC and resilience to the event generator."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jettag import stats as stats
    from jettag.data.datasets import BUNDLED as BUNDLED
    from jettag.data.jets import Jets as Jets
    from jettag.data.readers import read_jets as read_jets
    from jettag.errors import JettagError as JettagError
    from jettag.runs.trained import load_tagger as load_tagger
    from jettag.studies.adding import add as add
    from jettag.studies.benchmarking import benchmark as benchmark
    from jettag.studies.benchmarking import train as train
    from jettag.studies.comparison import frontier as frontier
    from jettag.studies.data_files import convert as convert
    from jettag.studies.data_files import download as download
    from jettag.studies.data_files import inspect as inspect
    from jettag.studies.distillation import distill as distill
    from jettag.studies.exporting import export as export
    from jettag.studies.gap_parts import difficulty as difficulty
    from jettag.studies.generation import generate as generate
    from jettag.studies.kappa_study import kappa as kappa
    from jettag.studies.scoring import score as score

# Imported on first use, so that `jettag --help` and `jettag.stats` do not wait for torch.
_HOMES = {
    "BUNDLED": "data.datasets",
    "Jets": "data.jets",
    "JettagError": "errors",
    "benchmark": "studies.benchmarking",
    "add": "studies.adding",
    "export": "studies.exporting",
    "difficulty": "studies.gap_parts",
    "distill": "studies.distillation",
    "convert": "studies.data_files",
    "download": "studies.data_files",
    "generate": "studies.generation",
    "inspect": "studies.data_files",
    "frontier": "studies.comparison",
    "kappa": "studies.kappa_study",
    "load_tagger": "runs.trained",
    "read_jets": "data.readers",
    "score": "studies.scoring",
    "train": "studies.benchmarking",
}
__all__ = [*_HOMES, "stats"]


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("jettag.stats")
    if name not in _HOMES:
        raise AttributeError(f"module 'jettag' has no attribute {name!r}")
    return getattr(import_module(f"jettag.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
