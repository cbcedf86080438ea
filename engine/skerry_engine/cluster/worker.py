"""One actor as the pool sees it: whether it has started, is warm, is stuck or is dead."""

import threading
import time
from collections import deque
from typing import Any

import ray
from ray.exceptions import RayActorError, RayError, RayTaskError

from skerry_engine.cluster.actors import ArchiveActor, IslandActor
from skerry_schema import __version__

_GRACE_SECONDS = 1.2  # for a round that is no longer wanted to end by itself
_PING_SECONDS = 1


class _SameVersion:
    """Another version would breed other models, or fail to read ours."""

    def __init__(self, runners_version: str) -> None:
        import skerry_schema  # this node's, even if Ray has shipped this class by value

        if skerry_schema.__version__ != runners_version:
            found = skerry_schema.__version__
            raise RuntimeError(f"its node has Skerry {found}, and this server {runners_version}")
        super().__init__()


@ray.remote(num_cpus=1, scheduling_strategy="SPREAD")
class Island(_SameVersion, IslandActor):
    pass


@ray.remote(num_cpus=0)
class Archive(_SameVersion, ArchiveActor):
    pass


def _has_ended(ref: Any) -> bool:
    return bool(ray.wait([ref], timeout=0, fetch_local=False)[0])


class Worker:
    def __init__(self, kind: Any) -> None:
        self.handle = kind.options(enable_task_events=False).remote(__version__)
        self.born = self._pinged = time.monotonic()
        self.ping, self._warming = self.handle.ping.remote(), self.handle.warm_up.remote()
        self.jobs: set[str] = set()
        self.has_started = self.is_dead = False
        self.pid: int | None = None  # known once it is warm
        self.fault: str | None = None  # why it could not start, if trying again won't help
        self._calls: deque[tuple[Any, str]] = deque()  # under way or waiting, with their jobs
        self._unwanted: tuple[Any, float] = (None, 0)  # the call under way, and since when
        self._lock = threading.Lock()

    def call(self, job: str, method: str, *args: Any) -> Any:
        with self._lock:
            ref = getattr(self.handle, method).remote(job, *args)
            self._calls.append((ref, job))
        return ref

    def release(self, job: str) -> None:
        """Drop the job's calls that have not begun. `look` deals with one that has."""
        self.jobs.discard(job)
        for ref, owner in self._unfinished():
            if owner == job:
                ray.cancel(ref)

    def send_ping(self) -> Any:
        """A dead actor answers at once, with an error."""
        self.ping, self._pinged = self.handle.ping.remote(), time.monotonic()
        return self.ping

    def look(self) -> None:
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
            self.pid = ray.get(self._warming)

    def _is_stuck(self) -> bool:
        """Whether it has spent too long on a call of a job that has ended."""
        calls = self._unfinished()
        if self.pid is None or not calls or calls[0][1] in self.jobs:
            return False
        if self._unwanted[0] is not calls[0][0]:
            self._unwanted = calls[0][0], time.monotonic()
        return time.monotonic() > self._unwanted[1] + _GRACE_SECONDS

    def _unfinished(self) -> list[tuple[Any, str]]:
        with self._lock:
            while self._calls and _has_ended(self._calls[0][0]):
                self._calls.popleft()
            return list(self._calls)


def _lasting_fault(error: RayError) -> str | None:
    """Code that raised will raise again, whereas a killed process is simply replaced."""
    failed_to_start = isinstance(error, RayActorError) and error.actor_init_failed
    if failed_to_start or isinstance(error, RayTaskError):
        return str(error).strip().splitlines()[-1].removeprefix("RuntimeError: ")
    return None
