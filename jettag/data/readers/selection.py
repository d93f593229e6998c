"""Which of a file's jets are used."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from jettag.data.jets import Jets
from jettag.data.readers.classes import NEITHER, Chunk
from jettag.errors import JettagError

log = logging.getLogger(__name__)


def chosen_jets(
    chunks: Iterable[tuple[Path, Chunk]], labels: Literal["needed", "optional", "if stored"]
) -> Iterator[Jets]:
    """The jets of the chosen classes. Those left out are counted in the log."""
    unchosen: dict[str, None] = {}
    left_out = kept = 0
    first_labelled = None
    try:
        for file, chunk in chunks:
            jets = chunk.jets
            if jets.label is None and (labels == "needed" or (labels == "if stored" and chunk.classes)):
                raise JettagError(f"{file}: {chunk.unlabelled_because}")
            first_labelled = jets.label is not None if first_labelled is None else first_labelled
            if labels == "if stored" and first_labelled != (jets.label is not None):
                raise JettagError(f"{file}: has {'no ' * first_labelled}labels, unlike the files before it")
            if jets.label is not None and (other := jets.label == NEITHER).any():
                jets, left_out = jets[~other], left_out + int(other.sum())
                unchosen |= dict.fromkeys(chunk.unchosen)
            kept += len(jets)
            yield jets
        if not kept:
            left_out = 0
            raise JettagError(f"{file}: no jet is of the chosen classes; see read.signal and read.background")
    finally:
        if left_out:
            which = f" (labels {', '.join([*unchosen][:12])})" if unchosen else ""
            log.warning(
                "%s: %d jets are neither signal nor background, and are left out%s", file, left_out, which
            )


def first_jets(parts: Iterable[Jets], limit: int | None, both_classes: bool = False) -> Iterator[Jets]:
    """With `both_classes`, a first half that is all one class is followed by the other, if there is any."""
    if limit is None:
        yield from parts
        return
    half, count, classes, passed_over = (limit + 1) // 2, 0, set[int](), list[Jets]()
    for part in parts:
        head, tail = part[: max(half - count, 0)], part[max(half - count, 0) :]
        if both_classes and part.label is not None:
            classes |= {*np.unique(np.asarray(head.label)).tolist()}
        if len(classes) == 1:
            if (room := limit - half - sum(map(len, passed_over))) > 0:
                passed_over.append(tail[:room])
            tail = tail[tail.label != min(classes)]
        for jets in (head, tail[: limit - count - len(head)]):
            count += len(jets)
            yield jets
        if count == limit:
            return
    if count == half:
        yield from passed_over
