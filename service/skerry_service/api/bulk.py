"""Keys take turns at work on whole tables in the API, so that short requests find a thread."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractContextManager, asynccontextmanager

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from skerry_service.offload.turns import Turns


@asynccontextmanager
async def bulk_turn(request: Request, is_needed: bool = True) -> AsyncIterator[None]:
    """Holds a turn, unless the request has one. A caller that leaves meanwhile loses its own."""
    if not is_needed or getattr(request.state, "has_bulk_turn", False):
        yield
        return
    with _queue(request) as turn:
        await turn
        if await request.is_disconnected():
            raise ClientDisconnect
        request.state.has_bulk_turn = True
        yield


async def in_turns(request: Request, parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Each part takes a turn of its own, so a slow reader holds none."""
    while True:
        with _queue(request) as turn:
            await turn
            part = await run_in_threadpool(next, parts, None)
        if part is None:
            return
        yield part


def _queue(request: Request) -> AbstractContextManager[asyncio.Future[None]]:
    turns: Turns = request.app.state.bulk_turns
    return turns.queue(request.state.caller.name)


async def _in_turn(request: Request) -> AsyncIterator[None]:
    async with bulk_turn(request):
        yield


IN_TURN = [Depends(_in_turn, scope="function")]  # as a route's `dependencies`
