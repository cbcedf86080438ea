"""Answers the requests that a stopping server cuts short."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skerry_schema.errors import Refusal
from skerry_service.api.errors import respond


class ShutdownMiddleware:
    """Uvicorn cancels requests that outlast its grace period, and would answer a bare 500."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_answered = False

        async def noting_send(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, noting_send)
        except asyncio.CancelledError:
            if has_answered or scope["type"] != "http":
                raise
            refusal = Refusal("unavailable", "The server is stopping. Send the request again.")
            await respond(refusal)(scope, receive, send)
