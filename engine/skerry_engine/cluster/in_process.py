"""Stands in for a `Cluster` where there is no Ray: one job at a time, on its caller's thread."""

import time
from importlib import import_module

from threadpoolctl import threadpool_limits

from skerry_engine.cluster.contract import ClusterHealth, Finished, Suspended, Watcher
from skerry_engine.data.dataset import Dataset
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.problems import make_problem
from skerry_engine.search.in_process import InProcessExecutor
from skerry_engine.search.loop import Cancelled, SearchLoop
from skerry_schema.jobs import Usage
from skerry_schema.specs import JobSpec

_PROGRESS_SECONDS = 0.5


class InProcessCluster:
    """It writes no checkpoints, since nothing outlives the process to resume from one."""

    slots = 1

    def health(self) -> ClusterHealth:
        return ClusterHealth(True, None, 1)

    def expect(self, unfinished_jobs: int) -> None:
        """There are no more CPUs to ask for."""

    def actor_pids(self) -> dict[str, list[int]]:
        return {}

    def run(
        self,
        spec: JobSpec,
        dataset: Dataset,
        watcher: Watcher,
        *,
        extends: bytes | None = None,
        **_: object,
    ) -> Finished:
        """Run a resolved job to its end, from nothing or from the outcome that it extends."""
        import_module("scipy.linalg")  # the limit reaches only a BLAS that is loaded
        started, cpu_at_start = time.monotonic(), time.thread_time()
        with threadpool_limits(1):  # as in an actor: threads would change how sums are rounded
            problem = make_problem(spec, dataset)
            state = None if extends is None else read_front(extends).state.extended()
            loop = SearchLoop(problem, InProcessExecutor(problem, state), _Reporter(watcher))
            outcome = loop.run()
        outcome.result.usage = Usage(
            seconds=time.monotonic() - started,
            island_cpu_seconds=time.thread_time() - cpu_at_start,
            archive_cpu_seconds=0,
        )
        return Finished.of(outcome.result, memoryview(write_front(outcome)), loop.progress())


class _Reporter:
    """The loop's callback: reports progress when it is due, then obeys the watcher."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._due = watcher, 0.0

    def __call__(self, loop: SearchLoop) -> None:
        if time.monotonic() >= self._due:
            self._watcher.progress(loop.progress())
            self._due = time.monotonic() + _PROGRESS_SECONDS
        order = self._watcher.order()
        if order == "cancel":
            raise Cancelled
        if order == "suspend":
            raise Suspended
