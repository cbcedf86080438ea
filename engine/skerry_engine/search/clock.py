"""A running job's clock: its speed, the time left, and whether another round fits."""

import time

from skerry_engine.problems.base import Problem
from skerry_engine.search.messages import SearchStatistics
from skerry_engine.search.schedule import Round
from skerry_schema.jobs import Progress


class Clock:
    """Times one attempt at a job, which may start from a checkpoint."""

    def __init__(self, problem: Problem, start: SearchStatistics) -> None:
        self.problem, self._start, self._began = problem, start, time.monotonic()
        self._latest = start.generations, start.seconds
        self._per_generation: float | None = None  # seconds

    def seconds(self) -> float:
        """The time spent on this job, over all its attempts."""
        return self._start.seconds + time.monotonic() - self._began

    def record_round(self, statistics: SearchStatistics) -> None:
        """Re-estimates the speed from the mean, which a slow start skews, and the last round."""
        (done, then), now = self._latest, self.seconds()
        last = (now - then) / (statistics.generations - done)
        mean = (now - self._start.seconds) / (statistics.generations - self._start.generations)
        self._per_generation = (min(mean, self._per_generation or mean) + last) / 2
        self._latest = statistics.generations, now

    def allows(self, this: Round, others_under_way: bool) -> bool:
        """No round starts that would end after `max_seconds`, but a search has at least one."""
        if (limit := self.problem.spec.search.max_seconds) is None:
            return True
        if self._per_generation is None:
            return not others_under_way and (self._start.seconds < limit or not this.number)
        return (
            self.seconds() + self._per_generation * (this.generations.stop - self._latest[0])
            < limit
        )

    def progress(self, statistics: SearchStatistics) -> Progress:
        seconds, limit = self.seconds(), self.problem.spec.search.max_seconds
        total, left = self.problem.spec.search.generations or 0, None
        if self._per_generation is not None:
            left = self._per_generation * (total - statistics.generations)
            left = left if limit is None else max(0, min(left, limit - seconds))
        evaluated = statistics.candidates - self._start.candidates
        return Progress(
            generations=statistics.generations,
            total_generations=total,
            candidates=statistics.candidates,
            candidates_per_second=evaluated / (seconds - self._start.seconds),
            front_size=statistics.front_size,
            measure=self.problem.measure,
            value=statistics.value,
            log10=statistics.log10,
            seconds=seconds,
            seconds_left=left,
        )
