"""One actor as the pool sees it: whether it has started, is warm, is stuck or is dead."""

import threading
import time
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

from skerry_engine.cluster.archive_actor import ArchiveActor
from skerry_engine.cluster.fits import JobFit
from skerry_engine.cluster.island_actor import IslandActor
from skerry_schema import __version__

# For work that is no longer wanted to end by itself. Killing an actor sets its other jobs back.
_GRACE_SECONDS, _SHARED_GRACE_SECONDS = 3, 30
_PING_SECONDS = 1


class _SameVersion:
    """Another version would breed other models, or fail to read ours."""

    def __init__(self, runners_version: str) -> None:
        import skerry_schema  # this node's, even if Ray has shipped this class by value

        if skerry_schema.__version__ != runners_version:
            found = skerry_schema.__version__
            raise RuntimeError(f"its node has Skerry {found}, and this server {runners_version}")
        super().__init__()


# A job keeps up to three threads waiting: for its two rounds, and for the fits that they want.
@ray.remote(num_cpus=1, max_concurrency=128, scheduling_strategy="SPREAD")  # type: ignore[call-overload]
class Island(_SameVersion, IslandActor):
    """`IslandActor`, as Ray starts it."""


@ray.remote(num_cpus=0)
class Archive(_SameVersion, ArchiveActor):
    """`ArchiveActor`, as Ray starts it."""


def _has_ended(ref: Any) -> bool:
    return bool(ray.wait([ref], timeout=0, fetch_local=False)[0])


class Worker:
    """An actor. Until Ray finds it a CPU it is pending, which the autoscaler takes as demand."""

    def __init__(self, kind: Any) -> None:
        self.handle = kind.options(enable_task_events=False).remote(__version__)
        self.used_at = self._pinged = time.monotonic()
        self.ping, self._warming = self.handle.ping.remote(), self.handle.warm_up.remote()
        self.jobs: set[str] = set()  # whose islands or archive it holds
        self.fitted_for: set[str] = set()  # running jobs that have sent it fits
        self.has_started = self.is_dead = False
        self.pid: int | None = None  # known once it is warm
        self.fault: str | None = None  # why it could not start, if trying again won't help
        self._calls: dict[Any, str] = {}  # that may be unfinished, with their jobs
        self._unwanted_since: float | None = None
        self._lock = threading.Lock()

    @property
    def is_in_use(self) -> bool:
        return bool(self.jobs or self.fitted_for)

    def call(self, job: str, method: str, *args: Any) -> Any:
        ref = getattr(self.handle, method).remote(job, *args)
        with self._lock:
            self._calls[ref] = job
        return ref

    def fit(self, job: str, inputs: list[Any], fit: JobFit) -> tuple[Any, Any]:
        """References to the end of the fit, and to its result."""
        done, result = self.handle.fit.options(num_returns=2).remote(job, inputs, fit)
        with self._lock:
            self._calls[done] = job
            self.fitted_for.add(job)
        return done, result

    def dismiss(self, job: str) -> None:
        """Have it drop the job. `poll` deals with a call that goes on for long after that."""
        if job in self.jobs or job in self.fitted_for:
            self.handle.close.remote(job)
            self.jobs.discard(job)
            self.fitted_for.discard(job)
            self.used_at = time.monotonic()

    def send_ping(self) -> Any:
        """A dead actor answers at once, with an error."""
        self.ping, self._pinged = self.handle.ping.remote(), time.monotonic()
        return self.ping

    def poll(self) -> None:
        """Bring what is known of the actor up to date, without waiting for it."""
        try:
            self._collect_answers()
        except RayError as error:
            self.fault = _lasting_fault(error)
            self.kill()
        if self._is_stuck():
            self.kill()

    def kill(self) -> None:
        self.is_dead = True
        ray.kill(self.handle)

    def _collect_answers(self) -> None:
        if _has_ended(self.ping):
            ray.get(self.ping)
            self.has_started = True
            if time.monotonic() > self._pinged + _PING_SECONDS:
                self.send_ping()
        if self.pid is None and _has_ended(self._warming):
            self.pid, self.used_at = ray.get(self._warming), time.monotonic()

    def _is_stuck(self) -> bool:
        """Whether it has spent too long on a call of a job that has ended."""
        with self._lock:
            if calls := list(self._calls):
                _, unfinished = ray.wait(
                    calls, num_returns=len(calls), timeout=0, fetch_local=False
                )
                self._calls = {ref: self._calls[ref] for ref in unfinished}
            unwanted = set(self._calls.values()) - self.jobs - self.fitted_for
        if self.pid is None or not unwanted:
            self._unwanted_since = None
            return False
        self._unwanted_since = self._unwanted_since or time.monotonic()
        grace = _SHARED_GRACE_SECONDS if self.is_in_use else _GRACE_SECONDS
        return time.monotonic() > self._unwanted_since + grace


def _lasting_fault(error: RayError) -> str | None:
    """Code that raised will raise again, whereas a killed process is simply replaced."""
    failed_to_start = isinstance(error, RayActorError) and error.actor_init_failed
    if failed_to_start or isinstance(error, RayTaskError):
        return str(error).strip().splitlines()[-1].removeprefix("RuntimeError: ")
    return None
