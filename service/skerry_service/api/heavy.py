"""How a route hands over work that can take long, so that the API stays free for the rest."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, Concatenate, ParamSpec, TypeVar

from fastapi import Depends, Request, Response
from fastapi.responses import StreamingResponse

from skerry_service.offload.pool import Pool, Task
from skerry_service.offload.worker import Emit
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")
Body = str | bytes | Iterable[bytes]

_PIECE_BYTES = 2**20  # a longer answer waits on disk for its reader


class Heavy:
    """Calls a function with a backend and the caller first. It must be a module's own, and must
    only read the database, since it runs in another process and can be killed."""

    def __init__(self, request: Request) -> None:
        self._request = request

    async def compute(
        self,
        function: Callable[Concatenate[Backend, Caller, Arguments], Value],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Value:
        return await self._run(_compute, lambda _: None, function, arguments, named)

    async def respond(
        self,
        headers: Mapping[str, str],
        function: Callable[Concatenate[Backend, Caller, Arguments], Body],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Response:
        """The whole body is made before any is sent, so a slow reader holds no worker."""
        file = SpooledTemporaryFile(_PIECE_BYTES)  # noqa: SIM115 - closed once it is sent
        try:
            await self._run(_emit_body, file.write, function, arguments, named)
        except BaseException:
            file.close()
            raise
        size, pieces = file.tell(), _pieces(file)
        if size <= _PIECE_BYTES:
            return Response(b"".join(pieces), headers=headers)
        return StreamingResponse(pieces, headers={**headers, "Content-Length": str(size)})

    async def _run(self, wrapper: Callable[..., Any], emit: Emit, *call: Any) -> Any:
        caller: Caller = self._request.state.caller
        pool: Pool = self._request.app.state.heavy_pool
        left = asyncio.create_task(self._until_caller_leaves())
        try:
            return await pool.run(Task(caller.name, left, wrapper, emit, (caller, *call)))
        finally:
            left.cancel()

    async def _until_caller_leaves(self) -> None:
        while (await self._request.receive())["type"] != "http.disconnect":
            pass


def _compute(
    backend: Backend, _: Emit, caller: Caller, function: Any, arguments: Any, named: Any
) -> Any:
    return function(backend, caller, *arguments, **named)


def _emit_body(backend: Backend, emit: Emit, *call: Any) -> None:
    body = _compute(backend, emit, *call)
    body = body.encode() if isinstance(body, str) else body
    for part in [body] if isinstance(body, bytes) else body:
        for start in range(0, len(part), _PIECE_BYTES):
            emit(part[start : start + _PIECE_BYTES])


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(partial(file.read, _PIECE_BYTES), b"")


async def _heavy(request: Request) -> Heavy:
    return Heavy(request)


TheHeavy = Annotated[Heavy, Depends(_heavy)]
