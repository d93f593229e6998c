"""The Lightning module and trainer."""

import logging
import math
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment  # type: ignore[attr-defined]
from lightning.pytorch.utilities.exceptions import SIGTERMException
from torch import Tensor

from jettag import stats
from jettag.errors import blame
from jettag.models.base import Tagger
from jettag.progress import progress
from jettag.training.batching import TrainingBatch, batches_per_epoch, epoch_batches
from jettag.training.feed import Feed
from jettag.training.objective import Objective
from jettag.training.recipe import Recipe
from jettag.training.scoring import logits_of, pieces
from jettag.training.state import Epoch, TrainingState


@dataclass
class _Epochs:
    """Takes a DataLoader's place: batches are slices, so workers and collation would only cost time."""

    batches: Callable[[], Iterator[TrainingBatch]]
    steps: int

    def __iter__(self) -> Iterator[TrainingBatch]:
        return self.batches()

    def __len__(self) -> int:
        return self.steps


class Training(LightningModule):
    """Trains a tagger onward from a state."""

    def __init__(
        self,
        tagger: Tagger,
        state: TrainingState,
        feeds: tuple[Feed, Feed],
        recipe: Recipe,
        objective: Objective,
        seed: int,
        after_epoch: Callable[[Epoch], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.tagger, self.state, self.recipe, self.seed = tagger, state, recipe, seed
        self.training_jets, self.validation_jets = feeds
        self.steps = batches_per_epoch(self.training_jets, recipe)
        self.objective, self.after_epoch = objective, after_epoch
        self.advance: Callable[[float], None]

    @property
    def finished(self) -> bool:
        history = self.state.history
        out_of_patience = self.state.epochs_since_best >= (self.recipe.patience or math.inf)
        return len(history) >= self.recipe.max_epochs or out_of_patience or any(e.diverged for e in history)

    def train_dataloader(self) -> "_Epochs":
        return _Epochs(self.next_epoch, self.steps)

    def next_epoch(self) -> Iterator[TrainingBatch]:
        # Seeding each epoch afresh makes a resumed training equal an unbroken one.
        random = np.random.default_rng([self.seed, len(self.state.history)])
        torch.manual_seed(int(random.integers(2**62)) + self.global_rank)
        yield from epoch_batches(self.training_jets, self.recipe, random)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        return self.state.optimizers

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch

    def on_train_epoch_start(self) -> None:
        self.tagger.train()
        self.loss_sum = torch.zeros((), device=self.device)
        self.started = time.perf_counter()

    def training_step(self, batch: TrainingBatch, index: int) -> None:
        done = (len(self.state.history) + (index + 0.5) / self.steps) / self.recipe.max_epochs
        for optimizer in self.state.optimizers:
            optimizer.param_groups[0]["lr"] = self.recipe.rate_at(done)
            optimizer.zero_grad()
        if self.recipe.compile:
            torch.compiler.cudagraph_mark_step_begin()
        bf16, ranks = self.recipe.precision == "bf16", self.trainer.world_size
        if ranks == 1:
            self.loss_sum += accumulate_gradient(self.tagger, batch, self.objective, bf16)
        else:
            part = batch.part(self.global_rank, ranks)
            loss = accumulate_gradient(self.tagger, part, self.objective, bf16, self.manual_backward)
            self.loss_sum += loss * len(batch.jets) / len(part.jets)
        for optimizer in self.state.optimizers:
            optimizer.step()
        self.advance(1)

    def on_train_epoch_end(self) -> None:
        jets = self.validation_jets
        logits = logits_of(self.tagger, jets.in_order())
        loss = auc = math.nan
        if np.isfinite(logits).all():
            targets = {name: torch.from_numpy(values).double() for name, values in jets.targets.items()}
            loss = float(self.objective.loss(torch.from_numpy(logits).double(), targets, len(logits)))
            shifted = jets.targets.get("shifted", np.zeros(len(logits)))
            own = shifted == shifted[0]  # the first sample's jets
            auc = stats.auc(jets.targets["label"][own], logits[own], jets.targets["weight"][own]).value
        training_loss = float(self.trainer.strategy.reduce(self.loss_sum)) / len(self.training_jets)
        epoch = Epoch(
            len(self.state.history) + 1, training_loss, loss, auc, time.perf_counter() - self.started
        )
        epoch = self.trainer.strategy.broadcast(epoch)  # so that all processes stop together
        self.state.record(epoch)
        self.after_epoch(epoch)
        self._log(epoch)
        self.trainer.should_stop = self.finished

    def run(self, logger: Mapping[str, Any] | None, ranks: int) -> None:
        if self.finished:
            return
        if self.recipe.compile:
            torch.compiler.reset()  # or a scan's earlier models would use up the allowed recompilations
            self.tagger.compiles = True
        device, done = self.training_jets.device, len(self.state.history)
        with _contained(), progress("training", self.steps * self.recipe.max_epochs) as self.advance:
            self.advance(self.steps * done)
            trainer = Trainer(
                accelerator=device.type,
                devices=ranks if device.type == "cpu" or ranks > 1 else [device.index],
                strategy="ddp_find_unused_parameters_true" if ranks > 1 else "auto",
                max_epochs=self.recipe.max_epochs - done,
                logger=_logger(**logger) if logger else False,
                enable_checkpointing=False,
                enable_progress_bar=False,
                enable_model_summary=False,
                plugins=[LightningEnvironment()],  # a Slurm job's tasks are not this training's ranks
            )
            try:
                trainer.fit(self)
            finally:
                if ranks > 1 and torch.distributed.is_initialized():
                    torch.distributed.destroy_process_group()

    def on_train_start(self) -> None:
        for epoch in self.state.history:  # a logger may have cleared its file
            self._log(epoch)

    def _log(self, epoch: Epoch) -> None:
        for logger in self.loggers:
            logger.log_metrics(epoch._asdict(), epoch.epoch)
            logger.save()


def _logger(_target_: str, **options: Any) -> Any:
    with blame(f"logger {_target_}", ImportError, AttributeError, TypeError):
        return resolve_name(_target_)(**options)


def accumulate_gradient(
    tagger: Tagger,
    batch: TrainingBatch,
    objective: Objective,
    bf16: bool = False,
    backward: Callable[[Tensor], None] | None = None,
) -> Tensor:
    """Add the gradient of the batch's mean loss, and return the summed loss.

    It goes piece by piece, unless a penalty couples the jets, or `backward` talks to other processes.
    """
    size, losses = len(batch.jets), []
    for rows, jets in (
        batch.jets.pieces(math.inf) if backward or objective.penalty else pieces(tagger, batch.jets)
    ):
        with torch.autocast(jets.device.type, torch.bfloat16, enabled=bf16):
            logits = tagger(jets).float()
        loss = objective.loss(logits, {name: values[rows] for name, values in batch.targets.items()}, size)
        (backward or Tensor.backward)(loss)
        losses.append(loss.detach())
    return torch.stack(losses).sum() * size


@contextmanager
def _contained() -> Iterator[None]:
    """Keep Lightning's advice out of the output, and let an interruption arrive as itself."""
    loggers = {logging.getLogger(f"lightning.{name}"): 0 for name in ("pytorch", "fabric")}
    for logger in loggers:
        loggers[logger] = logger.level
        logger.setLevel(logging.ERROR)
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning")
            yield
    except SIGTERMException:  # which would exit with status 0
        raise SystemExit(128 + signal.SIGTERM) from None
    except SystemExit as stop:
        if not isinstance(stop.__context__, KeyboardInterrupt):
            raise
        signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
