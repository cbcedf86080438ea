"""The search loop's executor on Ray. Candidates go from actor to actor, by reference."""

from itertools import cycle
from typing import Any

import ray

from skerry_engine.cluster.pool import JobWorkers, Pool
from skerry_engine.cluster.relay import FitRelay
from skerry_engine.problems.base import Problem
from skerry_engine.search.messages import SearchStatistics
from skerry_engine.search.schedule import Round, Schedule
from skerry_engine.specs.memory import fit_bytes
from skerry_schema.jobs import JobResult, StoppedBy

_POLL_SECONDS = 0.05

Ref = Any  # a Ray object reference


class RayExecutor:
    """Runs one job on its actors, from a checkpoint or from the stored front that it extends."""

    def __init__(
        self,
        pool: Pool,
        workers: JobWorkers,
        problem: Problem,
        checkpoint: bytes | None,
        extends: bytes | None,
    ) -> None:
        self._pool, self._workers, self._problem = pool, workers, problem
        self._job, self._islands = workers.job, workers.islands
        self._archive, self._start_from = workers.archive.handle, (checkpoint, extends)
        self._relay: FitRelay | None = None
        self._rounds_started = 0
        self._is_saved = True  # nothing has been merged since the last checkpoint

    def open(self) -> tuple[SearchStatistics, list[Ref]]:
        inputs = [ray.put(self._problem.spec), ray.put(self._problem.dataset)]
        n_islands, n_actors = self._workers.n_islands, len(self._islands)
        ends = [n_islands * at // n_actors for at in range(n_actors + 1)]
        opened = [
            actor.call(self._job, "open", *inputs, range(*ends[i : i + 2]))
            for i, actor in enumerate(self._islands)
        ]
        opening = self._archive.open.options(num_returns=3)
        statistics, *updates = opening.remote(*inputs, *self._start_from)
        ray.get(opened)
        if self._problem.learner.is_optimised:
            self._relay = FitRelay(self._pool.scheduler, self._workers, inputs)
        return ray.get(statistics), updates

    def close(self) -> None:
        if self._relay:
            self._relay.stop()

    def could_spread(self) -> bool:
        """Whether starting again would give the islands many more CPUs. Fits spread anyway."""
        return self._relay is None and self._pool.could_spread(self._workers)

    def start_round(self, this: Round, update: Ref) -> list[Ref]:
        position, self._rounds_started = self._rounds_started, self._rounds_started + 1
        return [actor.call(self._job, "run", position, this, update) for actor in self._islands]

    def merge(self, results: list[Ref], seconds: float) -> tuple[SearchStatistics, Ref]:
        merged, update = self._archive.merge.options(num_returns=2).remote(seconds, *results)
        statistics, self._is_saved = ray.get(merged), False
        return statistics, update

    def start_finals(self) -> list[list[Ref]]:
        self._share_checks()
        family = type(self._problem.learner.family)
        self._workers.share.fit_bytes = fit_bytes(self._problem.dataset, family)
        finalists = ray.get(self._archive.finalists.remote())
        return [
            [actor.call(self._job, "judge", finalist)]
            for finalist, actor in zip(finalists, cycle(self._islands), strict=False)
        ]

    def add_final(self, final: list[Ref], seconds: float) -> SearchStatistics:
        statistics, self._is_saved = ray.get(self._archive.add_final.remote(seconds, *final)), False
        return statistics

    def start_scoring(self, inherited: int) -> list[Ref]:
        self._share_checks()
        members, actors = self._archive.members.remote(), self._islands
        if self._problem.dataset.sample is not None:
            finals = self._archive.finals.remote()
            return [
                actor.call(self._job, "score_finals", members, finals, i, len(actors))
                for i, actor in enumerate(actors)
            ]
        return [
            actor.call(self._job, "score", members, range(i, inherited, len(actors)))
            for i, actor in enumerate(actors)
        ]

    def _share_checks(self) -> None:
        """Has the islands make the checks that were put off. If they fail, the archive does."""
        if Schedule.of(self._problem.searched).may_put_off_checks:
            front, actors = self._archive.unchecked.remote(), self._islands
            beaten = [
                a.call(self._job, "check", front, i, len(actors)) for i, a in enumerate(actors)
            ]
            self._archive.drop_beaten.remote(*beaten)

    def wait(self, pending: list[Ref]) -> bool:
        if self._relay:
            self._relay.check()
        _, unfinished = ray.wait(
            pending, num_returns=len(pending), timeout=_POLL_SECONDS, fetch_local=False
        )
        return not unfinished

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, parts: list[Ref] | None
    ) -> tuple[JobResult, memoryview]:
        """The result, and the front in its stored format."""
        result, front = ray.get(self._archive.conclude.remote(stopped_by, seconds, *parts or ()))
        return result, front.data

    def new_checkpoint(self, timeout: float | None = None) -> memoryview | None:
        """The search's state in its stored format, unless the last one still holds."""
        if self._is_saved:
            return None
        data, self._is_saved = ray.get(self._archive.checkpoint.remote(), timeout=timeout), True
        return data.data
