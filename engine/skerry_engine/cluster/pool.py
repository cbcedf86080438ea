"""Warm actors, shared between jobs. Starting one costs seconds, so they outlast a job."""

import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import ray

from skerry_engine.cluster.contract import ClusterHealth, WorkerLost
from skerry_engine.cluster.scheduler import JobShare, Scheduler
from skerry_engine.cluster.worker import Archive, Island, Worker

_CPUS_PER_JOB = 4  # what a job is taken to want until it runs
_MOST_PENDING = 32  # actors at a time. More are asked for as these start
_PING_ALL_SECONDS = 0.7
_RETRY_SECONDS = 10  # after a worker has failed to start

_STARTING = "Workers are starting."
_FULL = (
    "The Ray cluster is full: it has no free CPU. Its autoscaler is asked for what queued jobs "
    "need. If it has none, add nodes, or wait for its other work to end."
)


@dataclass(frozen=True)
class JobWorkers:
    """The actors of one run. Island actors may be serving other jobs too; the archive is not."""

    job: str
    islands: list[Worker]
    archive: Worker
    share: JobShare
    n_islands: int


class Pool:
    """Call `tend` several times a second.

    Without `idle_seconds`, it keeps an actor on each of `max_cpus`. With it, the cluster is shared:
    it keeps what the jobs want, up to `max_cpus`, and gives back what has been idle that long.
    """

    def __init__(self, max_cpus: int | None, idle_seconds: float | None) -> None:
        self._max_cpus, self._idle_seconds = max_cpus or math.inf, idle_seconds
        self._islands: list[Worker] = []
        self._archives: list[Worker] = []
        self._running: dict[str, JobWorkers] = {}
        self._lock = threading.Lock()
        self._free_cpus = 0
        self._is_warm = False  # a whole set of actors has come up since the last trouble
        self._has_been_warm = False
        self._fault: str | None = None
        self._retry_at = 0.0
        self.unfinished_jobs = 0  # running here, or waiting to
        self.scheduler = Scheduler(self._fit_workers)

    @property
    def slots(self) -> int:
        return max(2, len(self._placed()) // _CPUS_PER_JOB)

    def health(self) -> ClusterHealth:
        reason = self._unready_reason()
        return ClusterHealth(reason is None, reason, len(self._placed()))

    def pids(self) -> dict[str, list[int]]:
        kinds = {"island": self._islands, "archive": self._archives}
        return {kind: [each.pid for each in workers if each.pid] for kind, workers in kinds.items()}

    def tend(self, free_cpus: int) -> None:
        """Replace the dead, and follow the demand."""
        with self._lock:
            self._free_cpus = free_cpus
            self._poll()
            wanted = self._wanted_cpus()
            self._shrink(wanted)
            if time.monotonic() >= self._retry_at:
                self._grow(wanted)
            placed = self._placed()
            if not placed:
                self._is_warm = False
            elif time.monotonic() >= self._retry_at and all(w.pid for w in placed + self._archives):
                self._is_warm, self._has_been_warm, self._fault = True, True, None
        self.scheduler.workers_changed()

    @contextmanager
    def workers_for(self, n_islands: int, owner: str) -> Iterator[JobWorkers]:
        workers = self._acquire(n_islands, owner)
        try:
            yield workers
        except WorkerLost:
            self._ping_all()  # so that the next attempt is not given the same dead actor
            raise
        finally:
            with self._lock:
                del self._running[workers.job]
                for worker in self._workers():
                    worker.dismiss(workers.job)

    def could_spread(self, workers: JobWorkers) -> bool:
        """Whether enough actors have come up since a job began to double its islands' CPUs."""
        idle = sum(not worker.jobs for worker in self._fit_workers())
        return min(workers.n_islands, len(workers.islands) + idle) >= 2 * len(workers.islands)

    def _acquire(self, n_islands: int, owner: str) -> JobWorkers:
        job = uuid.uuid4().hex
        with self._lock:
            if not (islands := sorted(self._placed(), key=_load)[:n_islands]):
                raise WorkerLost(_FULL)
            if all(worker.jobs for worker in self._archives):
                self._archives.append(Worker(Archive))
            archive = min(self._archives, key=lambda worker: (len(worker.jobs), not worker.pid))
            for worker in (*islands, archive):
                worker.jobs.add(job)
            self._running[job] = JobWorkers(job, islands, archive, JobShare(owner), n_islands)
            return self._running[job]

    def _ping_all(self) -> None:
        with self._lock:
            pings = [worker.send_ping() for worker in self._workers() if worker.has_started]
        ray.wait(pings, num_returns=len(pings), timeout=_PING_ALL_SECONDS)
        with self._lock:
            self._poll()
            # A job that waited on cold actors would be blamed for every crash in the meantime.
            self._is_warm = False

    def _workers(self) -> list[Worker]:
        return self._islands + self._archives

    def _placed(self) -> list[Worker]:
        """The island actors that have a CPU. On a cluster of our own, all are sure of one."""
        return [each for each in self._islands if each.has_started or self._idle_seconds is None]

    def _fit_workers(self) -> list[Worker]:
        return sorted((each for each in self._islands if each.pid and not each.is_dead), key=_load)

    def _poll(self) -> None:
        for worker in self._workers():
            worker.poll()
            if worker.fault:
                self._fault, self._retry_at = worker.fault, time.monotonic() + _RETRY_SECONDS
        self._drop_the_dead()

    def _drop_the_dead(self) -> None:
        self._islands = [worker for worker in self._islands if not worker.is_dead]
        self._archives = [worker for worker in self._archives if not worker.is_dead]

    def _wanted_cpus(self) -> int:
        if self._idle_seconds is None:
            return int(self._max_cpus)
        running = sum(max(job.n_islands, job.share.peak) for job in self._running.values())
        wanted = running + _CPUS_PER_JOB * max(0, self.unfinished_jobs - len(self._running))
        if not self._has_been_warm or self._fault:  # show that actors can start, on free CPUs only
            wanted = max(wanted, len(self._islands), min(self._free_cpus, _CPUS_PER_JOB))
        return int(min(wanted, self._max_cpus))

    def _grow(self, wanted: int) -> None:
        most = min(wanted, len(self._placed()) + _MOST_PENDING)
        self._islands += [Worker(Island) for _ in range(most - len(self._islands))]
        if self._placed():
            self._archives += [Worker(Archive) for _ in range(self.slots - len(self._archives))]

    def _shrink(self, wanted: int) -> None:
        """Withdraw unwanted pending actors at once, and started ones once they have been idle."""
        if self._idle_seconds is None:
            return
        long_ago = time.monotonic() - self._idle_seconds

        def stop_spare(workers: list[Worker], keep: int) -> None:
            spare = [
                worker
                for worker in workers
                if not worker.is_in_use and (not worker.has_started or worker.used_at < long_ago)
            ]
            spare.sort(key=lambda worker: worker.has_started)
            for worker in spare[: max(0, len(workers) - keep)]:
                worker.kill()
            self._drop_the_dead()

        stop_spare(self._islands, wanted)
        stop_spare(self._archives, self.slots if self._placed() else 0)

    def _unready_reason(self) -> str | None:
        """Replacing an actor that no job has missed is no reason: calls wait for it."""
        if self._fault:
            return f"A worker can't start: {self._fault}. Install the same Skerry on every node."
        if self._placed():
            return None if self._is_warm else _STARTING
        if self._idle_seconds is not None and not self._free_cpus:  # only others can fill it
            return _FULL
        is_resting = self._has_been_warm and not self.unfinished_jobs
        return None if is_resting else _STARTING


def _load(worker: Worker) -> tuple[bool, int]:
    return worker.pid is None, len(worker.jobs)
