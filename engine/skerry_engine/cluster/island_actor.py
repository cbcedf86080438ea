"""The actor of which each CPU has one. It hosts islands, and runs fits for any job's islands.

Its methods are coroutines that hand their work to threads, so that no job waits for another's fit.
"""

import asyncio
import os
import sys
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from skerry_engine.archive.population import Population
from skerry_engine.cluster.fits import FitRouter, JobClosed, run_fit
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_engine.learning.learner import Fit, Learner
from skerry_engine.problems import make_problem
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.messages import FrontUpdate, IslandResult
from skerry_engine.search.schedule import Round
from skerry_engine.search.scoring import ScoredPart, score_part
from skerry_schema.specs import JobSpec

Value = TypeVar("Value")

_USED_BY_FITS = ("scipy.optimize", "sklearn.cluster", "sklearn.ensemble", "sklearn.svm")
_THREADS = 32  # of one job. All but one or two only wait for fits
_TURN_SECONDS = 0.25  # after which a round no longer waits for another job's, but runs beside it
_SWITCH_SECONDS = 0.001  # a thread that gives up the GIL often would wait 5 ms each time


class IslandActor:
    def __init__(self) -> None:
        self._hosted: dict[str, _HostedJob] = {}
        self._learners: dict[str, Learner] = {}  # of the jobs whose fits have been sent here
        self._closed: deque[str] = deque(maxlen=100)  # a call can be overtaken by its job's `close`
        self._fit_threads = ThreadPoolExecutor(_THREADS, "fit")
        self._turn = asyncio.Lock()

    async def ping(self) -> None:
        pass

    async def warm_up(self) -> int:
        """Returns the process id."""
        for module in _USED_BY_FITS:
            import_module(module)
        describe_families()  # imports them all
        threadpool_limits(1)
        sys.setswitchinterval(_SWITCH_SECONDS)
        return os.getpid()

    async def open(self, job: str, spec: JobSpec, dataset: Dataset, islands: range) -> None:
        if job not in self._closed:
            self._hosted[job] = _HostedJob(IslandGroup(make_problem(spec, dataset), islands))

    async def run(self, job: str, position: int, this: Round, update: FrontUpdate) -> IslandResult:
        """Breeds a round. `position` counts the job's calls, since Ray may reorder them."""
        hosted = self._job(job)
        async with hosted.in_order(position):
            if not hosted.fits.are_sent_away():
                async with self._taking_turns():
                    result = await hosted.in_thread(hosted.group.run, this, update)
                return replace(result, cpu_seconds=hosted.take_cpu_seconds())
            front = await hosted.in_thread(hosted.group.apply, update)
        result = await hosted.in_thread(hosted.group.breed, this, update, front, hosted.map)
        return replace(result, cpu_seconds=hosted.take_cpu_seconds())

    async def score(self, job: str, members: Population, inherited: range) -> ScoredPart:
        """Scores the models bred here, whose work is still cached, and a part of the inherited."""
        hosted, generations = self._job(job), members.models.generations
        mine = (generations < inherited.stop) & (generations % inherited.step == inherited.start)
        for run in hosted.group.generations_run:
            mine[slice(*np.searchsorted(generations, [run.start, run.stop]))] = True
        each = hosted.map if hosted.fits.are_sent_away() else map
        part = await hosted.in_thread(score_part, hosted.group.problem, members, mine, each)
        return replace(part, cpu_seconds=hosted.take_cpu_seconds())

    async def wanted_fits(self, job: str) -> dict[int, Fit]:
        """Waits until the job's islands want some fits, and gives them by number."""
        return await self._job(job).fits.wanted()

    async def deliver(self, job: str, number: int, timed: tuple[Any, float, float]) -> None:
        self._job(job).fits.deliver(number, *timed)

    async def fit(self, job: str, inputs: list[Any], fit: Fit) -> tuple[None, Any]:
        """Runs a fit. `inputs` holds references to the job's spec and data set.

        The first result only says that the second is ready, which can be large.
        """
        if (learner := self._learners.get(job)) is None:
            learner = make_problem(*await asyncio.gather(*inputs)).learner
            if job in self._closed:
                raise JobClosed
            self._learners[job] = learner
        loop = asyncio.get_running_loop()
        return None, await loop.run_in_executor(self._fit_threads, run_fit, learner, fit)

    async def close(self, job: str) -> None:
        self._closed.append(job)
        self._learners.pop(job, None)
        if hosted := self._hosted.pop(job, None):
            await hosted.close()

    def _job(self, job: str) -> "_HostedJob":
        if job not in self._hosted:
            raise JobClosed
        return self._hosted[job]

    @asynccontextmanager
    async def _taking_turns(self) -> AsyncIterator[None]:
        """Short rounds run one at a time, which is quicker than sharing the GIL."""
        has_turn = False
        with suppress(TimeoutError):
            async with asyncio.timeout(_TURN_SECONDS):
                has_turn = await self._turn.acquire()
        try:
            yield
        finally:
            if has_turn:
                self._turn.release()


class _HostedJob:
    """Some of one job's islands, with the threads that they run on."""

    def __init__(self, group: IslandGroup) -> None:
        self.group, self.fits = group, FitRouter(group.problem.learner)
        group.problem.learner.map_fits = self.fits.map
        self._threads = ThreadPoolExecutor(_THREADS, "islands")
        self._cpu_seconds: deque[float] = deque()
        self._calls_done, self._order = 0, asyncio.Condition()

    @asynccontextmanager
    async def in_order(self, position: int) -> AsyncIterator[None]:
        async with self._order:
            await self._order.wait_for(lambda: self._calls_done == position or self.fits.is_closed)
            if self.fits.is_closed:
                raise JobClosed
            try:
                yield
            finally:
                self._calls_done += 1
                self._order.notify_all()

    async def in_thread(self, function: Callable[..., Value], *arguments: Any) -> Value:
        return await asyncio.wrap_future(self._threads.submit(self._timed, function, *arguments))

    def map(self, function: Callable[[Any], Value], items: Iterable[Any]) -> list[Value]:
        """Like `map`, with a thread for each item, so that all their fits are wanted at once."""
        futures = [self._threads.submit(self._timed, function, item) for item in items]
        wait(futures)  # even if one fails: a call must not end while its threads go on
        return [future.result() for future in futures]

    def take_cpu_seconds(self) -> float:
        """Spent since the last call, here and on the fits that were sent away."""
        own = sum(self._cpu_seconds.popleft() for _ in range(len(self._cpu_seconds)))
        return own + self.fits.take_cpu_seconds()

    async def close(self) -> None:
        self.fits.close()
        async with self._order:
            self._order.notify_all()
        self._threads.shutdown(wait=False)

    def _timed(self, function: Callable[..., Value], *arguments: Any) -> Value:
        started = time.thread_time()
        try:
            return function(*arguments)
        finally:
            self._cpu_seconds.append(time.thread_time() - started)
