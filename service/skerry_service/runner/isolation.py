"""When a job has its runner to itself.

Jobs share processes, so one that exhausts the memory crashes its neighbours too. A job that keeps
crashing therefore runs alone until its next checkpoint, and only its own crashes then count.
"""

from collections import deque

from sqlalchemy import Row

MOST_SECONDS = 30  # that the other jobs wait, however long its round takes


class Isolation:
    def __init__(self, max_attempts: int) -> None:
        self._crashes_needed = max(1, max_attempts // 2)
        self._granted: deque[tuple[str, str | None, int]] = deque(maxlen=1000)

    def grant_seconds(self, job: Row) -> float:
        """How long a job that starts now may run alone."""
        crash = job.id, job.checkpoint, job.crashes
        # Once for each crash, or two slow jobs would suspend each other for ever.
        if job.crashes < self._crashes_needed or job.cancelling or crash in self._granted:
            return 0
        self._granted.append(crash)
        return MOST_SECONDS
