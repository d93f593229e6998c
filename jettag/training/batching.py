"""Shuffled training batches."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from torch import Tensor

from jettag.data.augmentation import rotate, smear
from jettag.data.batch import Packed, to_device
from jettag.training.feed import Feed, block_particles
from jettag.training.recipe import Recipe


class TrainingBatch(NamedTuple):
    jets: Packed
    targets: dict[str, Tensor]

    def between(self, start: int, stop: int) -> "TrainingBatch":
        return TrainingBatch(
            self.jets.between(start, stop), {k: v[start:stop] for k, v in self.targets.items()}
        )

    def part(self, rank: int, ranks: int) -> "TrainingBatch":
        """One process's jets, weighted so that the mean of all parts' mean losses is this batch's."""
        size = len(self.jets)
        start, stop = size * rank // ranks, size * (rank + 1) // ranks
        part = self.between(start, max(stop, start + 1))  # with too few jets, one stands in at weight 0
        part.targets["weight"] = part.targets["weight"] * (ranks * (stop - start) / size)
        return part


def _starts(jets: int, size: int) -> range:
    """A lone last jet joins the batch before it, as batch statistics need two."""
    return range(0, max(jets - 1, 1) if size > 1 else jets, size)


def batches_per_epoch(feed: Feed, recipe: Recipe) -> int:
    return len(_starts(len(feed), recipe.batch_size))


def epoch_batches(feed: Feed, recipe: Recipe, random: np.random.Generator) -> Iterator[TrainingBatch]:
    """Many batches are gathered and augmented at once; each is then a slice of that block."""
    size = recipe.batch_size
    block_jets = size * math.ceil(block_particles(feed.device) / feed.mean_particles / size)
    order = random.permutation(len(feed))
    for positions in np.split(order, _starts(len(order), block_jets)[1:]):
        jets = feed.take(positions)
        if recipe.rotate:
            jets = rotate(jets, random)
        if recipe.smear:
            jets = smear(jets, recipe.smear, random)
        block = TrainingBatch(
            jets, {k: to_device(v[positions], feed.device) for k, v in feed.targets.items()}
        )
        for start, stop in pairwise([*_starts(len(jets), size), len(jets)]):
            yield block.between(start, stop)
