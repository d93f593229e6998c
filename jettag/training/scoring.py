"""Logits of a tagger."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import torch

from jettag.data.batch import Packed
from jettag.data.jets import Array, Jets
from jettag.errors import JettagError
from jettag.models.base import Tagger
from jettag.progress import progress
from jettag.training.feed import prepared

_GPU_PIECE_FACTOR = 16  # about 2 GB of activations for ParT


def pieces(tagger: Tagger, batch: Packed) -> Iterator[tuple[slice, Packed]]:
    """Parts of a batch that fit a CPU's cache, or a GPU's memory."""
    if tagger.training and (tagger.mixes_jets or tagger.compiles):
        return batch.pieces(math.inf)
    return batch.pieces(tagger.piece_particles * (1 if batch.device.type == "cpu" else _GPU_PIECE_FACTOR))


@torch.no_grad()
def logits_of(
    tagger: Tagger, blocks: Iterable[Packed], advance: Callable[[float], None] = lambda jets: None
) -> Array:
    tagger.eval()
    logits = [np.empty(0, np.float32)]
    for block in blocks:
        order = np.argsort(block.counts, kind="stable") if tagger.pads_jets else None
        parts = pieces(tagger, block if order is None else block.take(order))
        found = torch.cat([tagger(piece) for _, piece in parts]).cpu().numpy()
        logits.append(found if order is None else found[np.argsort(order)])
        advance(len(block))
    return np.concatenate(logits)


def score_jets(tagger: Tagger, jets: Jets, device: torch.device) -> Array:
    """One float32 logit per jet, in order."""
    with progress("scoring", len(jets)) as advance:
        logits = logits_of(tagger.to(device), prepared(tagger, jets, device) if len(jets) else [], advance)
    if not (finite := np.isfinite(logits)).all():
        raise JettagError(f"jet {jets.id[finite.argmin()]} gets the score {logits[finite.argmin()]}")
    return logits
