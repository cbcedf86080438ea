"""Where an island's fits run: quick ones in its own thread, slow ones on any CPU."""

import itertools
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np

from skerry_engine.families.registry import BUILT_IN
from skerry_engine.learning.learner import Fit
from skerry_engine.problems.base import Problem

QUICK_SECONDS = 0.1  # sending a fit away costs about a twentieth of this
_MEMORY = 0.8  # of a slow fit's seconds, that still count after each further fit

# A fit that knows its rows: a search's sample, or all of them.
JobFit = Callable[[Problem], Any]

# A plugin may seed a global generator, so a process runs one plugin's fit at a time.
_plugin_lock = threading.RLock()


class JobClosed(Exception):
    """The job has ended, so nobody wants this result."""


def run_fit(problem: Problem, fit: JobFit) -> tuple[Any, float, float]:
    """The fit's result, its seconds and its CPU seconds."""
    with _plugin_lock if _is_plugin(problem) else nullcontext(), np.errstate(all="ignore"):
        started, cpu_started = time.monotonic(), time.thread_time()
        return fit(problem), time.monotonic() - started, time.thread_time() - cpu_started


class FitRouter:
    """Takes one job's fits from its islands' threads, and runs them or has them sent away.

    `on_cpu_seconds` is told the CPU time of each fit that ran elsewhere.
    """

    def __init__(self, problem: Problem, on_cpu_seconds: Callable[[float], None]) -> None:
        self._problem, self._on_cpu_seconds = problem, on_cpu_seconds
        self._seconds = math.inf  # of the slowest recent fit, which is unknown at first
        self._numbers = itertools.count()
        self._unsent: dict[int, JobFit] = {}
        self._awaited: dict[int, Future[Any]] = {}
        self._changed = threading.Condition()
        self.is_closed = False

    def are_sent_away(self) -> bool:
        return self._problem.learner.is_optimised and self._seconds > QUICK_SECONDS

    def map(self, fits: Sequence[Fit]) -> list[Any]:
        """The fits' results, in order. It stands in for the search's `Learner.map_fits`."""
        results: list[Any] = []
        todo = [partial(_on_searched_rows, fit) for fit in fits]
        while len(results) < len(todo) and self._run_here(todo[len(results)], results.append):
            pass
        return results + self._run_away(todo[len(results) :])

    def map_on_all_rows(self, fits: Sequence[Fit]) -> list[Any]:
        """The same for the last stage, whose fits are too slow to run here."""
        return self._run_away([partial(_on_all_rows, fit) for fit in fits])

    def wanted(self) -> dict[int, JobFit]:
        """Waits for fits to send away, and gives them by number."""
        with self._changed:
            self._changed.wait_for(lambda: self._unsent or self.is_closed)
            if self.is_closed:
                raise JobClosed
            fits, self._unsent = self._unsent, {}
        return fits

    def deliver(self, number: int, result: Any, seconds: float, cpu_seconds: float) -> None:
        self._record(seconds)
        self._on_cpu_seconds(cpu_seconds)
        with self._changed:
            if future := self._awaited.pop(number, None):
                future.set_result(result)

    def close(self) -> None:
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
            while self._awaited:
                self._awaited.popitem()[1].set_exception(JobClosed())

    def _run_here(self, fit: JobFit, keep: Callable[[Any], None]) -> bool:
        """Runs the fit if it should be quick and need not wait, and says whether it did."""
        is_plugin = _is_plugin(self._problem)
        if self.is_closed or self.are_sent_away():
            return False
        if is_plugin and not _plugin_lock.acquire(timeout=QUICK_SECONDS):
            return False
        try:
            result, seconds, _ = run_fit(self._problem, fit)
        finally:
            if is_plugin:
                _plugin_lock.release()
        self._record(seconds)
        keep(result)
        return True

    def _run_away(self, fits: Sequence[JobFit]) -> list[Any]:
        futures = [Future[Any]() for _ in fits]
        with self._changed:
            if self.is_closed:
                raise JobClosed
            for fit, future, number in zip(fits, futures, self._numbers, strict=False):
                self._unsent[number], self._awaited[number] = fit, future
            if fits:
                self._changed.notify_all()
        return [future.result() for future in futures]

    def _record(self, seconds: float) -> None:
        earlier = 0 if math.isinf(self._seconds) else _MEMORY * self._seconds
        self._seconds = max(seconds, earlier)


def _on_searched_rows(fit: Fit, problem: Problem) -> Any:
    return fit(problem.searched.learner)


def _on_all_rows(fit: Fit, problem: Problem) -> Any:
    return fit(problem.learner)


def _is_plugin(problem: Problem) -> bool:
    return problem.spec.family.name not in BUILT_IN
