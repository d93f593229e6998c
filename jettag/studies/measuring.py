"""Measure kappa in a file of unlabelled jets."""

import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from jettag import stats
from jettag.data.jets import Array
from jettag.data.preprocessing import jet_kinematics
from jettag.data.readers.paths import Paths
from jettag.errors import JettagError, blame
from jettag.files import PathLike, as_path, remove
from jettag.report.kappa.measurement import Measurement
from jettag.report.sections import Study, write_study
from jettag.runs.folder import Run
from jettag.runs.held_out import HeldOut
from jettag.runs.scores import nominal_file, read_jet_table, read_logits, scored_by
from jettag.settings import Settings
from jettag.stats.bins import MAX_BINS
from jettag.studies.scoring import scored_chunks

log = logging.getLogger(__name__)

_BINNED_AT = 0.5
_JETS_PER_BIN = 100  # below this, the templates' noise pulls kappa inward
_FEWEST_EVENTS = 10
_PROBED = 50  # the first jets, which are looked for among the run's own


class _Count(Settings):
    bins: Annotated[int, Field(ge=2, le=MAX_BINS)]


class _Edges(Settings):
    bins: Annotated[list[float], Field(min_length=1, max_length=MAX_BINS - 1)]


def measure(
    run: Run,
    input: Paths,
    bins: object,
    read: Mapping[str, Any] | None,
    out: PathLike,
    device: str,
    trust_code: bool,
) -> Study:
    asked = (_Count if np.ndim(np.array(bins, object)) == 0 else _Edges).parse({"bins": bins}).bins
    if (status := run.manifest.status) != "ok":
        raise JettagError(f"{run.path}: cannot measure kappa, as it {status}")
    chunks = scored_chunks(run, input, read, device, trust_code, scalars=("weight", "event"))
    columns = [
        (logits, jets.statistics_weight, jets.event, jet_kinematics(jets[:_PROBED])["jet_pt"])
        for jets, logits in chunks
    ]
    logits, weights, events, probed_pt = map(np.concatenate, zip(*columns, strict=True))
    source = ", ".join(map(str, input)) if isinstance(input, list | tuple) else str(input)
    units = stats.Events(events)
    if len(units.numbers) < _FEWEST_EVENTS:
        raise JettagError(
            f"{source}: {len(units.numbers)} events are too few; read.event=null ignores their numbers"
        )

    edges = _best_edges(run, asked) if isinstance(asked, int) else np.array(asked)
    with blame(f"bins={bins}, for scores from {logits.min():.3g} to {logits.max():.3g}"):
        templates = dict(_templates(run, edges, probed_pt))
    with blame(source):
        fits = {name: own.fit(logits, weights, units) for name, own in templates.items()}
    return _write(
        Measurement(source, len(logits), templates, fits), {run.path.name: edges.tolist()}, as_path(out)
    )


def _best_edges(run: Run, bins: int) -> Array:
    file = nominal_file(run)
    jets = HeldOut.of(read_jet_table(file), "validation")
    # The test jets, which are as many, join the templates.
    if bins > (most := max(2 * len(jets.rows) // _JETS_PER_BIN, 3)):
        log.warning("bins=%d: the templates have jets for %d bins, so it uses those", bins, most)
    outputs = stats.Outputs(read_logits(file)[jets.rows])
    reference = stats.Reference(jets.label, jets.weight, np.zeros(len(jets.rows), bool), outputs)
    return reference.optimal_edges(_BINNED_AT, min(bins, most))


def _templates(run: Run, edges: Array, probed_pt: Array) -> Iterator[tuple[str, stats.Templates]]:
    own, trained_on = nominal_file(run), {seen.digest for seen in run.config.trained_on}
    for file in sorted(run.scores_files, key=lambda file: file != own):
        table, logits = read_jet_table(file), read_logits(file)
        scored = scored_by(table.schema)
        untrained = scored.digest not in trained_on and not scored.shares_events
        jets = HeldOut.of(table, "validation", "test", *["train"] * untrained)
        if not np.ptp(jets.label):
            log.warning("%s holds one class only, so it gives no templates", file.stem)
            continue
        templates = stats.Templates.of(jets.label, logits[jets.rows], edges, jets.weight, jets.events)
        if (filled := np.count_nonzero(templates.shares.any(0))) < 2:
            raise JettagError(f"all jets of {file.stem} fall in one bin")
        if templates.effective_jets.sum() < filled * _JETS_PER_BIN / 2:
            log.warning("%s has few jets for %d bins, which pulls its kappa inward", file.stem, filled)
        if _holds(table["jet_pt"].to_numpy(), probed_pt[:_PROBED]):
            log.warning("these are the run's own %s jets, so that fit is not an independent one", file.stem)
        yield file.stem, templates


def _holds(known: Array, sought: Array) -> bool:
    """Whether a run of jets with these pTs is among the known ones."""
    starts = np.flatnonzero(np.isclose(known[: max(len(known) - len(sought) + 1, 0)], sought[0], 1e-5))
    return any(np.allclose(known[start : start + len(sought)], sought, 1e-5) for start in starts)


def _write(found: Measurement, edges: dict[str, Any], out: Path) -> Study:
    documents = {"measurement_edges.json": edges}
    for name, fit in found.fits.items():
        documents[f"measurement_{name}.pyhf.json"] = found.templates[name].workspace(fit.counts)
    remove(out, "measurement_*.pyhf.json")
    section, rows = found.section(), found.rows()
    written = write_study(out, "measurement", section, rows, {"measurement": found.figure}, documents)
    return Study(section, rows, written)
