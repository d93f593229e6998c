"""Engines that do a list of jobs. Each yields every job with the cause of its failure, or None."""

import warnings
from collections.abc import Iterator
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack
from dataclasses import replace
from typing import Any, Literal

import torch
from joblib import Parallel, cpu_count, delayed
from pydantic import PositiveInt

from jettag.data.samples import Dataset
from jettag.errors import JettagError, blame, needs_extra
from jettag.runs.jobs import Job, cause_of
from jettag.settings import Choice, Settings, choose, preset

Outcomes = Iterator[tuple[Job, str | None]]


class Launcher(Settings):
    name: Literal["serial", "joblib", "slurm", "dask"]
    workers: PositiveInt | None = None
    address: str | None = None
    cluster: Literal["slurm", "local"] = "slurm"
    options: dict[str, Any] = {}  # noqa: RUF012

    def launch(self, jobs: list[Job], dataset: Dataset) -> Outcomes:
        if self.name == "serial" or not jobs:
            return ((job, job.attempt(dataset)) for job in jobs)
        return {"joblib": self._joblib, "slurm": self._slurm, "dask": self._dask}[self.name](jobs)

    def _on_this_machine(self, jobs: list[Job]) -> tuple[int, list[Job]]:
        """Share the cores and GPUs out between workers."""
        machine = jobs[0].machine
        gpus = {"auto": torch.cuda.device_count(), "cpu": 0}.get(machine.device, 1)
        workers = self.workers or gpus * machine.runs_per_gpu or max(cpu_count() // (machine.threads or 1), 1)
        return workers, _with_threads(jobs, max(cpu_count() // workers, 1))

    def _joblib(self, jobs: list[Job]) -> Outcomes:
        workers, jobs = self._on_this_machine(jobs)
        left = dict(enumerate(jobs))
        try:
            pool = Parallel(workers, batch_size=1, return_as="generator_unordered")
            with warnings.catch_warnings():
                # joblib replaces a worker whose memory has grown, as a larger model's does. No job is lost.
                warnings.filterwarnings("ignore", "A worker stopped while some jobs")
                for index, failure in pool(delayed(_numbered)(*item) for item in enumerate(jobs)):
                    yield left.pop(index), failure
        except BrokenProcessPool:
            # A killed worker takes the pool along. Alone, each job shows if it was the cause.
            remaining = list(left.values())
            for job in remaining[: 2 * workers]:  # as many as joblib hands out ahead
                try:
                    yield job, Parallel(2)([delayed(job.attempt)()])[0]
                except BrokenProcessPool:
                    yield job, "its process was killed, perhaps for want of memory"
            if rest := remaining[2 * workers :]:
                yield from self._joblib(rest)

    def _slurm(self, jobs: list[Job]) -> Outcomes:
        with needs_extra("cluster"):
            import submitit
        cores = jobs[0].machine.threads or self.options.get("cpus_per_task", 1)
        jobs = _with_threads(jobs, cores)
        with blame("launcher=slurm", RuntimeError, NameError, AssertionError):
            executor = submitit.AutoExecutor(jobs[0].out / "slurm", cluster=self.cluster)
            limit = {"slurm_array_parallelism": self.workers} if self.workers else {}
            executor.update_parameters(**{"name": "jettag", **self.options, **limit, "cpus_per_task": cores})
        # Slurm queues an array; the local executor would start all its jobs at once.
        size = len(jobs) if self.cluster == "slurm" else self.workers or max(cpu_count() // cores, 1)
        for start in range(0, len(jobs), size):
            with blame("launcher=slurm", RuntimeError):
                submitted = executor.map_array(_Requeued(), jobs[start : start + size])
            try:
                for job, handle in zip(jobs[start:], submitted, strict=False):
                    try:
                        yield job, handle.result()
                    except Exception as error:
                        yield job, f"{cause_of(error)} (see {handle.paths.stderr})"
            except (KeyboardInterrupt, GeneratorExit):
                for handle in submitted:
                    handle.cancel(check=False)
                raise

    def _dask(self, jobs: list[Job]) -> Outcomes:
        with needs_extra("cluster"):
            from distributed import Client, LocalCluster, as_completed
        with ExitStack() as stack:
            scheduler: Any = self.address
            if scheduler is None:
                workers, jobs = self._on_this_machine(jobs)
                scheduler = stack.enter_context(
                    LocalCluster(
                        n_workers=workers,
                        threads_per_worker=1,
                        host="127.0.0.1",
                        dashboard_address=None,
                        memory_limit=0,
                    )
                )
            with blame(f"launcher.address={self.address}", OSError, ValueError):
                client = stack.enter_context(Client(scheduler))
            futures = {client.submit(job.attempt, pure=False, **self.options): job for job in jobs}
            for future in as_completed(futures):
                try:
                    yield futures[future], future.result()
                except Exception as error:
                    yield futures[future], cause_of(error)


class _Requeued:
    """At its time limit or on preemption, submitit queues the job again, and it resumes."""

    def __call__(self, job: Job) -> str | None:
        return job.attempt()

    def checkpoint(self, job: Job) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self, job)


def _numbered(index: int, job: Job) -> tuple[int, str | None]:
    return index, job.attempt()


def _with_threads(jobs: list[Job], default: int) -> list[Job]:
    return [
        replace(job, machine=job.machine.model_copy(update={"threads": job.machine.threads or default}))
        for job in jobs
    ]


def choose_launcher(choice: Choice) -> Launcher:
    options = choose("launcher", choice, "serial")
    for key in options.keys() - preset("launcher", options["name"]):
        raise JettagError(f"launcher={options['name']} has no key launcher.{key}")
    return Launcher.parse(options, "launcher")
