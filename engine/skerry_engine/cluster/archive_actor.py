"""The actor that merges a job's rounds. Stored formats leave it as arrays, to spare a copy."""

import os
import time

import numpy as np
from threadpoolctl import threadpool_limits

from skerry_engine.archive.population import Population
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_engine.formats.checkpoint import read_checkpoint, write_checkpoint
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.problems import make_problem
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.finals import Finalist
from skerry_engine.search.messages import Final, FrontUpdate, IslandResult, SearchStatistics
from skerry_engine.search.scoring import ScoredPart, conclude
from skerry_schema.jobs import JobResult, StoppedBy, Usage
from skerry_schema.specs import JobSpec


class ArchiveActor:
    """Holds the central archive of one job at a time."""

    _archive: CentralArchive

    def ping(self) -> None:
        pass

    def warm_up(self) -> int:
        """Returns the process id."""
        describe_families()  # imports them all
        threadpool_limits(1)
        return os.getpid()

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

    def checkpoint(self) -> np.ndarray:
        return np.frombuffer(write_checkpoint(self._archive.state()), np.uint8)

    def unchecked(self) -> Population | None:
        front = self._archive.unchecked()
        return None if front is None else front.without("attributes")

    def drop_beaten(self, *parts: np.ndarray) -> None:
        self._archive.drop_beaten(np.concatenate(parts))

    def finalists(self) -> list[Finalist]:
        return self._archive.finalists()

    def add_final(self, seconds: float, final: Final) -> SearchStatistics:
        self._archive.add_final(final, seconds)
        return self._archive.statistics

    def finals(self) -> tuple[Final, ...]:
        return self._archive.finals

    def members(self) -> Population:
        problem = self._archive.whole
        members = problem.members(self._archive.on_all_rows[0])
        return members if problem.scored_splits else members.without("attributes")

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, *parts: ScoredPart
    ) -> tuple[JobResult, np.ndarray]:
        started = time.monotonic()
        outcome = conclude(self._archive, parts, stopped_by)
        outcome.result.usage = Usage(
            seconds=seconds + time.monotonic() - started,
            island_cpu_seconds=self._archive.statistics.island_cpu_seconds
            + sum(part.cpu_seconds for part in parts),
            archive_cpu_seconds=time.process_time() - self._cpu_at_open,
        )
        return outcome.result, np.frombuffer(write_front(outcome), np.uint8)

    def close(self, job: str) -> None:
        vars(self).clear()
