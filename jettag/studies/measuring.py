"""Measure kappa in a file of unlabelled jets."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from jettag import stats
from jettag.data.jets import Array
from jettag.data.readers.paths import Paths
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path, write_json
from jettag.report.kappa.measurement import Measurement
from jettag.report.sections import Study, write_study
from jettag.runs.folder import Run
from jettag.runs.held_out import HeldOut
from jettag.runs.scores import nominal_file, read_jet_table, read_logits, scored_by
from jettag.studies.scoring import scored_chunks

log = logging.getLogger(__name__)

_BINNED_AT = 0.5


def measure(
    run: PathLike,
    input: Paths,
    bins: int | Sequence[float],
    read: Mapping[str, Any] | None,
    out: PathLike,
    device: str,
    trust_code: bool,
) -> Study:
    stored, folder = Run(as_path(run)), as_path(out)
    if (status := stored.manifest.status) != "ok":
        raise JettagError(f"{stored.path}: cannot measure kappa, as it {status}")
    with blame(stored.path):
        edges = np.array(bins) if isinstance(bins, list | tuple | np.ndarray) else _best_edges(stored, bins)
    with blame(f"bins={bins}", ValueError):
        templates = dict(_templates(stored, edges))

    chunks = scored_chunks(stored, input, read, device, trust_code, scalars=("weight", "event"))
    columns = [(logits, jets.statistics_weight, jets.event) for jets, logits in chunks]
    logits, weights, events = map(np.concatenate, zip(*columns, strict=True))
    source = ", ".join(map(str, input)) if isinstance(input, list | tuple) else str(input)
    with blame(source):
        units = stats.Events(events)
        fits = {name: own.fit(logits, weights, units) for name, own in templates.items()}

    found = Measurement(source, len(logits), templates, fits)
    files: dict[Path, Any] = {folder / "measurement_edges.json": {stored.path.name: edges.tolist()}}
    files |= {
        folder / f"measurement_{n}.pyhf.json": templates[n].workspace(fit.counts) for n, fit in fits.items()
    }
    for path, content in files.items():
        write_json(path, content)
    section, rows = found.section(), found.rows()
    return Study(
        section,
        rows,
        [*write_study(folder, "measurement", section, rows, {"measurement": found.figure}), *files],
    )


def _best_edges(run: Run, bins: Any) -> Array:
    file = nominal_file(run)
    jets = HeldOut.of(read_jet_table(file), "validation")
    outputs = stats.Outputs(read_logits(file)[jets.rows])
    reference = stats.Reference(jets.label, jets.weight, np.zeros(len(jets.rows), bool), outputs)
    return reference.optimal_edges(_BINNED_AT, bins)


def _templates(run: Run, edges: Array) -> Iterator[tuple[str, stats.Templates]]:
    own, trained_on = nominal_file(run), {seen.digest for seen in run.config.trained_on}
    for file in sorted(run.scores_files, key=lambda file: file != own):
        table = read_jet_table(file)
        scored = scored_by(table.schema)
        splits = ["validation", "test"] + ["train"] * (
            scored.digest not in trained_on and not scored.shares_events
        )
        jets = HeldOut.of(table, *splits)
        if np.ptp(jets.label):
            logits = read_logits(file)[jets.rows]
            yield file.stem, stats.Templates.of(jets.label, logits, edges, jets.weight, jets.events)
        else:
            log.warning("%s holds one class only, so it gives no templates", file.stem)
