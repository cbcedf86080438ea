"""The search loop's executor on Ray. Candidates go from actor to actor, by reference."""

from typing import Any

import ray

from skerry_engine.cluster.pool import JobWorkers
from skerry_engine.data.dataset import Dataset
from skerry_engine.search.messages import SearchStatistics
from skerry_engine.search.schedule import Round
from skerry_schema.jobs import JobResult, StoppedBy
from skerry_schema.specs import JobSpec

_POLL_SECONDS = 0.05

Ref = Any  # a Ray object reference


class RayExecutor:
    """Runs one job on its actors, from a checkpoint or from the stored front that it extends."""

    def __init__(
        self,
        workers: JobWorkers,
        spec: JobSpec,
        dataset: Dataset,
        checkpoint: bytes | None,
        extends: bytes | None,
    ) -> None:
        self._job, self._islands, self._archive = (
            workers.job,
            workers.islands,
            workers.archive.handle,
        )
        self._spec, self._dataset, self._start_from = spec, dataset, (checkpoint, extends)
        self._is_saved = True  # nothing has been merged since the last checkpoint

    def open(self) -> tuple[SearchStatistics, list[Ref]]:
        spec, dataset = self._spec, ray.put(self._dataset)
        for i, actor in enumerate(self._islands):
            first, end = (spec.search.islands * at // len(self._islands) for at in (i, i + 1))
            actor.call(self._job, "open", spec, dataset, range(first, end))
        opening = self._archive.open.options(num_returns=3)
        statistics, *updates = opening.remote(spec, dataset, *self._start_from)
        return ray.get(statistics), updates

    def start_round(self, this: Round, update: Ref) -> list[Ref]:
        return [actor.call(self._job, "run", this, update) for actor in self._islands]

    def merge(self, results: list[Ref], seconds: float) -> tuple[SearchStatistics, Ref]:
        merged, update = self._archive.merge.options(num_returns=2).remote(seconds, *results)
        statistics, self._is_saved = ray.get(merged), False
        return statistics, update

    def start_scoring(self, inherited: int) -> list[Ref]:
        members, actors = self._archive.members.remote(), self._islands
        return [
            actor.call(self._job, "score", members, range(i, inherited, len(actors)))
            for i, actor in enumerate(actors)
        ]

    def wait(self, pending: list[Ref]) -> bool:
        wanted = len(pending)
        return not ray.wait(pending, num_returns=wanted, timeout=_POLL_SECONDS, fetch_local=False)[
            1
        ]

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, parts: list[Ref] | None
    ) -> tuple[JobResult, memoryview]:
        """The result, and the front in its stored format."""
        result, front = ray.get(self._archive.conclude.remote(stopped_by, seconds, *parts or ()))
        return result, front.data

    def new_checkpoint(self, timeout: float | None = None) -> bytes | None:
        """The search's state in its stored format, unless the last one still holds."""
        if self._is_saved:
            return None
        data, self._is_saved = ray.get(self._archive.checkpoint.remote(), timeout=timeout), True
        return data
