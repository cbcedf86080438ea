"""The one place where an error becomes a response."""

import errno
import re
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from skerry_schema.errors import Refusal

PROBLEM_JSON = "application/problem+json"
MOST_FAULTS_NAMED = 5

_BRANCH = re.compile(r"(constrained-)?(str|int|float|bool)|[A-Z]\w+Spec|tuple\[.*|\[key\]")
_HEADERS = {
    "unauthorized": {"WWW-Authenticate": "Bearer"},
    "queue_full": {"Retry-After": "30"},
    "busy": {"Retry-After": "2"},
    "unavailable": {"Retry-After": "2"},
}


def respond(refusal: Refusal, headers: Mapping[str, str] | None = None) -> Response:
    return Response(
        refusal.problem().model_dump_json(),
        refusal.status,
        headers or _HEADERS.get(refusal.code),
        PROBLEM_JSON,
    )


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(Refusal)
    async def refused(_: Request, refusal: Refusal) -> Response:
        return respond(refusal)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        faults = error.errors()[:MOST_FAULTS_NAMED]
        detail = " ".join(dict.fromkeys(_sentence(fault) for fault in faults))
        return respond(Refusal("invalid_request", detail, _field(faults[0]) or None))

    @app.exception_handler(HTTPException)
    async def misdirected(request: Request, error: HTTPException) -> Response:
        route = f"{request.method} {request.url.path[:200]}"
        code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
        detail = error.detail if code == "bad_request" else f"There is no {route}. See /docs."
        return respond(Refusal(code, detail), error.headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(*_: object) -> Response:
        return respond(Refusal("bad_request", "The request ended early. Send it again."))

    @app.exception_handler(Exception)  # the server logs these
    async def failed(_: Request, error: Exception) -> Response:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            detail = (
                "The server's temporary folder is full, so nothing was stored. Free some space."
            )
            return respond(Refusal("storage_full", detail))
        detail = "Skerry met a fault of its own. The server's log has the details."
        return respond(Refusal("internal_error", detail))


def _field(fault: Mapping[str, Any]) -> str:
    """As `data.target`, without the names that pydantic gives to the branches of a union."""
    steps = [str(step)[:100] for step in fault["loc"][1:]]
    return ".".join(step for step in steps if not _BRANCH.fullmatch(step))


def _sentence(fault: Mapping[str, Any]) -> str:
    field = _field(fault) or "The request's body"
    if fault["type"] == "extra_forbidden":
        return f"{field} is not a field. Check its spelling against /docs."
    if fault["type"] == "missing":
        return f"{field} is required."
    return f"{field}: {fault['msg'].removeprefix('Value error, ').rstrip('.')}."
