"""Request bodies, read within the limits."""

import json
import re
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from typing import Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.types import Message

from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_service.config.enforcement import limit_error

_LARGE_BYTES = 2**20
_ESCAPED_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def limited(request: Request, name: str) -> Callable[[], Awaitable[Message]]:
    """The request's `receive`, which refuses a body larger than the limit of that name."""
    limits = request.app.state.backend.settings
    limit, received = getattr(limits, name), 0
    too_large = limit_error(
        limits, name, "The request has too many bytes", "Send less.", "too_large"
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise too_large
        return message

    return receive


class _JsonRequest(Request):
    document: Any = None

    async def json(self) -> Any:
        return self.document


class JsonRoute(APIRoute):
    """Parses the body before FastAPI would, which reports every fault in it as a bare 400."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def parse_and_handle(request: Request) -> Response:
            parsed = _JsonRequest(request.scope, limited(request, "max_json_bytes"))
            body, state = await parsed.body(), request.app.state
            async with state.large_bodies if len(body) > _LARGE_BYTES else nullcontext():
                if body:
                    _require_json(request.headers.get("content-type", ""))
                    parsed.document = await run_in_threadpool(_parse, body, state.backend.settings)
                return await handle(parsed)

        return handle if self.body_field is None else parse_and_handle


def _require_json(content_type: str) -> None:
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise Refusal("invalid_request", "Send JSON, with Content-Type: application/json.")


def _parse(body: bytes, limits: Limits) -> Any:
    try:
        # The hook is Python, so other threads get the GIL between objects.
        document = json.loads(body.decode("utf-8-sig"), object_hook=lambda members: members)
        if _ESCAPED_SURROGATE.search(body):
            json.dumps(document, ensure_ascii=False).encode()  # half a pair can't be stored
    except RecursionError as error:
        raise _too_deep(limits) from error
    except ValueError as error:
        raise Refusal("invalid_request", f"The request is not valid JSON: {error}.") from error
    if _depth(document) > limits.max_json_depth:
        raise _too_deep(limits)
    return document


def _depth(document: Any) -> int:
    depth, level = 0, [document]
    while containers := [node for node in level if isinstance(node, dict | list)]:
        depth += 1
        level = [
            child
            for node in containers
            for child in (node.values() if isinstance(node, dict) else node)
        ]
    return depth


def _too_deep(limits: Limits) -> Refusal:
    return limit_error(limits, "max_json_depth", "The JSON is nested too deeply", "Flatten it.")
