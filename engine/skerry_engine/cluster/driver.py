"""Drives one job's rounds. Candidates go from actor to actor; only references pass through here."""

import time
from collections import deque
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from skerry_engine.cluster.contract import Finished, Suspended, Watcher, WorkerLost
from skerry_engine.cluster.pace import Pace
from skerry_engine.cluster.pool import Crew
from skerry_engine.data.dataset import Dataset
from skerry_engine.problems import make_problem
from skerry_engine.search.messages import Round, Tally
from skerry_schema.errors import Refusal
from skerry_schema.jobs import StoppedBy
from skerry_schema.specs import JobSpec

_POLL_SECONDS = 0.05
_PROGRESS_SECONDS = 0.5
_CHECKPOINT_SHARE = 0.1  # of the time, at most, goes to checkpoints
_RESCUE_SECONDS = 10


class _Cancelled(Exception):
    pass


class Driver:
    def __init__(
        self,
        crew: Crew,
        spec: JobSpec,
        dataset: Dataset,
        watcher: Watcher,
        checkpoint_seconds: float,
    ) -> None:
        self.crew, self.archive, self.watcher = crew, crew.archive.handle, watcher
        self.problem = make_problem(spec, dataset)
        self.checkpoint_seconds = checkpoint_seconds
        self.tally = Tally()
        self.pace = Pace(self.problem, self.tally)
        self._is_saved = True  # nothing has been merged since the last checkpoint
        self._checkpoint_due, self._progress_due = time.monotonic() + checkpoint_seconds, 0.0

    def run(self, checkpoint: bytes | None, extends: bytes | None) -> Finished:
        try:
            deltas = self._open(checkpoint, extends)
            try:
                return self._finish(*self._search(deltas))
            except _Cancelled:
                return self._finish("cancel", [])
        except RayError as error:
            if isinstance(failure := _failure(error), WorkerLost):
                with suppress(RayError):  # if the archive lives, no finished round need be lost
                    self._save(_RESCUE_SECONDS)
            raise failure from error

    def _open(self, checkpoint: bytes | None, extends: bytes | None) -> deque[Any]:
        spec, dataset, actors = self.problem.spec, ray.put(self.problem.dataset), self.crew.islands
        for i, actor in enumerate(actors):
            first, end = (spec.search.islands * at // len(actors) for at in (i, i + 1))
            actor.call(self.crew.job, "open", spec, dataset, range(first, end))
        opened = self.archive.open.options(num_returns=3).remote(spec, dataset, checkpoint, extends)
        self.tally = ray.get(opened[0])
        self.pace = Pace(self.problem, self.tally)
        return deque(opened[1:])

    def _search(self, deltas: deque[Any]) -> tuple[StoppedBy, list[Any]]:
        inherited = self.tally.generations
        under_way: deque[tuple[Round, list[Any]]] = deque()
        merge = self.archive.merge.options(num_returns=2)
        while True:
            while deltas and (this := self._next_round(under_way)) is not None:
                under_way.append((this, self._ask_all("run", this, deltas.popleft())))
            self._report()
            if not under_way:
                return self._reason_to_stop(), self._assess(inherited)
            proposals = self._wait(under_way.popleft()[1])
            tally, delta = merge.remote(self.pace.seconds(), *proposals)
            self.tally, self._is_saved = ray.get(tally), False
            self.pace.note(self.tally)
            deltas.append(delta)

    def _next_round(self, under_way: deque[tuple[Round, list[Any]]]) -> Round | None:
        number, done = self.tally.rounds + len(under_way), self.tally.generations
        start = under_way[-1][0].generations.stop if under_way else done
        this = self.problem.next_round(number, start, self.tally.plateau_at)
        return this if this.generations and self.pace.allows(this, bool(under_way)) else None

    def _reason_to_stop(self) -> StoppedBy:
        if self.tally.generations >= self.problem.total:
            return "generations"
        return "max_seconds" if self.tally.plateau_at is None else "plateau"

    def _assess(self, inherited: int) -> list[Any]:
        members, actors = self.archive.members.remote(), self.crew.islands
        shares = [
            actor.call(self.crew.job, "assess", members, range(i, inherited, len(actors)))
            for i, actor in enumerate(actors)
        ]
        return self._wait(shares)

    def _finish(self, stopped_by: StoppedBy, shares: list[Any]) -> Finished:
        concluded = self.archive.conclude.remote(stopped_by, self.pace.seconds(), *shares)
        result, outcome = ray.get(concluded)
        final = {"front_size": result.front_size, "seconds_left": 0}
        progress = self.pace.progress(self.tally).model_copy(update=final)
        return Finished(result, outcome.data, progress)

    def _ask_all(self, method: str, *args: Any) -> list[Any]:
        return [actor.call(self.crew.job, method, *args) for actor in self.crew.islands]

    def _wait(self, refs: list[Any]) -> list[Any]:
        while True:
            order = self.watcher.order()
            if order == "cancel":
                raise _Cancelled
            if order == "suspend":
                self._save()
                raise Suspended
            if not ray.wait(refs, num_returns=len(refs), timeout=_POLL_SECONDS, fetch_local=False)[
                1
            ]:
                return refs
            self._report()

    def _report(self) -> None:
        now = time.monotonic()
        if now >= self._progress_due and (progress := self.pace.news(self.tally)):
            self.watcher.progress(progress)
            # A long job reports less often, so that its events stay few.
            self._progress_due = now + min(max(_PROGRESS_SECONDS, progress.seconds / 100), 5)
        if now >= self._checkpoint_due and not self._is_saved:
            self._save()
            cost = time.monotonic() - now
            self._checkpoint_due = now + max(self.checkpoint_seconds, cost / _CHECKPOINT_SHARE)

    def _save(self, timeout: float | None = None) -> None:
        if not self._is_saved:
            self.watcher.checkpoint(ray.get(self.archive.checkpoint.remote(), timeout=timeout))
            self._is_saved = True


def _failure(cause: BaseException) -> Exception:
    """A call that was handed a dead actor's result fails with that death as its cause."""
    while isinstance(cause, RayTaskError):
        cause = cause.cause
    if isinstance(cause, RayError):
        return WorkerLost(f"A worker was lost ({type(cause).__name__}).")
    if isinstance(cause, Refusal):
        return Refusal(*cause.args)
    return Refusal("search_failed", f"The search failed with {type(cause).__name__}: {cause}")
