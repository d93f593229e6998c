"""A labelled sample from its files: in memory if small, through the cache if large."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from jettag.data.cache import cached
from jettag.data.jets import Jets
from jettag.data.readers import Source, stream
from jettag.data.readers.classes import Chunk
from jettag.data.readers.layouts import Reading
from jettag.data.readers.selection import chosen_jets, first_jets
from jettag.progress import progress

CACHED_FROM_BYTES = 50_000_000


def load_sample(source: Source, reading: Reading, max_jets: int | None) -> Jets:
    def load(opened: list[Path]) -> Iterator[Jets]:
        def noted(chunks: Iterable[tuple[Path, Chunk]]) -> Iterator[tuple[Path, Chunk]]:
            for file, chunk in chunks:
                if opened[-1:] != [file]:
                    opened.append(file)
                    advance(1)
                yield file, chunk

        with progress("reading", len(source) + 1) as advance, closing(stream(source, reading)) as chunks:
            yield from first_jets(chosen_jets(noted(chunks), "needed"), max_jets, both_classes=True)

    if sum(file.stat().st_size for file, _ in source) < CACHED_FROM_BYTES:
        return Jets.concatenate(list(load([])))
    turned_off = sorted(key for key in reading.model_fields_set if getattr(reading, key) is None)
    return cached(source, f"{max_jets} {reading.model_dump_json(exclude_defaults=True)} {turned_off}", load)
