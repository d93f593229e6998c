"""Containers of columns. They know nothing of jets: `layouts` says what the columns mean."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

CHUNK_ROWS = 20_000

Rows = dict[str, Any]
"""Consecutive rows of some columns, as NumPy or awkward arrays."""


class Table(NamedTuple):
    columns: list[str]
    chunks: Callable[[Sequence[str]], Iterator[Rows]]
    """Reads the named columns and no others."""
    in_gev: bool = False
    """Whether jettag wrote it, so that no unit applies."""


def row_ranges(count: int) -> Iterator[slice]:
    return (slice(start, min(start + CHUNK_ROWS, count)) for start in range(0, count, CHUNK_ROWS))
