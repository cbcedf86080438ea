"""Warm actors, shared between jobs. Starting one costs seconds, so none is started for a job."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import ray

from skerry_engine.cluster.contract import ClusterHealth, WorkerLost
from skerry_engine.cluster.worker import Archive, Island, Worker

_CPUS_PER_SLOT = 4
_PING_ALL_SECONDS = 0.7
_RETRY_SECONDS = 10  # after a worker has failed to start
_PLACEMENT_SECONDS = 120  # after which someone else is taken to have got the CPU first

_STARTING = "Workers are starting."
_FULL = "The Ray cluster is full: it has no free CPU. Add nodes, or wait for its other work to end."


@dataclass(frozen=True)
class JobWorkers:
    """The actors of one run. Island actors may be serving other jobs too; the archive is not."""

    job: str
    islands: list[Worker]
    archive: Worker


class Pool:
    """Call `tend` several times a second. With `idle_seconds`, unused actors are let go."""

    def __init__(self, max_cpus: int | None, idle_seconds: float | None) -> None:
        self._max_cpus, self._idle_seconds = max_cpus, idle_seconds
        self._islands: list[Worker] = []
        self._archives: list[Worker] = []
        self._lock = threading.Lock()
        self._cpus = 0  # that are ours, or free for us to take
        self._is_proven = False  # a whole set of actors has come up since the last trouble
        self._fault: str | None = None
        self._retry_at, self._used_at = 0.0, time.monotonic()
        self.health = ClusterHealth(False, _STARTING, 0)

    @property
    def slots(self) -> int:
        return max(2, self._cpus // _CPUS_PER_SLOT)

    def pids(self) -> dict[str, list[int]]:
        kinds = {"island": self._islands, "archive": self._archives}
        return {kind: [each.pid for each in workers if each.pid] for kind, workers in kinds.items()}

    def tend(self, total_cpus: int, free_cpus: int) -> None:
        """Replace the dead, follow the cluster's size, and bring `health` up to date."""
        with self._lock:
            self._look()
            ours = sum(worker.has_started for worker in self._islands)
            self._cpus = min(ours + free_cpus, total_cpus, self._max_cpus or total_cpus)
            if self._is_idle():
                self._let_go()
            elif time.monotonic() >= self._retry_at:
                self._replenish()
            reason = self._trouble()
            self.health = ClusterHealth(reason is None, reason, len(self._islands))

    @contextmanager
    def workers_for(self, n_islands: int) -> Iterator[JobWorkers]:
        workers = self._acquire(n_islands)
        try:
            yield workers
        except WorkerLost:
            self._ping_all()  # so that the next attempt is not given the same dead actor
            raise
        finally:
            self._release(workers)

    def _acquire(self, n_islands: int) -> JobWorkers:
        job = uuid.uuid4().hex
        with self._lock:
            self._replenish()
            if not self._islands:
                raise WorkerLost(_FULL)
            if all(worker.jobs for worker in self._archives):
                self._archives.append(Worker(Archive))
            islands = sorted(self._islands, key=_load)[:n_islands]
            archive = min(self._archives, key=lambda worker: (len(worker.jobs), not worker.pid))
            for worker in (*islands, archive):
                worker.jobs.add(job)
        return JobWorkers(job, islands, archive)

    def _release(self, workers: JobWorkers) -> None:
        with self._lock:
            self._used_at = time.monotonic()
            workers.archive.release(workers.job)
            workers.archive.handle.close.remote()
            for worker in workers.islands:
                worker.release(workers.job)
                worker.handle.close.remote(workers.job)

    def _ping_all(self) -> None:
        with self._lock:
            pings = [worker.send_ping() for worker in self._workers()]
        ray.wait(pings, num_returns=len(pings), timeout=_PING_ALL_SECONDS)
        with self._lock:
            self._look()
            # A job that waited on cold actors would be blamed for every crash in the meantime.
            self._is_proven, self.health = (
                False,
                ClusterHealth(False, _STARTING, len(self._islands)),
            )

    def _workers(self) -> list[Worker]:
        return self._islands + self._archives

    def _look(self) -> None:
        now = time.monotonic()
        for worker in self._workers():
            worker.look()
            if not worker.has_started and now > worker.born + _PLACEMENT_SECONDS:
                worker.kill()
            if worker.fault:
                self._fault, self._retry_at = worker.fault, now + _RETRY_SECONDS
        self._drop_the_dead()

    def _drop_the_dead(self) -> None:
        self._islands = [worker for worker in self._islands if not worker.is_dead]
        self._archives = [worker for worker in self._archives if not worker.is_dead]

    def _replenish(self) -> None:
        self._islands += [Worker(Island) for _ in range(self._cpus - len(self._islands))]
        if self._islands:
            self._archives += [Worker(Archive) for _ in range(self.slots - len(self._archives))]

    def _is_idle(self) -> bool:
        if self._idle_seconds is None or not self._is_proven or self._fault:
            return False
        is_in_use = any(worker.jobs for worker in self._workers())
        return not is_in_use and time.monotonic() > self._used_at + self._idle_seconds

    def _let_go(self) -> None:
        for worker in self._workers():
            worker.kill()
        self._drop_the_dead()

    def _trouble(self) -> str | None:
        """Replacing an actor that no job has missed is no trouble: calls wait for it."""
        is_complete = len(self._islands) >= self._cpus > 0 and time.monotonic() >= self._retry_at
        if is_complete and all(worker.pid for worker in self._workers()):
            self._is_proven, self._fault = True, None
        if self._fault:
            return f"A worker can't start: {self._fault}. Install the same Skerry on every node."
        if not self._cpus and not self._islands:
            return _FULL
        return None if self._is_proven else _STARTING


def _load(worker: Worker) -> tuple[bool, int]:
    return worker.pid is None, len(worker.jobs)
