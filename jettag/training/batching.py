"""Shuffled training batches."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from torch import Tensor

from jettag.data.batch import Packed, to_device
from jettag.data.preprocessing import rotate
from jettag.training.feed import Feed, block_particles
from jettag.training.recipe import Recipe


class TrainingBatch(NamedTuple):
    jets: Packed
    label: Tensor
    weight: Tensor

    def part(self, rank: int, ranks: int) -> "TrainingBatch":
        """One process's jets, weighted so that the mean of all parts' mean losses is this batch's."""
        size = len(self.label)
        start, stop = size * rank // ranks, size * (rank + 1) // ranks
        rows = slice(start, max(stop, start + 1))  # with too few jets, one stands in at weight 0
        weight = self.weight[rows] * (ranks * (stop - start) / size)
        return TrainingBatch(self.jets.between(rows.start, rows.stop), self.label[rows], weight)


def batches_per_epoch(feed: Feed, recipe: Recipe) -> int:
    return math.ceil(len(feed) / recipe.batch_size)


def epoch_batches(feed: Feed, recipe: Recipe, random: np.random.Generator) -> Iterator[TrainingBatch]:
    """Many batches are gathered and augmented at once; each is then a slice of that block."""
    size = recipe.batch_size
    block_jets = size * math.ceil(block_particles(feed.device) / feed.mean_particles / size)
    order = random.permutation(len(feed))
    for positions in np.split(order, range(block_jets, len(order), block_jets)):
        block = feed.take(positions)
        if recipe.rotate:
            block = rotate(block, random)
        label = to_device(feed.label[positions].astype(np.float32), feed.device)
        weight = to_device(feed.weight[positions], feed.device)
        for start in range(0, len(block), size):
            stop = min(start + size, len(block))
            yield TrainingBatch(block.between(start, stop), label[start:stop], weight[start:stop])
