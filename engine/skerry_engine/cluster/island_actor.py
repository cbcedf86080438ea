"""The actor of which each CPU has one. It hosts islands, and runs fits for any job's islands.

Each call has a thread of its own, so that no job waits for another's fit.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
import ray
from threadpoolctl import threadpool_limits

from skerry_engine.archive.indexed import beaten_among
from skerry_engine.archive.population import Population
from skerry_engine.cluster.fits import FitRouter, JobClosed, JobFit, run_fit
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_engine.problems import make_problem
from skerry_engine.problems.base import Problem
from skerry_engine.search.finals import Finalist, judge
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.messages import Final, FrontUpdate, IslandResult
from skerry_engine.search.schedule import Round
from skerry_engine.search.scoring import ScoredPart, score_part
from skerry_schema.specs import JobSpec

Value = TypeVar("Value")

_USED_BY_FITS = ("scipy.optimize", "sklearn.cluster", "sklearn.ensemble", "sklearn.svm")
_THREADS = 32  # of one call. All but one or two only wait for fits
_TURN_SECONDS = 0.25  # after which a round no longer waits for another job's, but runs beside it
_SWITCH_SECONDS = 0.001  # a thread that gives up the GIL often would wait 5 ms each time


class IslandActor:
    """Ray runs its calls on threads, and may begin them in any order."""

    def __init__(self) -> None:
        self._hosted: dict[str, _HostedJob] = {}
        self._problems: dict[str, Problem] = {}  # of the jobs whose fits have been sent here
        self._closed: deque[str] = deque(maxlen=100)
        self._is_warm, self._turn = threading.Event(), threading.Lock()

    def ping(self) -> None:
        pass

    def warm_up(self) -> int:
        """Returns the process id."""
        for module in _USED_BY_FITS:
            import_module(module)
        describe_families()  # imports them all
        threadpool_limits(1)
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._is_warm.set()
        return os.getpid()

    def open(self, job: str, spec: JobSpec, dataset: Dataset, islands: range) -> None:
        self._is_warm.wait()
        self._hosted[job] = _HostedJob(make_problem(spec, dataset), islands)
        self._close_if_overtaken(job)

    def run(self, job: str, position: int, this: Round, update: FrontUpdate) -> IslandResult:
        """Breeds a round. `position` is the number of the job's earlier calls of this."""
        hosted = self._job(job)
        with hosted.in_order(position):
            if not hosted.fits.are_sent_away():
                with self._taking_turns():
                    result = hosted.timed(hosted.group.run, this, update)
                return replace(result, cpu_seconds=hosted.take_cpu_seconds())
            front = hosted.timed(hosted.group.apply, update)
        result = hosted.timed(hosted.group.breed, this, update, front, hosted.map)
        return replace(result, cpu_seconds=hosted.take_cpu_seconds())

    def check(self, job: str, unchecked: Population | None, part: int, parts: int) -> np.ndarray:
        """The positions that are beaten, in its part of a front whose checks were put off."""
        if unchecked is None:
            return np.empty(0, np.int64)
        return self._job(job).timed(beaten_among, unchecked.points, unchecked.keys, part, parts)

    def judge(self, job: str, finalist: Finalist) -> Final:
        hosted = self._job(job)
        with hosted.judging:  # models that take no fit share their neighbours
            final = hosted.timed(judge, hosted.problem, finalist)
        return replace(final, cpu_seconds=hosted.take_cpu_seconds())

    def score_finals(
        self, job: str, members: Population, finals: tuple[Final, ...], part: int, parts: int
    ) -> ScoredPart:
        """Scores its part of the models of a front on all the rows."""
        hosted, mine = self._job(job), np.arange(len(members.models)) % parts == part
        each = hosted.map if hosted.problem.learner.is_optimised else map
        scored = hosted.timed(score_part, hosted.problem, members, mine, each, finals)
        return replace(scored, cpu_seconds=hosted.take_cpu_seconds())

    def score(self, job: str, members: Population, inherited: range) -> ScoredPart:
        """Scores the models bred here, whose work is still cached, and a part of the inherited."""
        hosted, generations = self._job(job), members.models.generations
        mine = (generations < inherited.stop) & (generations % inherited.step == inherited.start)
        for run in hosted.group.generations_run:
            mine[slice(*np.searchsorted(generations, [run.start, run.stop]))] = True
        each = hosted.map if hosted.fits.are_sent_away() else map
        part = hosted.timed(score_part, hosted.group.problem, members, mine, each)
        return replace(part, cpu_seconds=hosted.take_cpu_seconds())

    def wanted_fits(self, job: str) -> dict[int, JobFit]:
        """Waits until the job's islands want some fits, and gives them by number."""
        return self._job(job).fits.wanted()

    def deliver(
        self, job: str, number: int, timed: tuple[Any, float, float], is_repeat: bool
    ) -> None:
        result, seconds, cpu_seconds = timed
        self._job(job).fits.deliver(number, result, seconds, 0 if is_repeat else cpu_seconds)

    def fit(self, job: str, inputs: list[Any], fit: JobFit) -> tuple[None, Any]:
        """Runs a fit. `inputs` holds references to the job's spec and data set.

        The first result only says that the second is ready, which can be large.
        """
        if (problem := self._problems.get(job)) is None:
            problem = self._problems[job] = make_problem(*ray.get(inputs))
            self._close_if_overtaken(job)
        return None, run_fit(problem, fit)

    def close(self, job: str) -> None:
        self._closed.append(job)
        self._problems.pop(job, None)
        if hosted := self._hosted.pop(job, None):
            hosted.close()

    def _close_if_overtaken(self, job: str) -> None:
        if job in self._closed:
            self.close(job)
            raise JobClosed

    def _job(self, job: str) -> "_HostedJob":
        if (hosted := self._hosted.get(job)) is None:
            raise JobClosed
        return hosted

    @contextmanager
    def _taking_turns(self) -> Iterator[None]:
        """Short rounds run one at a time, which is quicker than sharing the GIL."""
        has_turn = self._turn.acquire(timeout=_TURN_SECONDS)
        try:
            yield
        finally:
            if has_turn:
                self._turn.release()


