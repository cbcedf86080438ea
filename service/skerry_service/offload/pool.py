"""Where heavy requests run: in a few workers, in turns, within limits of time and memory."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

from anyio import to_thread

from skerry_schema.errors import Refusal
from skerry_service.config.enforcement import limit_error
from skerry_service.config.settings import Settings
from skerry_service.offload.turns import Turns
from skerry_service.offload.worker import Emit, Worker, WorkerEnded
from skerry_service.storage.backend import Backend

_WATCH_SECONDS = 0.02
# Work whose caller has left may go on this long, since a new worker costs more.
_GRACE_SECONDS = 0.5
_CACHE_SHARE = 3  # a worker's cache may take one part in this many of all the workers' memory
_RETRY = "Send it again shortly."
_SHRINK = "Ask for less: fewer limits, groups, points or rows."


@dataclass(frozen=True)
class Task:
    """A call of `function(backend, emit, *arguments)`. `left` is done once its caller has gone."""

    key: str
    left: asyncio.Future[None]
    function: Callable[..., Any]
    emit: Emit
    arguments: tuple[Any, ...]


class Pool(Protocol):
    async def run(self, task: Task) -> Any:
        """The function's result."""

    def close(self) -> None:
        """Stop whatever can be stopped."""


class ThreadPool:
    """For a service inside its only user's program, which shares with nobody and has no limits."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    async def run(self, task: Task) -> Any:
        return await to_thread.run_sync(task.function, self._backend, task.emit, *task.arguments)

    def close(self) -> None:
        pass


class WorkerPool:
    """Starts workers as they are needed, each with `modules` imported, and keeps one in hand."""

    def __init__(self, settings: Settings, modules: Sequence[str] = ()) -> None:
        self._settings, self._modules = settings, modules
        self._turns = Turns(settings.max_heavy_requests, settings.has_keys)
        self._threads = ThreadPoolExecutor(settings.max_heavy_requests, "heavy")
        self._idle: list[Worker] = []  # the last is the warmest
        self._busy: set[Worker] = set()
        self._is_open = True

    def keep_spare(self) -> None:
        """Starts a worker ahead of need. With keys it starts them all, since one key's flood
        would otherwise leave another key a worker that is still importing."""
        room = self._settings.max_heavy_requests - len(self._busy)
        wanted = room if self._settings.has_keys else min(room, 1)
        while self._is_open and len(self._idle) < wanted:
            self._idle.insert(0, Worker(*self._modules))

    async def run(self, task: Task) -> Any:
        if self._turns.waiting(task.key) >= self._settings.max_heavy_waiting:
            raise self._error("max_heavy_waiting", "You have too many requests waiting", "busy")
        with self._turns.queue(task.key) as turn:
            await self._wait(turn, task)
            try:
                async with self._worker(task.key) as worker:
                    return await self._run_on(worker, task)
            except MemoryError:
                raise self._error("max_heavy_bytes", "This request takes more memory") from None
            except WorkerEnded as error:
                detail = f"The process that worked on this request was killed. {_RETRY}"
                raise Refusal("unavailable", detail) from error

    def close(self) -> None:
        self._is_open = False
        for worker in self._busy:
            worker.kill()
        self._close_idle()
        self._threads.shutdown()

    async def _wait(self, turn: asyncio.Future[None], task: Task) -> None:
        seconds = self._settings.max_heavy_wait_seconds
        if not turn.done():
            await asyncio.wait([turn, task.left], timeout=seconds, return_when="FIRST_COMPLETED")
        if task.left.done():
            raise _abandoned()
        if not turn.done():
            what = "This request would wait more seconds for its turn"
            raise self._error("max_heavy_wait_seconds", what, "busy")

    @asynccontextmanager
    async def _worker(self, key: str) -> AsyncIterator[Worker]:
        for dead in [each for each in self._idle if not each.is_alive]:
            self._idle.remove(dead)
            dead.close()
        self.keep_spare()
        # A key with a backlog takes the newest, and leaves a worker that is ready to the others.
        at = 0 if self._turns.waiting(key) else -1
        worker = self._idle.pop(at) if self._idle else Worker(*self._modules)
        self._busy.add(worker)
        try:
            self.keep_spare()
            yield worker
        finally:
            self._busy.remove(worker)
            if worker.is_alive:
                self._idle.append(worker)
            else:
                await to_thread.run_sync(worker.close)
                self.keep_spare()

    async def _run_on(self, worker: Worker, task: Task) -> Any:
        settings, loop = self._settings, asyncio.get_running_loop()
        call: asyncio.Future[Any] | None = None
        try:
            if not worker.is_prepared:
                cache_bytes = min(settings.cache_bytes, settings.max_heavy_bytes // _CACHE_SHARE)
                call = loop.run_in_executor(self._threads, worker.prepare, settings, cache_bytes)
                await asyncio.shield(call)
            if task.left.done():
                raise _abandoned()
            order = partial(worker.call, task.function, task.emit, *task.arguments)
            call = loop.run_in_executor(self._threads, order)
            await self._watch(worker, call, task)
            return call.result()
        finally:
            if call and not call.done():
                worker.kill()
                await asyncio.gather(call, return_exceptions=True)

    async def _watch(self, worker: Worker, call: asyncio.Future[Any], task: Task) -> None:
        """Wait for the call, and raise if it has to be stopped."""
        began = wanted = time.monotonic()
        while not (await asyncio.wait([call], timeout=_WATCH_SECONDS))[0]:
            now = time.monotonic()
            wanted = wanted if task.left.done() else now
            if now > wanted + _GRACE_SECONDS:
                raise _abandoned()
            if now > began + self._settings.max_heavy_seconds:
                raise self._error("max_heavy_seconds", "This request takes more seconds")
            self._check_memory(worker)

    def _check_memory(self, worker: Worker) -> None:
        """Past the limit on all the workers, the idle ones go first, and then the largest.

        With keys one idle worker is spared, for the key that comes next.
        """
        most = self._settings.max_heavy_bytes
        sizes = {each: each.memory_bytes() for each in self._busy if each.is_alive}
        if sum(sizes.values()) + sum(each.memory_bytes() for each in self._idle) > most:
            self._close_idle(but=int(self._settings.has_keys))
        if sum(sizes.values()) > most and worker is max(sizes, key=sizes.__getitem__):
            if len(sizes) == 1:
                raise MemoryError
            what = "This request and those beside it take more memory"
            raise self._error("max_heavy_bytes", what, "busy")

    def _close_idle(self, but: int = 0) -> None:
        while len(self._idle) > but:
            self._idle.pop(0).close()

    def _error(self, limit: str, what: str, code: str = "limit_exceeded") -> Refusal:
        return limit_error(self._settings, limit, what, _RETRY if code == "busy" else _SHRINK, code)


def _abandoned() -> Refusal:
    """Only the log sees it."""
    return Refusal("bad_request", "The caller left before the answer was ready.")
