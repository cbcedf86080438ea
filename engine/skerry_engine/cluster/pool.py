"""Warm actors, shared between jobs. Starting one costs seconds, so none is started for a job."""

import threading
import uuid
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
from ray.exceptions import RayError

from skerry_engine.cluster.actors import ArchiveActor, IslandActor
from skerry_engine.cluster.contract import ClusterHealth
from skerry_engine.families.registry import describe_families

_GRACE_SECONDS = 0.7  # for a round that is no longer wanted to end by itself

_Island = ray.remote(num_cpus=1, scheduling_strategy="SPREAD")(IslandActor)
_Archive = ray.remote(num_cpus=0)(ArchiveActor)


def _has_ended(ref: Any, timeout: float = 0) -> bool:
    return bool(ray.wait([ref], timeout=timeout, fetch_local=False)[0])


class Actor:
    def __init__(self, kind: Any) -> None:
        self.handle = kind.remote()
        self.warmed = self.handle.warm_up.remote()
        self.jobs = 0
        self.is_dead = False
        self._calls: deque[tuple[Any, str]] = deque()  # under way or waiting, with their jobs
        self._lock = threading.Lock()

    def call(self, job: str, method: str, *args: Any) -> Any:
        with self._lock:
            ref = getattr(self.handle, method).remote(job, *args)
            self._calls.append((ref, job))
        return ref

    def abandon(self, job: str) -> None:
        """Drop the job's calls. Kill the actor if it is stuck in one of them."""
        with self._lock:
            unwanted = [ref for ref, owner in self._unfinished() if owner == job]
        for ref in unwanted:
            ray.cancel(ref)
        if unwanted and not _has_ended(unwanted[-1], _GRACE_SECONDS):
            with self._lock:
                if (calls := self._unfinished()) and calls[0][1] == job:
                    self.kill()

    def kill(self) -> None:
        self.is_dead = True
        ray.kill(self.handle)

    def pid(self) -> int | None:
        """None until it is warm."""
        try:
            return ray.get(self.warmed) if _has_ended(self.warmed) else None
        except RayError:
            self.is_dead = True
            return None

    def check(self) -> None:
        """A dead actor answers at once, with an error. A busy one is left alone."""
        try:
            if _has_ended(answer := self.handle.ping.remote(), _GRACE_SECONDS):
                ray.get(answer)
        except RayError:
            self.kill()

    def _unfinished(self) -> deque[tuple[Any, str]]:
        while self._calls and _has_ended(self._calls[0][0]):
            self._calls.popleft()
        return self._calls


@dataclass(frozen=True)
class Crew:
    """The actors of one run. Island actors may be serving other jobs too; the archive is not."""

    job: str
    islands: list[Actor]
    archive: Actor


class Pool:
    def __init__(self, max_cpus: int | None) -> None:
        self._max_cpus = max_cpus
        self._islands: list[Actor] = []
        self._archives: list[Actor] = []
        self._lock = threading.Lock()
        self.slots = max(2, self._cpus() // 4)

    def warm_up(self) -> None:
        describe_families()  # compiles the kernels once, here, before the actors race to
        with self._lock:
            self._replenish()
            warming = [actor.warmed for actor in (*self._islands, *self._archives)]
        ray.wait(warming, num_returns=len(warming))

    def health(self) -> ClusterHealth:
        actors = [*self._islands, *self._archives]
        ready = bool(actors) and all(actor.pid() and not actor.is_dead for actor in actors)
        return ClusterHealth(ready, None if ready else "Workers are starting.", len(self._islands))

    def pids(self) -> dict[str, list[int]]:
        kinds = {"island": list(self._islands), "archive": list(self._archives)}
        return {kind: [pid for a in actors if (pid := a.pid())] for kind, actors in kinds.items()}

    @contextmanager
    def crew(self, n_islands: int) -> Iterator[Crew]:
        crew = self._hire(n_islands)
        try:
            yield crew
        except BaseException:
            for actor in (*crew.islands, crew.archive):
                actor.check()
            raise
        finally:
            self._release(crew)

    def _hire(self, n_islands: int) -> Crew:
        with self._lock:
            self._replenish()
            if all(actor.jobs for actor in self._archives):
                self._archives.append(Actor(_Archive))
            islands = sorted(self._islands, key=lambda actor: actor.jobs)[:n_islands]
            archive = min(self._archives, key=lambda actor: actor.jobs)
            for actor in (*islands, archive):
                actor.jobs += 1
        return Crew(uuid.uuid4().hex, islands, archive)

    def _release(self, crew: Crew) -> None:
        crew.archive.handle.close.remote()
        with self._lock:
            for actor in (*crew.islands, crew.archive):
                actor.jobs -= 1
        # In the background, so that a cancelled job need not wait for its last round.
        for actor in crew.islands:
            threading.Thread(target=self._dismiss, args=(actor, crew.job), daemon=True).start()

    def _dismiss(self, actor: Actor, job: str) -> None:
        actor.abandon(job)
        actor.handle.close.remote(job)
        with self._lock:
            self._replenish()

    def _replenish(self) -> None:
        wanted = (self._islands, _Island, self._cpus()), (self._archives, _Archive, self.slots)
        for actors, kind, count in wanted:
            actors[:] = [actor for actor in actors if not actor.is_dead]
            actors.extend(Actor(kind) for _ in range(count - len(actors)))

    def _cpus(self) -> int:
        available = int(ray.cluster_resources().get("CPU", 1))
        return min(available, self._max_cpus or available)
