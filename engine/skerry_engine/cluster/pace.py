"""A running job's clock: its speed, the time left, and whether another round fits."""

import time

from skerry_engine.problems.base import Problem
from skerry_engine.search.messages import Round, Tally
from skerry_schema.jobs import Progress


class Pace:
    def __init__(self, problem: Problem, start: Tally) -> None:
        self.problem, self._start, self._began = problem, start, time.monotonic()
        self._latest = start.generations, start.seconds
        self._per_generation: float | None = None  # seconds
        self._reported = -1

    def seconds(self) -> float:
        """Spent on this job, over all its attempts."""
        return self._start.seconds + time.monotonic() - self._began

    def note(self, tally: Tally) -> None:
        """The mean includes the slow first round; the last round alone is noisy. Mix them."""
        (done, then), now = self._latest, self.seconds()
        last = (now - then) / (tally.generations - done)
        mean = (now - self._start.seconds) / (tally.generations - self._start.generations)
        self._per_generation = (min(mean, self._per_generation or mean) + last) / 2
        self._latest = tally.generations, now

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

    def news(self, tally: Tally) -> Progress | None:
        """The progress, unless it is what was last reported."""
        if tally.generations == self._reported:
            return None
        self._reported = tally.generations
        return self.progress(tally)

    def progress(self, tally: Tally) -> Progress:
        seconds, limit = self.seconds(), self.problem.spec.search.max_seconds
        left = None
        if self._per_generation is not None:
            left = self._per_generation * (self.problem.total - tally.generations)
            left = left if limit is None else max(0, min(left, limit - seconds))
        evaluated = tally.candidates - self._start.candidates
        return Progress(
            generations=tally.generations,
            total_generations=self.problem.total,
            candidates=tally.candidates,
            candidates_per_second=evaluated / (seconds - self._start.seconds),
            front_size=tally.front_size,
            measure=self.problem.measure,
            value=tally.value,
            log10=tally.log10,
            seconds=seconds,
            seconds_left=left,
        )
