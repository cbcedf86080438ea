"""What runs inside Ray's actors. They stay warm between jobs, and only call into `search`."""

import os
import time
from dataclasses import replace
from importlib import import_module

import numpy as np
from threadpoolctl import threadpool_limits

from skerry_engine.archive.population import Population
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_engine.formats.checkpoint import read_checkpoint, write_checkpoint
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.problems import make_problem
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.messages import FrontUpdate, IslandResult, SearchStatistics
from skerry_engine.search.schedule import Round
from skerry_engine.search.scoring import ScoredPart, conclude, score_part
from skerry_schema.jobs import JobResult, StoppedBy, Usage
from skerry_schema.specs import JobSpec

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

    def run(self, job: str, this: Round, update: FrontUpdate) -> IslandResult:
        started = time.process_time()
        result = self._jobs[job].run(this, update)
        return replace(result, cpu_seconds=time.process_time() - started)

    def score(self, job: str, members: Population, inherited: range) -> ScoredPart:
        """Scores the models bred here, whose work is still cached, and a part of the inherited."""
        started, group = time.process_time(), self._jobs[job]
        generations = members.models.generations
        mine = (generations < inherited.stop) & (generations % inherited.step == inherited.start)
        for run in group.generations_run:
            mine[slice(*np.searchsorted(generations, [run.start, run.stop]))] = True
        part = score_part(group.problem, members, mine)
        return replace(part, cpu_seconds=time.process_time() - started)

    def close(self, job: str) -> None:
        self._jobs.pop(job, None)


class ArchiveActor(_Actor):
    """Holds the central archive of one job at a time."""

    _archive: CentralArchive

    def open(
        self, spec: JobSpec, dataset: Dataset, checkpoint: bytes | None, extends: bytes | None
    ) -> tuple[SearchStatistics, FrontUpdate, FrontUpdate]:
        self._cpu_at_open = time.process_time()
        state = None
        if checkpoint is not None:
            state = read_checkpoint(checkpoint)
        elif extends is not None:
            state = read_front(extends).state.extended()
        self._archive = CentralArchive(make_problem(spec, dataset), state)
        first, second = self._archive.opening_updates()
        return self._archive.statistics, first, second

    def merge(self, seconds: float, *results: IslandResult) -> tuple[SearchStatistics, FrontUpdate]:
        update = self._archive.merge(list(results), seconds)
        return self._archive.statistics, update

    def checkpoint(self) -> bytes:
        return write_checkpoint(self._archive.state())

    def members(self) -> Population:
        problem = self._archive.problem
        members = problem.members(self._archive.close())
        return members if problem.scored_splits else members.without("attributes")

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, *parts: ScoredPart
    ) -> tuple[JobResult, np.ndarray]:
        """The stored outcome goes as an array, which Ray hands over without copying."""
        started = time.monotonic()
        outcome = conclude(self._archive, parts, stopped_by)
        outcome.result.usage = Usage(
            seconds=seconds + time.monotonic() - started,
            island_cpu_seconds=self._archive.statistics.island_cpu_seconds
            + sum(part.cpu_seconds for part in parts),
            archive_cpu_seconds=time.process_time() - self._cpu_at_open,
        )
        return outcome.result, np.frombuffer(write_front(outcome), np.uint8)

    def close(self) -> None:
        vars(self).clear()
