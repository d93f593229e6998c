"""How a run uses its machine. None of this is part of a run's identity."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count, product
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from pydantic import PositiveInt

from jettag.settings import Settings
from jettag.training.devices import choose_device

log = logging.getLogger(__name__)


class Machine(Settings):
    device: str = "auto"
    devices: PositiveInt = 1
    threads: PositiveInt | None = None
    runs_per_gpu: PositiveInt = 1
    logger: dict[str, Any] | None = None

    @contextmanager
    def claimed(self, out: Path) -> Iterator[torch.device]:
        """Set the threads, and with `device=auto` wait for a place on a GPU."""
        device, before = choose_device(self.device), torch.get_num_threads()
        torch.set_num_threads(self.threads or before)
        try:
            if self.device == "auto" and device.type == "cuda" and self.devices == 1:
                gpus = {
                    str(torch.cuda.get_device_properties(i).uuid): i for i in range(torch.cuda.device_count())
                }
                with gpu_place(gpus, self.runs_per_gpu, out / ".gpus") as index:
                    yield torch.device("cuda", index)
            else:
                yield device
        finally:
            torch.set_num_threads(before)


@contextmanager
def gpu_place(gpus: Mapping[str, int], runs_per_gpu: int, folder: Path) -> Iterator[int]:
    """Every GPU gets one run before any gets two. The places are file locks, which serve any launcher."""
    folder.mkdir(parents=True, exist_ok=True)
    for attempt in count():
        for place, (name, index) in product(range(runs_per_gpu), gpus.items()):
            try:
                held = FileLock(folder / f"{name}-{place}.lock").acquire(blocking=False)
            except Timeout:
                continue
            with held:
                yield index
            return
        if not attempt:
            log.info("waiting for a free GPU; runs_per_gpu lets runs share one")
        time.sleep(1)
