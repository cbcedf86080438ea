"""What runs inside Ray's actors. They stay warm between jobs, and only call into `search`."""

import os
import time
from dataclasses import replace
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_engine.formats.container import pack, unpack
from skerry_engine.outcome import Outcome
from skerry_engine.problems import make_problem
from skerry_engine.search.batch import Batch
from skerry_engine.search.finish import Share, assess, conclude
from skerry_engine.search.hub import Hub
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.messages import Delta, Proposal, Round, Tally
from skerry_schema.jobs import JobResult, StoppedBy, Usage
from skerry_schema.specs import JobSpec

CHECKPOINT_FORMAT, CHECKPOINT_VERSION = "Skerry checkpoint", 1

_USED_BY_FITS = ("scipy.optimize", "sklearn.cluster", "sklearn.ensemble", "sklearn.svm")


class _Actor:
    def warm_up(self) -> int:
        """Returns the process id."""
        describe_families()  # imports them all
        threadpool_limits(1)
        return os.getpid()

    def ping(self) -> None:
        pass


class IslandActor(_Actor):
    """Hosts some of the islands of each job that it works on."""

    def __init__(self) -> None:
        self._jobs: dict[str, IslandGroup] = {}

    def warm_up(self) -> int:
        for module in _USED_BY_FITS:
            import_module(module)
        return super().warm_up()

    def open(self, job: str, spec: JobSpec, dataset: Dataset, islands: range) -> None:
        self._jobs[job] = IslandGroup(make_problem(spec, dataset), islands)

    def run(self, job: str, this: Round, delta: Delta) -> Proposal:
        started = time.process_time()
        with np.errstate(all="ignore"):  # a model may diverge; the problem then discards it
            proposal = self._jobs[job].run(this, delta)
        return replace(proposal, cpu_seconds=time.process_time() - started)

    def assess(self, job: str, members: Batch, inherited: range) -> Share:
        """The models bred here, whose work is still cached, and a share of those from before."""
        started, group = time.process_time(), self._jobs[job]
        generations = members.models.generations
        mine = (generations < inherited.stop) & (generations % inherited.step == inherited.start)
        for run in group.generations_run:
            mine[slice(*np.searchsorted(generations, [run.start, run.stop]))] = True
        share = assess(group.problem, members, mine)
        return replace(share, cpu_seconds=time.process_time() - started)

    def close(self, job: str) -> None:
        self._jobs.pop(job, None)


class ArchiveActor(_Actor):
    """Holds the hub of one job at a time."""

    _hub: Hub

    def open(
        self, spec: JobSpec, dataset: Dataset, checkpoint: bytes | None, extends: bytes | None
    ) -> tuple[Tally, Delta, Delta]:
        self._cpu_at_open = time.process_time()
        problem = make_problem(spec, dataset)
        if checkpoint is not None:
            self._hub = Hub.from_tree(
                problem, unpack(CHECKPOINT_FORMAT, CHECKPOINT_VERSION, checkpoint)
            )
        elif extends is not None:
            self._hub = Hub.from_tree(problem, Outcome.from_bytes(extends).search)
            self._hub.reopen()
        else:
            self._hub = Hub(problem)
        first, second = self._hub.opening()
        return self._hub.tally, first, second

    def merge(self, seconds: float, *proposals: Proposal) -> tuple[Tally, Delta]:
        delta = self._hub.merge(list(proposals))
        self._hub.tally.seconds = seconds
        return self._hub.tally, delta

    def checkpoint(self) -> bytes:
        return pack(CHECKPOINT_FORMAT, CHECKPOINT_VERSION, self._hub.to_tree())

    def members(self) -> Batch:
        problem = self._hub.problem
        members = problem.members(self._hub.close())
        return members if problem.assessed_splits else members.without("settings")

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, *shares: Share
    ) -> tuple[JobResult, np.ndarray]:
        """The stored outcome goes as an array, which Ray hands over without copying."""
        started = time.monotonic()
        outcome = conclude(self._hub, shares, stopped_by)
        outcome.result.usage = Usage(
            seconds=seconds + time.monotonic() - started,
            island_cpu_seconds=self._hub.tally.island_cpu_seconds
            + sum(s.cpu_seconds for s in shares),
            archive_cpu_seconds=time.process_time() - self._cpu_at_open,
        )
        return outcome.result, np.frombuffer(outcome.to_bytes(), np.uint8)

    def close(self) -> None:
        vars(self).clear()
