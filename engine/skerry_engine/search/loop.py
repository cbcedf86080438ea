"""The search loop. An executor does the work, in this process or on Ray, to the same front.

Two rounds are under way at once: round r is bred from the front as it stood after round r − 2, so
the islands never wait for a merge. After a search on a sample, a last stage gives its best models
all the rows.
"""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Generic, Protocol, TypeVar

from skerry_engine.problems.base import Problem
from skerry_engine.search.clock import Clock
from skerry_engine.search.messages import SearchStatistics
from skerry_engine.search.schedule import Round, Schedule
from skerry_schema.jobs import Progress, StoppedBy

Result = TypeVar("Result", covariant=True)
# An update, a round's results or scored parts, as an executor holds them: maybe still to come.
Pending = Any


class Cancelled(Exception):
    """Raised by the loop's callback, to end the search with the front that it has."""


class Executor(Protocol[Result]):
    """Holds a job's islands and its central archive. The loop only passes their work along."""

    def open(self) -> tuple[SearchStatistics, list[Pending]]:
        """How far the search has come, and the updates that the next two rounds start from."""

    def start_round(self, this: Round, update: Pending) -> Pending:
        """Has every island apply the update and breed its part of the round."""

    def merge(self, results: Pending, seconds: float) -> tuple[SearchStatistics, Pending]:
        """Merges a finished round into the central archive, which answers with an update."""

    def start_finals(self) -> list[Pending]:
        """Has a sample's best models judged on all the rows, but for those that have been."""

    def add_final(self, final: Pending, seconds: float) -> SearchStatistics:
        """Gives the central archive the next of those."""

    def start_scoring(self, inherited: int) -> Pending:
        """Has the final front scored. Its first `inherited` generations are from an earlier run."""

    def wait(self, pending: Pending) -> bool:
        """Whether a round or the scoring has finished, after waiting a moment for it."""

    def conclude(self, stopped_by: StoppedBy, seconds: float, parts: Pending | None) -> Result:
        """The finished job. A cancelled one has no scored parts."""


class SearchLoop(Generic[Result]):
    """Runs one job's rounds. `callback` is called after each of them, and often while waiting."""

    def __init__(
        self,
        problem: Problem,
        executor: Executor[Result],
        callback: Callable[["SearchLoop[Result]"], None] = lambda _: None,
    ) -> None:
        self._executor, self._callback, self._schedule = (
            executor,
            callback,
            Schedule.of(problem.searched),
        )
        self._has_finals = problem.searched is not problem
        self.statistics, updates = executor.open()
        self._clock, self._updates = Clock(problem, self.statistics), deque(updates)
        self._under_way: deque[tuple[Round, Pending]] = deque()

    def run(self) -> Result:
        inherited = self.statistics.generations
        try:
            if not self.statistics.finals:
                self._run_rounds()
            stopped_by = self._reason_to_stop()
            if self._has_finals:
                self._run_finals()
            # Otherwise the job is all but done, and a cancel would only lose its held-out figures.
            ignored = () if self._has_finals else (Cancelled,)
            parts = self._wait(self._executor.start_scoring(inherited), *ignored)
        except Cancelled:
            stopped_by, parts = "cancel", None
        return self._executor.conclude(stopped_by, self._clock.seconds(), parts)

    def progress(self) -> Progress:
        return self._clock.progress(self.statistics)

    def _run_rounds(self) -> None:
        while True:
            while self._updates and (this := self._next_round()) is not None:
                pending = self._executor.start_round(this, self._updates.popleft())
                self._under_way.append((this, pending))
            if not self._under_way:
                return
            results = self._wait(self._under_way.popleft()[1])
            self.statistics, update = self._executor.merge(results, self._clock.seconds())
            self._clock.record_round(self.statistics)
            self._updates.append(update)

    def _run_finals(self) -> None:
        finals = self._executor.start_finals()
        self._clock.begin_finals(self.statistics.finals + len(finals))
        for final in finals:
            self.statistics = self._executor.add_final(self._wait(final), self._clock.seconds())

    def _next_round(self) -> Round | None:
        statistics, under_way = self.statistics, self._under_way
        number = statistics.rounds + len(under_way)
        start = under_way[-1][0].generations.stop if under_way else statistics.generations
        this = self._schedule.next_round(number, start, statistics.plateau_at)
        return this if this.generations and self._clock.allows(this, bool(under_way)) else None

    def _wait(self, pending: Pending, *ignored: type[Exception]) -> Pending:
        while True:
            with suppress(*ignored):
                self._callback(self)
            if self._executor.wait(pending):
                return pending

    def _reason_to_stop(self) -> StoppedBy:
        if self.statistics.generations >= self._schedule.total:
            return "generations"
        return "max_seconds" if self.statistics.plateau_at is None else "plateau"
