"""From models to jobs, and from jobs to finished runs. Every study goes this way."""

import logging
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from jettag.data.datasets import Data
from jettag.data.samples import Dataset
from jettag.errors import JettagError
from jettag.files import PathLike, as_path
from jettag.progress import progress
from jettag.runs.ensure import state_of
from jettag.runs.folder import Run
from jettag.runs.jobs import Job
from jettag.runs.launchers import Launcher
from jettag.runs.spec import RunSpec
from jettag.settings import Choice, choose
from jettag.studies.scans import MAX_RUNS
from jettag.training.devices import choose_device
from jettag.training.machine import Machine

log = logging.getLogger(__name__)


def choose_machine(logger: Choice, **options: object) -> Machine:
    machine = Machine.parse({"logger": choose("logger", logger, "csv"), **options})
    if not (machine.logger or {}).get("_target_"):
        raise JettagError("logger=other needs logger._target_=CLASS")
    return machine


@dataclass(frozen=True)
class Plan:
    jobs: list[Job]
    dataset: Dataset

    @classmethod
    def of(
        cls, specs: Iterable[RunSpec], data: Data, dataset: Dataset, out: PathLike, machine: Machine
    ) -> "Plan":
        unique, folder = {spec.hash: spec for spec in specs}, as_path(out).absolute()
        return cls([Job(spec, data, folder, machine, dataset.digests) for spec in unique.values()], dataset)

    @cached_property
    def states(self) -> dict[str, str]:
        """Each run's name, with `done`, `to score`, `to resume` or `to train`."""
        return {job.run.path.name: state_of(job.run, self.dataset) for job in self.jobs}

    def __str__(self) -> str:
        totals = ", ".join(f"{count} {state}" for state, count in Counter(self.states.values()).items())
        return "\n".join([*(f"{state:<10} {name}" for name, state in self.states.items()), totals])

    def carry_out(self, launcher: Launcher) -> dict[str, str]:
        """Do all that is left, whatever fails. Returns the failed runs' names with their causes."""
        left, failures = [job for job in self.jobs if _is_left(job, self.dataset)], {}
        if left and launcher.name in ("serial", "joblib"):
            choose_device(left[0].machine.device)
        with progress("runs", len(left)) as advance:
            for job, failure in launcher.launch(left, self.dataset):
                if failure:
                    failures[job.run.path.name] = failure
                    log.error("%s: failed: %s", job.run.path.name, failure)
                elif launcher.name != "serial":
                    log.info("%s: %s", job.spec.label, job.run.manifest.status)
                advance(1)
        return failures

    def finish(self, launcher: Launcher) -> list[Run]:
        raise_failures(self.carry_out(launcher), len(self.jobs))
        return [job.run for job in self.jobs]


def repeated(specs: list[RunSpec], seeds: int, key: str = "seeds") -> list[RunSpec]:
    most = MAX_RUNS // max(len(specs), 1)
    if type(seeds) is not int or not 1 <= seeds <= most:
        raise JettagError(f"{key}={seeds}: must be a whole number from 1 to {most}")
    return [spec.repeat(index) for index in range(seeds) for spec in specs]


def _is_left(job: Job, dataset: Dataset) -> bool:
    try:
        return state_of(job.run, dataset) != "done"
    except JettagError:  # its job will report the damage, and the others go on
        return True


def raise_failures(failures: dict[str, str], total: int) -> None:
    if failures:
        listing = "; ".join(f"{name} ({cause})" for name, cause in failures.items())
        raise JettagError(f"{len(failures)} of {total} runs failed: {listing}")
