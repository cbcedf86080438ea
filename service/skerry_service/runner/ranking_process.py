"""Ranks a comparison in a worker of its own, which a cancel kills and whose memory is limited."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from skerry_engine.cluster import WorkerLost
from skerry_service.comparisons.ranking import rank
from skerry_service.config.enforcement import limit_error
from skerry_service.config.settings import Settings
from skerry_service.offload.worker import Emit, Worker, WorkerEnded
from skerry_service.storage.backend import Backend

_CACHE_SHARE = 4  # of its memory, one part in this many holds fronts
_NICENESS = 15  # as Ray's workers have, so that requests come first


class RankingProcess(Worker):
    """Waits for its one comparison."""

    def __init__(self) -> None:
        super().__init__(__name__)

    def rank(
        self, settings: Settings, id: str, on_progress: Callable[[float], None]
    ) -> tuple[list[Any], list[str]]:
        """The tables as JSON, and the warnings. Raises `WorkerLost` if the process is killed."""
        try:
            with closing(self):
                self.prepare(settings, max(1, settings.max_comparison_bytes // _CACHE_SHARE))
                return self.call(_rank, on_progress, id)
        except MemoryError:
            what, cure = "Ranking these fronts takes more memory", "Compare fewer of them."
            raise limit_error(settings, "max_comparison_bytes", what, cure) from None
        except WorkerEnded as error:
            raise WorkerLost("The process that ranked it was killed.") from error


def _rank(backend: Backend, on_progress: Emit, id: str) -> tuple[list[Any], list[str]]:
    _limit_resources(backend.settings.max_comparison_bytes)
    with closing(backend.database):
        tables, warnings = rank(backend, id, on_progress)
    return [table.model_dump(mode="json") for table in tables], warnings


def _limit_resources(memory_bytes: int) -> None:
    """Allow this much memory beyond what the libraries have taken. Only Linux enforces it."""
    if sys.platform == "linux":
        import resource

        os.nice(max(0, _NICENESS - os.nice(0)))
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = data_pages * resource.getpagesize() + memory_bytes
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
