"""A run as a job that any process can do, alone or with one process per device."""

import logging
import os
import socket
import traceback
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Lock
from unittest.mock import patch

import torch
from joblib import Parallel, cpu_count, delayed

from jettag.data.datasets import Data, load_dataset
from jettag.data.samples import Dataset
from jettag.errors import JettagError
from jettag.runs.ensure import ensure_run, fit_into, folder_of
from jettag.runs.folder import Run
from jettag.runs.spec import RunSpec
from jettag.training.machine import Machine

# Torch's random state and thread count belong to the process, so its threads take turns.
_ONE_AT_A_TIME = Lock()
_last_loaded: dict[str, Dataset] = {}


@dataclass(frozen=True)
class Job:
    spec: RunSpec
    data: Data
    out: Path
    machine: Machine
    digests: str
    """Of the samples as they were when the job was planned."""

    @property
    def run(self) -> Run:
        return folder_of(self.spec, self.out)

    def do(self, dataset: Dataset | None = None) -> Run:
        with _ONE_AT_A_TIME, self.machine.claimed(self.out) as device:
            spread = partial(self._spread, device) if self.machine.devices > 1 else None
            return ensure_run(
                self.spec, dataset or self._dataset(), self.out, device, self.machine.logger, spread
            )

    def attempt(self, dataset: Dataset | None = None) -> str | None:
        """Do it, and return the cause if it fails."""
        try:
            self.do(dataset)
        except Exception as error:
            with suppress(OSError), self.run.open_log() as log:
                traceback.print_exc(file=log)
            return cause_of(error)
        return None

    def _dataset(self) -> Dataset:
        if self.digests not in _last_loaded:
            _last_loaded.clear()
            logging.disable(logging.WARNING)  # the planning process has said it all
            try:
                dataset = load_dataset(self.data)
            finally:
                logging.disable(logging.NOTSET)
            if dataset.digests != self.digests:
                raise JettagError("the jets have changed since the scan was planned")
            _last_loaded[self.digests] = dataset
        return _last_loaded[self.digests]

    def _spread(self, device: torch.device) -> None:
        """Train in one process per device. The caller then finds a finished checkpoint, and scores."""
        ranks = self.machine.devices
        if device.type == "cuda" and ranks > torch.cuda.device_count():
            raise JettagError(f"devices={ranks}: PyTorch sees {torch.cuda.device_count()} CUDA devices here")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        threads = self.machine.threads or max(cpu_count() // ranks, 1)
        job = replace(self, machine=self.machine.model_copy(update={"threads": threads}))
        Parallel(ranks, batch_size=1)(delayed(job._rank)(rank, port, device.type) for rank in range(ranks))

    def _rank(self, rank: int, port: int, kind: str) -> None:
        ranks = self.machine.devices
        device = torch.device(kind, rank) if kind == "cuda" else torch.device(kind)
        place = {
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(port),
            "LOCAL_RANK": str(rank),
            "NODE_RANK": "0",
        }
        with patch.dict(os.environ, place), self.machine.claimed(self.out):
            fit_into(self.run, self.spec, self._dataset(), device, self.machine.logger, (rank, ranks))


def cause_of(error: BaseException) -> str:
    kind = "" if isinstance(error, JettagError | OSError) else f"{type(error).__name__}: "
    return kind + " ".join(str(error).split())[:500]
