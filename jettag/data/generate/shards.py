"""A sample is made in shards, each from its own random streams, so that any worker can make any of them."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from jettag.data.generate.cards import Cards
from jettag.data.generate.pythia import MAX_SEED, simulate
from jettag.data.jets import KINEMATICS, Jets
from jettag.data.writer import write_jets
from jettag.errors import blame

JETS_PER_SHARD = 1000


class Shard(NamedTuple):
    path: Path
    jets: int
    first_stream: int


def plan_shards(folder: Path, key: str, jets: int) -> list[Shard]:
    """`key` is a hex digest of all that decides the events. It names the shards and picks their streams."""
    sizes = [min(JETS_PER_SHARD, jets - start) for start in range(0, jets, JETS_PER_SHARD)]
    # Consecutive streams cannot collide within a sample, as hashed ones would in a large one.
    return [
        Shard(folder / f"{key}-{at}-{size}.parquet", size, int(key, 16) + 2 * at)
        for at, size in enumerate(sizes)
    ]


def make_shard(shard: Shard, cards: Cards) -> int:
    """Write half signal and half background, shuffled, and return the number of jets."""
    classes = []
    for label, card in enumerate((cards.background, cards.signal)):
        jets = simulate(card, cards.clustering, shard.jets // 2, 1 + (shard.first_stream + label) % MAX_SEED)
        classes.append(replace(jets, label=np.full(len(jets), label, np.int8)))
    order = np.random.default_rng(shard.first_stream).permutation(shard.jets)
    write_jets(shard.path, [Jets.concatenate(classes)[order]], {})
    return shard.jets


def read_shard(shard: Shard) -> Jets:
    with blame(f"{shard.path}: damaged, so delete it and run again", pa.ArrowException, OSError):
        table = pq.read_table(shard.path)
    lists = {name: table[f"part_{name}"].combine_chunks() for name in (*KINEMATICS, "pid")}
    return Jets.from_flat(
        lists["pt"].value_lengths(),
        {name: column.flatten() for name, column in lists.items()},
        **{name: table[name] for name in ("label", "weight", "event")},
    )
