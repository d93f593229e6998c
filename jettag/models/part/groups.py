"""Attention needs rectangles. Jets of similar length share one, so little of it is padding."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from jettag.data.batch import Packed, Padded, to_device
from jettag.data.jets import Array
from jettag.models.part.features import PAIR_COLUMNS, pair_features

Embedding = Callable[[Tensor], Tensor]

_HIDDEN = -1e9  # finite, so that a jet without particles gives no NaN
_GROUP_COST = {"cpu": 60, "cuda": 20_000}  # the overhead of one more group, in padded slots


@dataclass(frozen=True)
class Group:
    mask: Tensor
    """(jets, slots): the real particles."""
    bias: Tensor
    """(jets, heads, slots, slots): added to the attention logits. It also hides the padding."""


@dataclass(frozen=True)
class Grouped:
    tokens: Tensor
    """(rows, features): each group's slots in turn, then any spare rows."""
    groups: list[Group]
    place: Tensor
    """Where each jet of the batch stands among the groups' jets."""


def group_packed(
    batch: Packed, tokens: Tensor, embed_pairs: Embedding, rounded: Callable[[int], int]
) -> Grouped:
    """Each real pair is embedded once, and all together, so batch statistics cover the whole batch."""
    counts, device, spare = batch.counts, batch.device, len(tokens)
    place_in_jet = batch.positions()
    pair_count = int((counts * (counts + 1) // 2).sum())
    first_pair = functional.pad((place_in_jet + 1).cumsum(0), (1, 0))
    later = torch.repeat_interleave(place_in_jet + 1, output_size=pair_count)
    offset = torch.arange(spare, device=device) - place_in_jet - first_pair[:-1]
    earlier = offset.index_select(0, later) + torch.arange(pair_count, device=device)
    sides = ([batch[name].index_select(0, side) for name in PAIR_COLUMNS] for side in (later, earlier))
    pairs = functional.pad(embed_pairs(pair_features(*sides)), (0, 0, 0, 1), value=_HIDDEN)

    order = np.argsort(counts, kind="stable")
    starts, lengths = (to_device(values[order], device)[:, None] for values in (batch.offsets, counts))
    masks, rows, pair_rows = [], [], []
    for members in _similar(counts[order], _GROUP_COST[device.type]):
        slot = torch.arange(max(counts[order[members.stop - 1]], 1), device=device)
        masks.append(mask := slot < lengths[members])
        rows.append(torch.where(mask, starts[members] + slot, spare))
        # Padding points past the last pair, and the clamp makes that the hidden row.
        below = first_pair[rows[-1]][:, :, None] + slot
        pair_rows.append(torch.where(slot[:, None] >= slot, below, below.mT).clamp_max(pair_count).flatten())

    biases = pairs.index_select(0, torch.cat(pair_rows)).split([len(part) for part in pair_rows])
    groups = [
        Group(mask, bias.view(*mask.shape, mask.shape[1], -1).permute(0, 3, 1, 2).contiguous())
        for mask, bias in zip(masks, biases, strict=True)
    ]
    index = torch.cat([part.flatten() for part in rows])
    index = functional.pad(index, (0, rounded(len(index)) - len(index)), value=spare)
    tokens = functional.pad(tokens, (0, 0, 0, 1)).index_select(0, index)
    return Grouped(tokens, groups, to_device(np.argsort(order), device))


def _similar(counts: Array, group_cost: float) -> list[slice]:
    """Cut rising lengths in two wherever that saves more padded slots than a group costs."""
    saved = np.arange(1, len(counts) + 1) * (counts[-1] - counts)
    cut = int(saved.argmax()) + 1
    if saved[cut - 1] <= group_cost:
        return [slice(0, len(counts))]
    longer = [slice(part.start + cut, part.stop + cut) for part in _similar(counts[cut:], group_cost)]
    return _similar(counts[:cut], group_cost) + longer


def group_padded(batch: Padded, tokens: Tensor, embed_pairs: Callable[[Tensor, Tensor], Tensor]) -> Grouped:
    """One rectangle with every pair: the plain twin of `group_packed`."""
    mask = batch.mask
    sides = ([batch[name].unsqueeze(axis) for name in PAIR_COLUMNS] for axis in (2, 1))
    real = mask[:, :, None] & mask[:, None, :]
    bias = torch.where(real[..., None], embed_pairs(pair_features(*sides), real.tril()), _HIDDEN)
    tokens = torch.where(mask[..., None], tokens, 0).flatten(0, 1)
    return Grouped(
        tokens, [Group(mask, bias.permute(0, 3, 1, 2))], torch.arange(mask.shape[0], device=mask.device)
    )
