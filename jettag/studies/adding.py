"""Put scores that were made elsewhere on the frontier."""

import logging
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
from xxhash import xxh3_64

from jettag.data.datasets import choose_data, load_dataset
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path
from jettag.runs.folder import Config, Manifest, Run, TrainedOn, finished_runs, folder_name
from jettag.runs.held_out import judge
from jettag.runs.outside_scores import in_jet_order, read_outside_scores
from jettag.runs.scores import (
    jet_table,
    nominal_file,
    read_jet_table,
    read_names,
    read_scored,
    scored_by,
    write_scores,
)
from jettag.settings import Choice

log = logging.getLogger(__name__)


def add(name: str, scores: PathLike, *, data: Choice | Path | None = None, out: PathLike = "outputs") -> Run:
    """Store a Parquet or CSV file of `sample`, `jet_id` and `logit` as a run.

    Without `data`, the jets are those of the runs under `out`, or else the bundled ones.
    """
    file, folder = as_path(scores), as_path(out)
    given = read_outside_scores(file)
    data_name, samples = _samples(data, folder)
    nominal, by_name, logits = next(iter(samples)), sorted(given), {}
    with blame(file):
        for sample in by_name:
            if sample not in samples:
                raise JettagError(f"unknown sample '{sample}'; choices: {', '.join(samples)}")
        for sample in by_name:
            with blame(sample):
                logits[sample] = in_jet_order(samples[sample], *given[sample])
        if nominal not in given or len(given) < min(len(samples), 2):
            raise JettagError(
                f"needs scores for {nominal} and a shifted sample, but has {', '.join(given) or 'none'}"
            )
    if absent := [sample for sample in samples if sample not in given]:
        log.warning("%s: no scores for %s, so it stays off that frontier", file, ", ".join(absent))

    state = xxh3_64(str(name).encode())
    for sample, values in logits.items():
        state.update(f"{sample} {scored_by(samples[sample].schema)}".encode() + values.tobytes())
    run = Run(folder / "runs" / folder_name(f"added {name}", state.hexdigest()))
    if not run.done:
        digest = scored_by(samples[nominal].schema).digest
        for other in finished_runs(folder):
            if (other.config.model.get("title"), other.config.trained_on[0].digest) == (str(name), digest):
                raise JettagError(f"name={name} is taken; choose another, or delete {other.path}")
        seen = TrainedOn(sample=nominal, digest=digest, jets=None, labelled=True)
        untrained = {
            "model_version": 1,
            "recipe": None,
            "seed": None,
            "versions": {"jettag": version("jettag")},
        }
        model = {"name": "added", "title": str(name)}
        run.write(
            Config.model_validate(
                {"label": str(name), "model": model, "data": data_name, "trained_on": [seen]} | untrained
            )
        )
        for sample, values in logits.items():
            write_scores(run.scores_file(sample), samples[sample], values)
        run.write(Manifest(status=judge(samples[nominal], logits[nominal])[0], parameters=None))
    if run.manifest.status != "ok":
        log.warning(
            "%s: its AUC is not significantly above 0.5; a higher logit must mean more signal-like", name
        )
    return run


def _samples(data: Choice | Path | None, out: Path) -> tuple[str, dict[str, pa.Table]]:
    """The data set's name and samples, the nominal one first."""
    if data is not None or not (runs := finished_runs(out)):
        dataset = load_dataset(choose_data(data or "bundled"))
        return dataset.name, {sample.name: jet_table(sample, dataset.name) for sample in dataset.samples}
    files = {(read_names(file)[1], read_scored(file)): file for run in runs for file in run.scores_files}
    nominal = nominal_file(runs[0])
    by_name = {read_names(nominal)[1]: nominal} | {name: file for (name, _), file in files.items()}
    if len(by_name) < len(files) or len({run.config.trained_on[0].digest for run in runs}) > 1:
        raise JettagError(
            f"{out} holds runs on several data sets; say with data= which these scores belong to"
        )
    return runs[0].config.data, {name: read_jet_table(file) for name, file in by_name.items()}
