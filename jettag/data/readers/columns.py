"""From a table's rows to checked Jets."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import awkward as ak
import numpy as np

from jettag.data.jets import Array, Jets, common_counts
from jettag.data.momenta import MOMENTUM, kinematics
from jettag.data.readers.classes import Chunk, classify
from jettag.data.readers.layouts import Reading, recognise, terms
from jettag.data.readers.tables import Rows, Table
from jettag.errors import JettagError, blame

_LARGEST_MEAN_PT = 50_000  # GeV; beyond any collider's jets


def read_table(
    table: Table, asked: Reading, scalars: Collection[str], extras: Collection[str] | None
) -> Iterator[Chunk]:
    """`scalars` picks from label, weight and event. `extras` narrows the further particle columns."""
    layout, reading = recognise(table.columns, asked)
    further = {"pid": reading.pid, "charge": reading.charge} | {
        n.removeprefix("part_"): n for n in reading.extras
    }
    particle = {key: getattr(reading, key) for key in MOMENTUM}
    # The mark keeps an extra column such as `energy` apart from the momenta.
    particle |= {f"+{key}": column for key, column in further.items() if extras is None or key in extras}
    scalar = {
        "label": reading.label,
        "weight": reading.weight or reading.training_weight,
        "event": reading.event,
    }
    scalar = {key: column for key, column in scalar.items() if key in scalars}
    if "label" in scalars and not reading.label:
        scalar |= {f"is {name}": name for name in (*reading.signal, *reading.background)}
    particle_terms, scalar_terms = (
        {key: terms(expression, table.columns) for key, expression in group.items() if expression}
        for group in (particle, scalar)
    )
    needed = {term[1] for factors in (*particle_terms.values(), *scalar_terms.values()) for term in factors}

    jets_before = rows_before = 0
    for rows in table.chunks(sorted(needed)):
        if len({len(column) for column in rows.values()}) > 1:
            raise JettagError(f"the columns {', '.join(rows)} do not all have the same number of rows")
        guessed = particle_terms.get("+pid", [])[:1] if not asked.pid and "[" in str(reading.pid) else []
        if guessed and _lacks_index(rows[guessed[0][1]], guessed[0][2] or 0):
            del particle_terms["+pid"]
        particles, per_jet = (
            {k: _evaluate(v, rows) for k, v in t.items()} for t in (particle_terms, scalar_terms)
        )
        first, row_count = next(iter(particles.values())), len(next(iter(rows.values())))
        if first.ndim == 3:
            particles, per_jet = _one_row_per_jet(particles, per_jet, rows_before)
        counts, flat = _flatten(particles, jets_before)
        columns = kinematics({key: flat[key] for key in MOMENTUM if key in flat})
        if reading.unit == "mev" and not table.in_gev:
            columns["pt"] = columns["pt"].astype(np.float64) / 1000
        if guessed and "+pid" in flat and not _are_ids(flat["+pid"][columns["pt"] != 0]):
            del flat["+pid"]
        values = {key: _per_jet(key, column) for key, column in per_jet.items()}
        jets = Jets.from_flat(
            counts,
            columns | {key[1:]: v for key, v in flat.items() if key[0] == "+" and key[1:] not in columns},
            weight=values.get("weight"),
            event=values.get("event"),
            first_row=jets_before,
        )
        if not (reading.unit or table.in_gev) and jets.particles["pt"].sum() > _LARGEST_MEAN_PT * len(jets):
            raise JettagError(
                "its jets average over 50 TeV; set read.unit=MeV, or read.unit=GeV if that is so"
            )
        jets = replace(jets, weight_trains_only="weight" in values and not reading.weight)
        yield classify(Chunk(jets, layout, has_events="event" in scalar_terms), values, reading)
        jets_before, rows_before = jets_before + len(jets), rows_before + row_count


def _lacks_index(rows: Any, index: int) -> bool:
    return index >= (
        rows.shape[-1] if isinstance(rows, np.ndarray) else ak.max(ak.num(rows, -1), axis=None) or 0
    )


def _evaluate(factors: list[tuple[str, str, int | None]], rows: Rows) -> Any:
    result = None
    for operator, name, index in factors:
        values = rows[name]
        if isinstance(values, np.ndarray) and values.dtype.kind == "O":  # HDF5's lists and strings
            values = ak.Array(list(values))
        if index is not None:
            with blame(f"{name}[{index}]", IndexError):
                if values.ndim < 2:
                    raise JettagError("the column has one value per row")
                values = values[..., index]
        with np.errstate(all="ignore"):  # a value that is not finite is reported with its jet
            result = values if result is None else result * values if operator == "*" else result / values
    return result


def _one_row_per_jet(particles: Rows, scalars: Rows, rows_before: int) -> tuple[Rows, Rows]:
    """A row is an event, with a list of jets. In padded arrays, a slot without particles is no jet."""
    lists = {key: ak.to_numpy(ak.num(c)) for key, c in (particles | scalars).items() if c.ndim > 1}
    counts = common_counts(lists, rows_before, "event")
    rows = np.repeat(np.arange(len(counts)), counts)
    scalars = {"event": rows_before + np.arange(len(counts))} | scalars
    particles, scalars = (
        {key: _joined(column) if column.ndim > 1 else column[rows] for key, column in group.items()}
        for group in (particles, scalars)
    )
    if all(isinstance(column, np.ndarray) for column in particles.values()):
        filled = _real(particles).any(axis=1)
        return {k: v[filled] for k, v in particles.items()}, {k: v[filled] for k, v in scalars.items()}
    return particles, scalars


def _joined(column: Any) -> Any:
    return column.reshape(-1, *column.shape[2:]) if isinstance(column, np.ndarray) else ak.flatten(column, 1)


def _real(padded: Rows) -> Any:
    return padded["pt"] != 0 if "pt" in padded else (padded["px"] != 0) | (padded["py"] != 0)


def _flatten(particles: Rows, first_row: int) -> tuple[Array, dict[str, Array]]:
    for key, column in particles.items():
        if column.ndim != 2:
            raise JettagError(f"the column for {key} must hold a list of particles per jet")
    if all(isinstance(column, np.ndarray) for column in particles.values()):
        common_counts({key: np.array(column.shape[1:]) for key, column in particles.items()}, first_row)
        real = _real(particles)
        counts, flat = real.sum(axis=1), {key: column[real] for key, column in particles.items()}
    else:
        lengths = {key: ak.to_numpy(ak.fill_none(ak.num(column), 0)) for key, column in particles.items()}
        counts, flat = (
            common_counts(lengths, first_row),
            {k: _numpy(ak.flatten(v)) for k, v in particles.items()},
        )
    for key, column in flat.items():
        if column.dtype.kind not in "biuf":
            raise JettagError(f"the column for {key} must hold numbers")
    return counts, flat


def _numpy(column: Any) -> Array:
    """Missing values become NaN, which is then reported with its jet."""
    values: Array = ak.to_numpy(column)
    if np.ma.is_masked(values):
        return (
            np.ma.filled(values.astype(float), np.nan)
            if values.dtype.kind in "biuf"
            else np.ma.filled(values, "")
        )
    return np.asarray(values)


def _per_jet(key: str, column: Any) -> Array:
    with blame(f"the column for {key} must hold one value per jet", ValueError):
        values = column if isinstance(column, np.ndarray) else _numpy(column)
    if values.shape[1:] not in ((), (1,)):
        raise JettagError(f"the column for {key} has {values.shape[1]} values per jet; choose one as NAME[i]")
    return values.reshape(len(values))


def _are_ids(values: Array) -> bool:
    """A fourth column may also hold a mass, a charge or a mask. Detected particles' ids start at 11."""
    return bool(((values == values.round()) & (abs(values) > 10)).all())
