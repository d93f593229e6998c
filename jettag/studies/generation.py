"""Simulate a sample of jets with Pythia."""

import json
import logging
import shutil
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout
from joblib import Parallel, cpu_count, delayed
from pydantic import Field, PositiveInt
from xxhash import xxh3_64_hexdigest

from jettag.data.generate.cards import Cards, cards_for
from jettag.data.generate.pythia import configured
from jettag.data.generate.shards import Shard, make_shard, plan_shards, read_shard
from jettag.data.jets import Jets
from jettag.data.writer import METADATA_KEY, write_jets
from jettag.errors import JettagError, blame, needs_extra
from jettag.files import PathLike, with_suffix
from jettag.progress import progress
from jettag.settings import Settings

log = logging.getLogger(__name__)

_SHARDS_PER_ROW_GROUP = 50


class _Request(Settings):
    process: str
    preset: str
    settings: list[str]
    jets: int = Field(gt=0, multiple_of=2)
    seed: int
    workers: PositiveInt | None


def generate(
    output: PathLike | None = None,
    *,
    process: str = "qg",
    preset: str = "pythia",
    settings: str | Sequence[str] = (),
    jets: int = 10_000,
    seed: int = 0,
    workers: int | None = None,
) -> Path:
    """Write `jets` shuffled jets, half of them signal, and return the file's path.

    The same call goes on after an interruption, and costs nothing once the file is there.
    """
    physics = {"process": process, "preset": preset, "settings": settings}
    if isinstance(settings, str):
        physics["settings"] = [settings]
    request = _Request.parse({**physics, "jets": jets, "seed": seed, "workers": workers})
    cards = cards_for(request.process, request.preset, request.settings)
    target = with_suffix(output or f"jets/{process}/{preset}.parquet", ".parquet")
    recipe = _recipe(cards, request.seed)
    origin = {"process": request.process, "preset": request.preset, "jets": request.jets, **recipe}
    if _is_done(target, origin):
        log.info("%s already holds these jets", target)
        return target
    configured(cards.signal)  # so that a bad setting stops here, before any folder or worker exists
    folder = target.with_name(f".{target.name}.shards")
    folder.mkdir(parents=True, exist_ok=True)
    shards = plan_shards(folder, xxh3_64_hexdigest(json.dumps(recipe).encode()), request.jets)
    try:
        with FileLock(folder / "lock", blocking=False):
            _make_missing(shards, cards, request.workers or cpu_count())
            if not _is_done(target, origin):  # hours may have passed since the first look
                write_jets(target, _row_groups(shards), origin)
            shutil.rmtree(folder, ignore_errors=True)
    except Timeout:
        raise JettagError(f"output={target}: another process is generating it") from None
    return target


def _recipe(cards: Cards, seed: int) -> dict[str, Any]:
    """All that decides the events."""
    with needs_extra("generate"):
        versions = {package: version(package) for package in ("pythia8mc", "fastjet")}
    return {
        "seed": seed,
        "signal": list(cards.signal),
        "background": list(cards.background),
        "clustering": cards.clustering.model_dump(),
        "versions": versions,
    }


def _is_done(target: Path, origin: dict[str, Any]) -> bool:
    if not target.exists():
        return False
    with blame(f"output={target}: will not replace it", pa.ArrowException, OSError, json.JSONDecodeError):
        stored = json.loads((pq.read_schema(target).metadata or {}).get(METADATA_KEY, "{}"))
        if differing := [key for key, value in origin.items() if stored.get(key) != value]:
            known = "versions" in stored
            raise JettagError(f"it differs in {', '.join(differing)}" if known else "it holds other data")
    return True


def _make_missing(shards: list[Shard], cards: Cards, workers: int) -> None:
    missing = [shard for shard in shards if not shard.path.exists()]
    if len(missing) < len(shards):
        log.info("going on from %d of %d shards", len(shards) - len(missing), len(shards))
    pool = Parallel(max(1, min(workers, len(missing))), return_as="generator_unordered")
    with progress("generating", sum(shard.jets for shard in missing)) as advance:
        for made in pool(delayed(make_shard)(shard, cards) for shard in missing):
            advance(made)


def _row_groups(shards: list[Shard]) -> Iterator[Jets]:
    for start in range(0, len(shards), _SHARDS_PER_ROW_GROUP):
        yield Jets.concatenate([read_shard(shard) for shard in shards[start : start + _SHARDS_PER_ROW_GROUP]])
