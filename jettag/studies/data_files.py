"""Inspect, convert and download jets."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import PositiveInt

from jettag.data.jets import Jets
from jettag.data.readers import source_of, stream
from jettag.data.readers.layouts import Reading
from jettag.data.readers.paths import Paths, entries, stem_of
from jettag.data.readers.selection import chosen_jets, first_jets
from jettag.data.writer import write_jets
from jettag.errors import JettagError
from jettag.files import PathLike, as_path, with_suffix
from jettag.progress import progress
from jettag.settings import Choice, Settings

if TYPE_CHECKING:
    from jettag.data.summary import Summary

log = logging.getLogger(__name__)


class _Options(Settings):
    read: Reading = Reading()
    max_jets: PositiveInt | None = None
    overwrite: bool = False


@dataclass(frozen=True)
class Inspection:
    summaries: "list[Summary]"
    figure: Path

    def __str__(self) -> str:
        from jettag.report.inspection import describe

        return "\n\n".join([*map(describe, self.summaries), f"wrote {self.figure}"])


def inspect(input: Paths, *, read: Mapping[str, Any] | None = None, out: PathLike = "outputs") -> Inspection:
    """Summarise jets and draw them in `out`/inspect.png. A folder with a `pythia` is taken per generator."""
    from jettag.data.summary import Summary
    from jettag.report.inspection import inspection_figure
    from jettag.report.style import save_figure

    reading, summaries = _Options.parse({"read": read or {}}).read, []
    for name, paths in _samples_in(input).items():
        summaries.append(summary := Summary(name))
        with progress(name, None):
            for file, chunk in stream(source_of(paths), reading):
                summary.add(str(file), chunk)
    save_figure(lambda: inspection_figure(summaries), [figure := as_path(out) / "inspect.png"])
    return Inspection(summaries, figure)


def _samples_in(input: Paths) -> dict[str, Paths]:
    if isinstance(input, list | tuple):
        return {"jets": input}
    path = as_path(input)  # type: ignore[arg-type]
    inside: dict[str, Paths] = {stem_of(entry): entry for entry in entries(path)} if path.is_dir() else {}
    return inside if "pythia" in inside else {stem_of(path) or "jets": path}


def convert(
    input: Paths,
    output: PathLike,
    *,
    read: Mapping[str, Any] | None = None,
    max_jets: int | None = None,
    overwrite: bool = False,
) -> Path:
    """Write any readable jets in jettag's Parquet layout. Their events, and so their splits, are kept."""
    options = _Options.parse({"read": read or {}, "max_jets": max_jets, "overwrite": overwrite})
    source, target = source_of(input), with_suffix(output, ".parquet")
    if target.exists() and any(target.samefile(file) for file, _ in source):
        raise JettagError(f"output={target} is among the inputs")
    if target.exists() and not options.overwrite:
        raise JettagError(f"output={target} exists; overwrite=true replaces it")

    totals = np.zeros(4)  # the signal, background and unlabelled jets, and their pT

    def jets() -> Iterator[Jets]:
        with closing(stream(source, options.read)) as chunks:
            for part in first_jets(chosen_jets(chunks, "if stored"), options.max_jets, both_classes=True):
                kinds = np.full(len(part), 2) if part.label is None else 1 - part.label
                totals[:] += [*np.bincount(kinds, minlength=3), part.particles["pt"].sum()]
                yield part

    origin = {
        "converted_from": [file.name for file, _ in source],
        "read": options.read.model_dump(exclude_defaults=True),
    }
    with progress("converting", None):
        write_jets(target, jets(), origin)
    signal, background, unlabelled, pt = totals
    counts = (
        f"{unlabelled:,.0f} unlabelled"
        if unlabelled
        else f"{signal:,.0f} signal and {background:,.0f} background"
    )
    log.info("%s jets, with a mean pT of %.4g GeV", counts, pt / totals[:3].sum())
    return target


def download(data: Choice = "qg") -> list[Path]:
    """Fetch the paper's `qg` or `top` set into the cache: the files that hold `data.max_jets`, or all."""
    from jettag.data.datasets import choose_data
    from jettag.data.download import fetch_set

    options = choose_data(data if isinstance(data, str) else {"name": "qg", **data})
    if options.public is None:
        raise JettagError("only data=qg and data=top are downloaded")
    return [file for files in fetch_set(options.public, options.max_jets).values() for file in files]
