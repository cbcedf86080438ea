"""Who may ask: keys, or on a server without them, this machine's own programs and pages."""

import hashlib
import hmac
import re

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from skerry_schema.errors import Refusal
from skerry_service.api.errors import respond
from skerry_service.config.settings import Settings, is_loopback
from skerry_service.storage.ownership import OPERATOR, Caller

# The health checks, and the files of the pages, which hold no data and ask for a key themselves.
_NEEDS_NO_KEY = re.compile(r"/(healthz|readyz|docs|static/.*)?")
_HOST = re.compile(r"(?:\[(?P<ipv6>.*)\]|(?P<name>[^:]*))(?::\d+)?")


class AccessMiddleware:
    """Refuses before any of the body is read. Routes find the caller in `request.state`."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._callers = [
            (_digest(key.secret.get_secret_value()), Caller(key.name, admin))
            for keys, admin in ((settings.api_keys, False), (settings.admin_keys, True))
            for key in keys
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http":
            try:
                scope.setdefault("state", {})["caller"] = self._identify(scope)
            except Refusal as refusal:
                app = respond(refusal)
        await app(scope, receive, send)

    def _identify(self, scope: Scope) -> Caller | None:
        headers = Headers(scope=scope)
        if not self._callers:
            _require_local(headers)
            return OPERATOR
        return None if _NEEDS_NO_KEY.fullmatch(scope["path"]) else self._authenticate(headers)

    def _authenticate(self, headers: Headers) -> Caller:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            detail = "This server needs a key. Send it as `Authorization: Bearer KEY`."
            raise Refusal("unauthorized", detail)
        given = _digest(secret.strip())
        matches = [caller for known, caller in self._callers if hmac.compare_digest(known, given)]
        if not matches:
            raise Refusal("unauthorized", "This key is not known here. Ask the operator for one.")
        return matches[0]


def _digest(secret: str) -> bytes:
    """Digests are of one length, so that comparing them says nothing of a secret's."""
    return hashlib.sha256(secret.encode()).digest()


def _require_local(headers: Headers) -> None:
    """Any site's page can make a browser call loopback, by its address or by a rebound name."""
    host = headers.get("host", "").lower()
    parts = _HOST.fullmatch(host)
    if not parts or not is_loopback(parts["ipv6"] or parts["name"] or ""):
        raise Refusal(
            "forbidden",
            "A server without keys answers only as localhost. Set SKERRY_API_KEYS to reach it "
            "by another name.",
        )
    if headers.get("origin", f"http://{host}").lower() not in (f"http://{host}", f"https://{host}"):
        raise Refusal("forbidden", "A server without keys takes no requests from other sites.")
