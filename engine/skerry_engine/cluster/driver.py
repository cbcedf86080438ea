"""Runs one job's search loop on Ray, and hands its watcher progress and checkpoints."""

import time
from contextlib import suppress

from ray.exceptions import RayError, RayTaskError

from skerry_engine.cluster.contract import Finished, Suspended, Watcher, WorkerLost
from skerry_engine.cluster.executor import RayExecutor
from skerry_engine.problems.base import Problem
from skerry_engine.search.loop import Cancelled, SearchLoop
from skerry_schema.errors import Refusal

_PROGRESS_SECONDS = 0.5
_CHECKPOINT_SHARE = 0.1  # of the time, at most, goes to checkpoints
_RESCUE_SECONDS = 10
_SETTLING_SECONDS = 30  # a job this old is queued again if its cluster has grown meanwhile


class Driver:
    """Stands between the search loop and the watcher, and turns Ray's errors into Skerry's."""

    def __init__(
        self,
        executor: RayExecutor,
        watcher: Watcher,
        checkpoint_seconds: float,
        checkpoint_first_round: bool,
    ) -> None:
        self._executor, self._watcher = executor, watcher
        self._checkpoint_seconds = checkpoint_seconds
        self._checkpoint_due = (
            0 if checkpoint_first_round else time.monotonic() + checkpoint_seconds
        )
        self._progress_due = 0.0
        self._reported: tuple[float | None, str] | None = None
        self._saved_finals = 0
        self._may_move_at = time.monotonic() + _SETTLING_SECONDS

    def run(self, problem: Problem) -> Finished:
        try:
            loop = SearchLoop(problem, self._executor, self._attend)
            result, front = loop.run()
        except RayError as error:
            if isinstance(failure := _failure(error), WorkerLost):
                with suppress(RayError):  # if the archive lives, no finished round need be lost
                    self._save(_RESCUE_SECONDS)
            raise failure from error
        finally:
            self._executor.close()
        return Finished.of(result, front, loop.progress())

    def _attend(self, loop: SearchLoop) -> None:
        """Reports what is due, then obeys the watcher."""
        now, finals = time.monotonic(), loop.statistics.finals
        if (now >= self._checkpoint_due or finals > self._saved_finals) and self._save():
            cost, self._saved_finals = time.monotonic() - now, finals
            self._checkpoint_due = now + max(self._checkpoint_seconds, cost / _CHECKPOINT_SHARE)
        progress = loop.progress() if now >= self._progress_due else None
        if progress and (progress.share, progress.stage) != self._reported:
            self._reported = progress.share, progress.stage
            self._watcher.progress(progress)
            # A long job reports less often, so that its events stay few.
            self._progress_due = now + min(max(_PROGRESS_SECONDS, progress.seconds / 100), 5)
        order = self._watcher.order()
        if order == "cancel":
            raise Cancelled
        if order == "suspend" or (now > self._may_move_at and self._executor.could_spread()):
            self._save()
            raise Suspended

    def _save(self, timeout: float | None = None) -> bool:
        """Hands the watcher a checkpoint, and says whether there was a new one."""
        if (checkpoint := self._executor.new_checkpoint(timeout)) is not None:
            self._watcher.checkpoint(checkpoint)
        return checkpoint is not None


def _failure(cause: BaseException) -> Exception:
    """A call that was handed a dead actor's result fails with that death as its cause."""
    while isinstance(cause, RayTaskError):
        cause = cause.cause
    if isinstance(cause, RayError):
        return WorkerLost(f"A worker was lost ({type(cause).__name__}).")
    if isinstance(cause, Refusal) and cause.code == "unknown_family":  # the runner knows it
        cure = "Install the family's package on every node of the cluster."
        return Refusal(cause.code, f"On a worker's node: {cause.detail} {cure}", cause.field)
    if isinstance(cause, Refusal):
        return Refusal(*cause.args)
    return Refusal("search_failed", f"The search failed with {type(cause).__name__}: {cause}")
