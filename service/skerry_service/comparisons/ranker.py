"""The process in which one comparison is ranked. `ranking_process.py` starts and stops it.

It reads an order as a line of JSON, writes such lines of progress and then of its result or error,
and ends at once if its input is closed.
"""

import json
import os
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from skerry_engine.families.registry import import_built_in
from skerry_schema.errors import Refusal
from skerry_service.comparisons.ranking import rank
from skerry_service.config.enforcement import limit_error
from skerry_service.config.settings import Settings
from skerry_service.storage.backend import Backend

_NICENESS = 15  # as Ray's workers have, so that the API comes first


def main() -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a plugin may print

    def answer(**fields: Any) -> None:
        print(json.dumps(fields), file=answers, flush=True)

    import_built_in()
    threadpool_limits(1)
    if not (line := sys.stdin.readline()):
        return
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    order = json.loads(line)
    backend = Backend(settings := Settings(**order["settings"]))
    _limit_resources(settings.max_comparison_bytes)
    try:
        with closing(backend.database):
            tables, warnings = rank(backend, order["id"], lambda share: answer(progress=share))
        answer(tables=[table.model_dump(mode="json") for table in tables], warnings=warnings)
    except MemoryError:
        what, cure = "Ranking these fronts takes more memory", "Compare fewer of them."
        answer(refusal=limit_error(settings, "max_comparison_bytes", what, cure).args)
    except Refusal as refusal:
        answer(refusal=refusal.args)


def _limit_resources(memory_bytes: int) -> None:
    """Allow this much memory beyond what the libraries have taken. Only Linux enforces it."""
    if sys.platform == "linux":
        import resource

        os.nice(_NICENESS)
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = data_pages * resource.getpagesize() + memory_bytes
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))


if __name__ == "__main__":
    main()
