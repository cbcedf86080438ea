"""A running job's clock: its speed, the time left, and whether another round fits."""

import time

from skerry_engine.problems.base import Problem
from skerry_engine.search.messages import SearchStatistics
from skerry_engine.search.schedule import Round
from skerry_schema.jobs import Progress

_WITH_THE_LAST_FIT = 1.5  # a finalist's cost, over that of its cross-validation
_OVERRUN = 0.05  # of the time spent, that is said to be left once an estimate has run out


class Clock:
    """Times one attempt at a job, which may start from a checkpoint."""

    def __init__(self, problem: Problem, start: SearchStatistics) -> None:
        self.problem, self._start, self._began = problem, start, time.monotonic()
        self._latest = start.generations, start.seconds
        self._per_generation: float | None = None  # seconds
        search, sample = problem.spec.search, problem.dataset.sample
        # What a finalist's cross-validation costs, in generations.
        self._per_final = 0 if sample is None else len(problem.dataset.search) / len(sample)
        self._finalists = min(problem.defaults.finalists, search.generations or 0)
        self._finals_began: float | None = None
        self._share = 0.0  # as last reported, since it must not fall

    def begin_finals(self, finalists: int) -> None:
        self._finalists, self._finals_began = finalists, self.seconds()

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
        """No round starts that would end after `max_seconds`, but a search has at least one.

        Up to half of that time is kept for the last stage.
        """
        if (limit := self.problem.spec.search.max_seconds) is None:
            return True
        if self._per_generation is None:
            return not others_under_way and (self._start.seconds < limit or not this.number)
        needed = self._per_generation * (this.generations.stop - self._latest[0])
        return self.seconds() + needed + min(self._last_stage_seconds(), limit / 2) < limit

    def progress(self, statistics: SearchStatistics) -> Progress:
        seconds, total = self.seconds(), self.problem.spec.search.generations or 0
        done, left = float(statistics.generations), self._seconds_left(statistics)
        if self._finals_began is not None:  # its few fits are long, so it goes by the clock
            spent = seconds - self._finals_began
            by_time = spent / (spent + left) if left else 0
            by_count = statistics.finals / max(self._finalists, 1) / _WITH_THE_LAST_FIT
            done = total + max(by_time, by_count) * self._last_stage_work()
        self._share = max(self._share, min(done / max(total + self._last_stage_work(), 1), 1))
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
            stage="search" if self._finals_began is None else "all_rows",
            share=self._share,
        )

    def _seconds_left(self, statistics: SearchStatistics) -> float | None:
        search, last_stage = self.problem.spec.search, self._last_stage_seconds()
        if self._finals_began is not None:
            spent = self.seconds() - self._finals_began
            if statistics.finals < self._finalists:
                return max(last_stage - spent, spent * (_WITH_THE_LAST_FIT - 1))
            judging = max(statistics.seconds - self._finals_began, 0)  # its own speed is known now
            return max(judging * _WITH_THE_LAST_FIT - spent, _OVERRUN * spent)
        if self._per_generation is None:
            return None
        left = self._per_generation * ((search.generations or 0) - statistics.generations)
        if search.max_seconds is None:
            return left + last_stage
        return max(last_stage, min(left + last_stage, search.max_seconds - self.seconds()))

    def _last_stage_work(self) -> float:
        """In generations."""
        return _WITH_THE_LAST_FIT * self._finalists * self._per_final

    def _last_stage_seconds(self) -> float:
        return (self._per_generation or 0) * self._last_stage_work()
