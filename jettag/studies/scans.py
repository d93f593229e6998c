"""Scans: short YAML lists of models, where a list of values stands for one model per value."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from jettag.models import choose_model
from jettag.models.base import Model
from jettag.settings import preset

Scan = str | Sequence[Mapping[str, Any]]


def expand_scan(scan: Scan) -> list[Model]:
    entries = preset("scans", scan) if isinstance(scan, str) else scan
    return [choose_model(options) for entry in entries for options in _grid(entry)]


def _grid(entry: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for values in product(*(value if isinstance(value, list) else [value] for value in entry.values())):
        yield dict(zip(entry, values, strict=True))
