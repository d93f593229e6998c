"""A labelled sample from its files: in memory if small, through the cache if large."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from jettag.data.cache import cached
from jettag.data.jets import Jets
from jettag.data.readers import Source, chosen_jets, stream
from jettag.data.readers.classes import Chunk
from jettag.data.readers.layouts import Reading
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
            yield from limited(chosen_jets(noted(chunks), needs_labels=True), max_jets)

    if sum(file.stat().st_size for file, _ in source) < CACHED_FROM_BYTES:
        return Jets.concatenate(list(load([])))
    return cached(source, f"{max_jets} {reading.model_dump_json(exclude_defaults=True)}", load)


def limited(parts: Iterable[Jets], limit: int | None) -> Iterator[Jets]:
    """The first `limit` jets. If the first half of them are all one class, the rest are of the other."""
    if limit is None:
        yield from parts
        return
    half, count, classes = (limit + 1) // 2, 0, set[int]()
    for part in parts:
        head, tail = part[: max(half - count, 0)], part[max(half - count, 0) :]
        classes |= {*np.unique(np.asarray(head.label)).tolist()}
        if len(classes) == 1:
            tail = tail[tail.label != min(classes)]
        for jets in (head, tail[: limit - count - len(head)]):
            count += len(jets)
            yield jets
        if count == limit:
            return
