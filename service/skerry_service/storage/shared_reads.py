"""Short reads that many clients make at once, such as of a job's status."""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from skerry_service.storage.database import WAIT_SECONDS, not_answering

Value = TypeVar("Value")

_THREADS = 2  # more would spend their time passing the GIL around


class SharedReads:
    """Runs reads on threads of their own, so that they never wait behind slow requests.

    Equal calls that wait for a thread share one run. A call never joins a run that has begun, so
    it sees every write that was committed before it was made.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "shared-reads")
        self._waiting: dict[Hashable, asyncio.Future[Any]] = {}
        self._lock = threading.Lock()

    async def run(self, function: Callable[..., Value], *arguments: Hashable) -> Value:
        key, deadline = (function, arguments), time.monotonic() + WAIT_SECONDS

        def begin() -> Value:
            with self._lock:
                del self._waiting[key]
            if time.monotonic() > deadline:  # the reads before it have waited for the database
                raise not_answering()
            return function(*arguments)

        with self._lock:
            if key not in self._waiting:
                self._waiting[key] = asyncio.wrap_future(self._threads.submit(begin))
            result = self._waiting[key]
        return await asyncio.shield(result)  # one client that leaves must not cancel the others'
