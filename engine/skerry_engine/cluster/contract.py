"""What passes between a cluster and whoever runs jobs on it."""

from dataclasses import dataclass
from typing import Literal, Protocol

from skerry_schema.jobs import JobResult, Progress


class Watcher(Protocol):
    """Called on the thread that runs the job. An exception from it ends the run."""

    def progress(self, progress: Progress) -> None: ...

    def checkpoint(self, data: memoryview) -> None:
        """Keep this in place of the one before."""

    def order(self) -> Literal["continue", "cancel", "suspend"]:
        """Asked many times a second."""


@dataclass(frozen=True)
class Finished:
    """A job's result, with its front in the stored format."""

    result: JobResult
    outcome: memoryview
    progress: Progress

    @classmethod
    def of(cls, result: JobResult, outcome: memoryview, latest: Progress) -> "Finished":
        final: dict[str, float] = {"front_size": result.front_size, "seconds_left": 0}
        if result.stopped_by != "cancel":
            final["share"] = 1
        return cls(result, outcome, latest.model_copy(update=final))


@dataclass(frozen=True)
class ClusterHealth:
    """Whether jobs can start, and if not, why."""

    ready: bool
    reason: str | None
    workers: int


class Suspended(Exception):
    """The run stopped as ordered, after handing over a checkpoint."""


class WorkerLost(Exception):
    """An actor or its node died. Running again from the last checkpoint gives the same front."""
