"""Request bodies, read within the limits."""

import json
import re
from collections.abc import Awaitable, Callable, Coroutine
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.types import Message

from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_service.api.bulk import bulk_turn
from skerry_service.api.json_rows import JsonRows
from skerry_service.config.enforcement import limit_error

_TINY_BYTES = 2**13  # parsed in less time than it takes to hand them to a thread
_LARGE_BYTES = 2**20
_CONTAINERS = (dict, list)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def limited(request: Request, name: str) -> Callable[[], Awaitable[Message]]:
    """The request's `receive`, which refuses a body larger than the limit of that name."""
    limits = request.app.state.backend.settings
    limit, received = getattr(limits, name), 0
    if int(request.headers.get("content-length", 0)) > limit:
        raise _too_large(limits, name)

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limits, name)
        return message

    return receive


class _ParsedRequest(Request):
    """Gives FastAPI the document as it was parsed here, where its faults are better reported."""

    document: Any = None
    has_body = False

    async def body(self) -> bytes:
        return b"parsed" if self.has_body else b""

    async def json(self) -> Any:
        return self.document


class JsonRoute(APIRoute):
    """A route whose body, if it has one, is JSON. Only `rows` can make it large."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        if self.body_field is None:
            return handle
        has_rows = "rows" in getattr(self.body_field.field_info.annotation, "model_fields", ())

        async def parse_and_handle(request: Request) -> Response:
            limits = request.app.state.backend.settings
            parsed = _ParsedRequest(request.scope, limited(request, _limit_name(limits, has_rows)))
            rows = parsed.state.rows = JsonRows(limits) if has_rows else None
            with SpooledTemporaryFile(_LARGE_BYTES) as body:  # a large one waits on disk
                async for chunk in parsed.stream():
                    body.write(chunk)
                parsed.has_body, is_large = body.tell() > 0, body.tell() > _LARGE_BYTES
                async with bulk_turn(parsed, is_needed=has_rows and is_large):
                    if parsed.has_body:
                        _require_json(request.headers.get("content-type", ""))
                        parsed.document = await _parse_soon(body, limits, rows)
                    return await handle(parsed)

        return parse_and_handle


def _limit_name(limits: Limits, has_rows: bool) -> str:
    is_whole_limit = has_rows or limits.max_json_bytes <= limits.max_spec_bytes
    return "max_json_bytes" if is_whole_limit else "max_spec_bytes"


def _require_json(content_type: str) -> None:
    if content_type.partition(";")[0].strip().lower() != "application/json":
        raise Refusal("invalid_request", "Send JSON, with Content-Type: application/json.")


async def _parse_soon(body: IO[bytes], limits: Limits, rows: JsonRows | None) -> Any:
    if body.tell() <= _TINY_BYTES:
        return _parse(body, limits, rows)
    return await run_in_threadpool(_parse, body, limits, rows)


def _parse(body: IO[bytes], limits: Limits, rows: JsonRows | None) -> Any:
    """The document. With `rows`, they take in its rows, and it is left with an empty list."""
    try:
        body.seek(0)
        text = body.read().decode("utf-8-sig")
        rest = rows.cut_from(text) if rows else text
        if len(rest) > limits.max_spec_bytes:
            raise _too_large(limits, "max_spec_bytes")
        document, columns = json.loads(rest), rows.values if rows else {}
        if _ESCAPED_SURROGATE.search(text):
            json.dumps([document, columns], ensure_ascii=False).encode()  # half a pair isn't text
    except RecursionError as error:
        raise _too_deep(limits) from error
    except ValueError as error:
        raise Refusal("invalid_request", f"The request is not valid JSON: {error}.") from error
    if max(_depth(document), 1 + _depth(columns) if columns else 0) > limits.max_json_depth:
        raise _too_deep(limits)
    return document


def _depth(document: Any) -> int:
    depth, level = 0, [document] if type(document) in _CONTAINERS else []
    while level:
        depth += 1
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if type(child) in _CONTAINERS
        ]
    return depth


def _too_large(limits: Limits, name: str) -> Refusal:
    return limit_error(limits, name, "The request has too many bytes", "Send less.", "too_large")


def _too_deep(limits: Limits) -> Refusal:
    return limit_error(limits, "max_json_depth", "The JSON is nested too deeply", "Flatten it.")