class _HostedJob:
    """Some of one job's islands, and the CPU time that they have taken."""

    def __init__(self, problem: Problem, islands: range) -> None:
        self.problem, self.group = problem, IslandGroup(problem, islands)
        self.fits = FitRouter(problem, self._add_cpu_seconds)
        problem.learner.map_fits = self.fits.map_on_all_rows
        problem.searched.learner.map_fits = self.fits.map  # the same learner, with no sample
        self.judging = nullcontext() if problem.learner.is_optimised else threading.Lock()
        self._cpu_seconds, self._calls_done = 0.0, 0
        self._changed = threading.Condition()

    @contextmanager
    def in_order(self, position: int) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._calls_done == position or self.fits.is_closed)
        if self.fits.is_closed:
            raise JobClosed
        try:
            yield
        finally:
            with self._changed:
                self._calls_done += 1
                self._changed.notify_all()

    def timed(self, function: Callable[..., Value], *arguments: Any) -> Value:
        started = time.thread_time()
        result = function(*arguments)
        self._add_cpu_seconds(time.thread_time() - started)
        return result

    def map(self, function: Callable[[Any], Value], items: Iterable[Any]) -> list[Value]:
        """Like `map`, with a thread for each item, so that all their fits are wanted at once."""
        with ThreadPoolExecutor(_THREADS) as threads:
            return list(threads.map(partial(self.timed, function), items))

    def take_cpu_seconds(self) -> float:
        """Spent since the last call, here and on the fits that were sent away."""
        with self._changed:
            seconds, self._cpu_seconds = self._cpu_seconds, 0
        return seconds

    def close(self) -> None:
        self.fits.close()
        with self._changed:
            self._changed.notify_all()

    def _add_cpu_seconds(self, seconds: float) -> None:
        with self._changed:
            self._cpu_seconds += seconds
