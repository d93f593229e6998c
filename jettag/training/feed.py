"""Prepared jets on the device, in any order."""

from collections.abc import Iterator

import numpy as np
import torch

from jettag.data.batch import Packed
from jettag.data.jets import Array, Jets, offsets_of, spans
from jettag.data.preprocessing import BLOCK_PARTICLES
from jettag.models.base import Tagger
from jettag.training.devices import reuse_freed_memory
from jettag.training.lessons import Lesson

_HOST_BYTES = 2e9
_BYTES_PER_PARTICLE = 32  # up to four columns, held twice while the blocks are joined
_GPU_BLOCK_PARTICLES = 8_000_000


def block_particles(device: torch.device) -> int:
    return BLOCK_PARTICLES if device.type == "cpu" else _GPU_BLOCK_PARTICLES


def prepared(tagger: Tagger, jets: Jets, device: torch.device) -> Iterator[Packed]:
    """All the jets in order, block by block."""
    reuse_freed_memory()
    jets = jets.keeping(tagger.extras)
    for start, stop in spans(jets.offsets, block_particles(device)):
        yield tagger.prepare(Packed.of(jets[start:stop], device))


class Feed:
    """Some rows of a sample. They are prepared once if they fit on the device, and at each use if not."""

    def __init__(self, tagger: Tagger, lesson: Lesson, device: torch.device, reused: bool = True) -> None:
        reuse_freed_memory()
        jets, rows = lesson.jets, lesson.rows
        self._tagger, self._jets, self._rows = tagger, jets.keeping(tagger.extras), rows
        self.device, self.targets = device, lesson.targets
        offsets = offsets_of(jets.counts[rows])
        self.mean_particles = max(offsets[-1] / len(rows), 1)
        self._spans = spans(offsets, block_particles(device))
        self._resident: Packed | None = None
        room = _HOST_BYTES if device.type == "cpu" else torch.cuda.mem_get_info(device)[0] / 2
        if reused and offsets[-1] * _BYTES_PER_PARTICLE <= room:
            self._resident = Packed.concatenate(list(self.in_order()))

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, positions: Array) -> Packed:
        if self._resident is not None:
            return self._resident.take(positions)
        return self._tagger.prepare(Packed.of(self._jets[self._rows[positions]], self.device))

    def in_order(self) -> Iterator[Packed]:
        for start, stop in self._spans:
            yield (
                self.take(np.arange(start, stop))
                if self._resident is None
                else self._resident.between(start, stop)
            )
