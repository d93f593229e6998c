"""Train one tagger, or a scan of them."""

from pathlib import Path

from jettag.data.samples import load_dataset
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.models import choose_model
from jettag.models.base import Model
from jettag.progress import progress
from jettag.runs.ensure import ensure_run
from jettag.runs.folder import Run
from jettag.runs.spec import RunSpec
from jettag.settings import Choice
from jettag.studies.comparison import Frontier, frontier
from jettag.studies.scans import Scan, expand_scan
from jettag.training.devices import choose_device
from jettag.training.recipe import choose_recipe


def train(
    model: Choice = "pfn",
    *,
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    seed: int = 0,
    out: PathLike = "outputs",
    device: str = "auto",
) -> Run:
    """Train one tagger on the nominal sample and score every sample, unless that is done already."""
    return _ensure_runs([choose_model(model)], data, recipe, seed, out, device, needs_shifted=False)[0]


def benchmark(
    scan: Scan = "quick",
    *,
    data: Choice | Path = "bundled",
    recipe: Choice = "tuned",
    seed: int = 0,
    out: PathLike = "outputs",
    device: str = "auto",
) -> Frontier:
    """Train a scan, score every sample, and write the frontier of all runs under `out`."""
    _ensure_runs(expand_scan(scan), data, recipe, seed, out, device, needs_shifted=True)
    return frontier(out)


def _ensure_runs(
    models: list[Model],
    data: Choice | Path,
    recipe: Choice,
    seed: int,
    out: PathLike,
    device: str,
    needs_shifted: bool,
) -> list[Run]:
    training, place = choose_recipe(recipe), choose_device(device)
    dataset = load_dataset(data)
    if needs_shifted and not dataset.shifted:
        raise JettagError(f"{dataset.name}: a frontier needs a shifted sample beside {dataset.nominal.name}")
    specs = [RunSpec.plan(model, training, seed, dataset) for model in models]
    runs = []
    with progress("runs", len(specs)) as advance:
        for spec in specs:
            runs.append(ensure_run(spec, dataset, as_path(out), place))
            advance(1)
    return runs
