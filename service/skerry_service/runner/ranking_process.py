"""Ranks a comparison in a process of its own, which a cancel kills and whose memory is limited."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from skerry_engine.cluster import WorkerLost
from skerry_schema.errors import Refusal
from skerry_service.config.settings import Settings

_CACHE_SHARE = 4  # of its memory, one part in this many holds fronts


class RankingProcess:
    """Starts at once and waits for its one comparison, since its imports take seconds."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "skerry_service.comparisons.ranker"],
            env={name: text for name, text in os.environ.items() if name[:7] != "SKERRY_"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,  # Ctrl-C is for the server, which then stops this
        )

    def rank(
        self, settings: Settings, id: str, on_progress: Callable[[float], None]
    ) -> tuple[list[Any], list[str]]:
        """The tables as JSON, and the warnings. Raises `WorkerLost` if the process is killed."""
        own = {
            "database_url": settings.database_url,
            "data_dir": str(settings.data_dir),
            "max_comparison_bytes": settings.max_comparison_bytes,
            "cache_bytes": max(1, settings.max_comparison_bytes // _CACHE_SHARE),
        }
        try:
            order = json.dumps({"id": id, "settings": own})
            print(order, file=self._process.stdin, flush=True)
            for line in self._process.stdout or ():
                answer = json.loads(line)
                if "refusal" in answer:
                    raise Refusal(*answer["refusal"])
                if "tables" in answer:
                    return answer["tables"], answer["warnings"]
                on_progress(answer["progress"])
            self._process.wait()
        except (BrokenPipeError, json.JSONDecodeError):  # killed in mid-line
            pass
        finally:
            self.close()
        if self._process.returncode == 1:
            raise RuntimeError("The ranking raised an error. Its traceback is above.")
        raise WorkerLost("The process that ranked it was killed.")

    def kill(self) -> None:
        """Safe from any thread."""
        self._process.kill()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self.kill()
