"""Hands out CPUs one fit at a time, by fair share between owners and then between their jobs."""

import asyncio
import math
import threading
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Coroutine, Hashable, Sequence
from concurrent.futures import Future
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

Worker = TypeVar("Worker", bound=Hashable)


@dataclass(eq=False)
class JobShare:
    """One job's fits: those that wait for a CPU, and how many have one."""

    owner: str
    waiting: deque[asyncio.Future[Any]] = field(default_factory=deque)
    running: int = 0
    peak: int = 0  # the most that it has wanted at once
    fit_bytes: int = 0  # of memory, for each of its fits


class Scheduler(Generic[Worker]):
    """`workers` lists those that can take fits, the most suitable first.

    A worker runs one fit at a time. But a job with none running may start one on a busy worker, so
    that no job stands still however long the others' fits take. Large fits wait while together
    they would take more than `room` bytes.
    """

    def __init__(self, workers: Callable[[], Sequence[Worker]]) -> None:
        self._workers = workers
        self.room, self._bytes = math.inf, 0
        self._jobs: list[JobShare] = []  # with fits waiting, the one served longest ago first
        self._by_owner: Counter[str] = Counter()
        self._by_worker: Counter[Worker] = Counter()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="scheduler", daemon=True).start()

    def start(self, coroutine: Coroutine[Any, Any, Any]) -> Future[Any]:
        """Runs a coroutine that uses `cpu`, on the scheduler's thread."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def workers_changed(self) -> None:
        self._loop.call_soon_threadsafe(self._assign)

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)

    @asynccontextmanager
    async def cpu(self, job: JobShare) -> AsyncIterator[Worker]:
        """Waits for the job's turn, and holds a worker for one fit."""
        turn: asyncio.Future[tuple[Worker, int]] = self._loop.create_future()
        job.waiting.append(turn)
        job.peak = max(job.peak, job.running + len(job.waiting))
        if job not in self._jobs:
            self._jobs.append(job)
        self._assign()
        try:
            yield (await asyncio.shield(turn))[0]
        finally:
            if turn.done():
                self._count(job, *turn.result(), -1)
                self._assign()
            else:
                job.waiting.remove(turn)

    def _assign(self) -> None:
        workers = self._workers()
        while workers and (
            jobs := [job for job in self._jobs if job.waiting and self._has_room(job)]
        ):
            worker = min(workers, key=self._by_worker.__getitem__)
            if self._by_worker[worker] and not (jobs := [job for job in jobs if not job.running]):
                break
            job = min(jobs, key=lambda job: (self._by_owner[job.owner], job.running))
            self._count(job, worker, job.fit_bytes, 1)
            job.waiting.popleft().set_result((worker, job.fit_bytes))
            self._jobs.remove(job)
            self._jobs.append(job)
        self._jobs = [job for job in self._jobs if job.waiting]

    def _has_room(self, job: JobShare) -> bool:
        return not (job.fit_bytes and self._bytes) or self._bytes + job.fit_bytes <= self.room

    def _count(self, job: JobShare, worker: Worker, size: int, change: int) -> None:
        self._bytes += change * size
        job.running += change
        self._by_owner[job.owner] += change
        self._by_worker[worker] += change
        if not self._by_worker[worker]:
            del self._by_worker[worker]  # or dead workers would pile up
