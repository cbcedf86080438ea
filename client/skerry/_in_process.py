"""The service in this process: a request is a call to its app, with no socket."""

import asyncio
import atexit
import logging
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import AbstractAsyncContextManager, suppress
from queue import SimpleQueue
from typing import Any

import httpx

from skerry._packages import needs_packages

logger = logging.getLogger("skerry")

URL = "http://localhost"

App = Any  # an ASGI application
Message = dict[str, Any]


class InProcessTransport(httpx.BaseTransport):
    """httpx's own transport for an app holds an answer back to its end, so can't follow events."""

    def __init__(self) -> None:
        with needs_packages("A search in process"):
            from skerry_service.server.in_process import running_app

        self._service = _Service(running_app)
        # Not `stop`: the collector may run on one of the threads that it would wait for.
        weakref.finalize(self, _signal, self._service.stopping)
        self._app, self._loop = self._service.start()

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        if not self._service.thread.is_alive():
            raise RuntimeError("A client in process can't be used in a forked process.")
        exchange = _Exchange(request)
        asyncio.run_coroutine_threadsafe(exchange.call(self._app), self._loop)
        start = exchange.next_message()
        return httpx.Response(start["status"], headers=start["headers"], stream=exchange)

    def close(self) -> None:
        self._service.stop()


class _Service:
    """Keeps the app running on an event loop in a thread, since a notebook's own loop is taken."""

    def __init__(self, running_app: Callable[[], AbstractAsyncContextManager[App]]) -> None:
        self._running_app = running_app
        self._started: Future[tuple[App, asyncio.AbstractEventLoop]] = Future()
        self.stopping: Future[None] = Future()
        self.thread = threading.Thread(target=self._run, name="skerry", daemon=True)

    def start(self) -> tuple[App, asyncio.AbstractEventLoop]:
        atexit.register(self.stop)
        self.thread.start()
        return self._started.result()

    def stop(self) -> None:
        if self.thread.is_alive():
            _signal(self.stopping)
            self.thread.join()

    def _run(self) -> None:
        try:
            asyncio.run(self._serve())
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)
        finally:
            atexit.unregister(self.stop)

    async def _serve(self) -> None:
        async with self._running_app() as app:
            self._started.set_result((app, asyncio.get_running_loop()))
            await asyncio.wrap_future(self.stopping)


class _Exchange(httpx.SyncByteStream):
    """One request as the app receives it, and the answer's body as the app sends it."""

    def __init__(self, request: httpx.Request) -> None:
        assert isinstance(request.stream, httpx.SyncByteStream)
        self._request, self._body = request, self._body_messages(request.stream)
        self._sent: SimpleQueue[Message | None] = SimpleQueue()
        self._closed: Future[None] = Future()

    async def call(self, app: App) -> None:
        request, url = self._request, self._request.url
        scope = {
            "type": "http",
            "asgi": {"version": "3.0"},
            "http_version": "1.1",
            "method": request.method,
            "scheme": url.scheme,
            "path": url.path,
            "raw_path": url.raw_path.partition(b"?")[0],
            "query_string": url.query,
            "headers": [(name.lower(), value) for name, value in request.headers.raw],
        }
        try:
            await app(scope, self._receive, self._send)
        except Exception:  # it has answered 500, and leaves the log to its server
            logger.exception("A request failed.")
        finally:
            self._sent.put(None)

    def next_message(self) -> Message:
        if (message := self._sent.get()) is None:
            raise httpx.ReadError("The answer broke off.")
        return message

    def __iter__(self) -> Iterator[bytes]:
        has_more = True
        while has_more:
            message = self.next_message()
            yield bytes(message.get("body", b""))
            has_more = message.get("more_body", False)

    def close(self) -> None:
        _signal(self._closed)

    @staticmethod
    def _body_messages(stream: httpx.SyncByteStream) -> Iterator[Message]:
        for chunk in stream:
            yield {"type": "http.request", "body": chunk, "more_body": True}
        yield {"type": "http.request", "body": b""}

    async def _receive(self) -> Message:
        if message := next(self._body, None):
            return message
        await asyncio.shield(asyncio.wrap_future(self._closed))
        return {"type": "http.disconnect"}

    async def _send(self, message: Message) -> None:
        self._sent.put(message)


def _signal(event: Future[None]) -> None:
    with suppress(InvalidStateError):  # it has happened already
        event.set_result(None)
