"""Carries the fits that a job's islands want to free CPUs, and their results back."""

import asyncio
import pickle
import threading
from typing import Any

from ray.exceptions import RayActorError

from skerry_engine.cluster.fits import JobFit
from skerry_engine.cluster.pool import JobWorkers
from skerry_engine.cluster.scheduler import Scheduler
from skerry_engine.cluster.worker import Worker

_RECENT_FITS = 32


class FitRelay:
    """`inputs` holds references to the job's spec and data set. Results pass by reference."""

    def __init__(
        self, scheduler: Scheduler[Worker], workers: JobWorkers, inputs: list[Any]
    ) -> None:
        self._scheduler, self._workers, self._inputs = scheduler, workers, inputs
        self._lock, self._is_stopped = threading.Lock(), False
        self._recent: dict[bytes, asyncio.Future[Any]] = {}
        self._running = scheduler.start(self._serve())

    def check(self) -> None:
        """Raises the error of a fit that has failed."""
        if self._running.done():
            self._running.result()

    def stop(self) -> None:
        """Once this returns, no worker is sent another fit."""
        with self._lock:
            self._is_stopped = True
        self._running.cancel()

    async def _serve(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                for host in self._workers.islands:
                    tasks.create_task(self._listen(host, tasks))
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _listen(self, host: Worker, tasks: asyncio.TaskGroup) -> None:
        while True:
            wanted = await host.handle.wanted_fits.remote(self._workers.job)
            for number, fit in wanted.items():
                tasks.create_task(self._fulfil(host, number, fit))

    async def _fulfil(self, host: Worker, number: int, fit: JobFit) -> None:
        """Islands often want the same fit, which is then run once."""
        key = pickle.dumps(fit)
        if is_repeat := key in self._recent:
            result = await self._recent[key]
        else:
            pending = self._recent[key] = asyncio.get_running_loop().create_future()
            if len(self._recent) > _RECENT_FITS:
                del self._recent[next(iter(self._recent))]
            try:
                result = await self._run(fit)
            except RayActorError:  # once only, since the fit may be what kills its worker
                result = await self._run(fit)
            pending.set_result(result)
        await host.handle.deliver.remote(self._workers.job, number, result, is_repeat)

    async def _run(self, fit: JobFit) -> Any:
        async with self._scheduler.cpu(self._workers.share) as worker:
            with self._lock:
                if self._is_stopped:
                    raise asyncio.CancelledError
                done, result = worker.fit(self._workers.job, self._inputs, fit)
            try:
                await done
            except RayActorError:
                worker.kill()  # so that it is given no more
                raise
        return result
