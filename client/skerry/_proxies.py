"""What a proxy between the SDK and its server can do to a request."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from skerry._errors import AccessDenied, InvalidInput, ServerError, SkerryError, Unreachable

GATEWAY_STATUSES = (502, 503, 504)
_FILE_TYPES = (
    "application/octet-stream",
    "application/vnd.apache.parquet",
    "text/csv",
    "text/plain",
)
_IN_EVERY_REPORT = b"<span>Skerry "


def is_skerrys_file(response: httpx.Response) -> bool:
    """A proxy's sign-in page comes with the status 200 too."""
    media_type = response.headers.get("content-type", "").partition(";")[0].strip()
    if media_type == "text/html":
        return _IN_EVERY_REPORT in response.content
    return media_type in _FILE_TYPES


def retry_after(response: httpx.Response) -> float:
    """The seconds that the answer asks to be left alone for, given as a number or as a date."""
    text = response.headers.get("retry-after", "").strip()
    if text.isdecimal():
        return float(text)
    with suppress(ValueError, TypeError):
        return (parsedate_to_datetime(text) - datetime.now(UTC)).total_seconds()
    return 0.0


def foreign_answer(url: str, response: httpx.Response) -> SkerryError:
    """The error for an answer that a proxy or some other program gave in Skerry's place."""
    status = response.status_code
    answer = f"HTTP {status} {response.reason_phrase}"
    proxy = f"A proxy in front of {url}"
    if response.has_redirect_location:  # not followed: the key may have been sent in the clear
        target = str(response.url.join(response.headers["location"])).partition("/v1/")[0]
        return Unreachable(
            "unreachable", f"{url} redirects to {target} ({answer}). Use that address."
        )
    if status == 413:
        cure = "Compress the file, or have its limit raised (in nginx, client_max_body_size)."
        return InvalidInput("too_large", f"{proxy} finds the request too large. {cure}")
    if status == 429:
        return ServerError("busy", f"{proxy} takes no more requests ({answer}). Send fewer.")
    if status in (401, 403, 407):
        return AccessDenied("forbidden", f"{proxy} denies access ({answer}). Ask whoever runs it.")
    if status in GATEWAY_STATUSES:
        detail = f"{proxy} gets no answer from Skerry ({answer}). Check that it is running."
        return Unreachable("unreachable", detail)
    detail = f"The answer from {url} is not Skerry's ({answer}). Check the address."
    return Unreachable("unreachable", detail)


def socks_deadline(seconds: float) -> Callable[[str, dict[str, Any]], None]:
    """A `trace` for httpx, which would wait for ever for a SOCKS proxy's handshake."""
    streams: list[Any] = []

    def hang_up() -> None:
        with suppress(OSError):
            streams[0].get_extra_info("socket").shutdown(socket.SHUT_RDWR)

    timer = threading.Timer(seconds, hang_up)
    timer.daemon = True

    def trace(event: str, info: dict[str, Any]) -> None:
        step = event.removeprefix("socks.setup_socks5_connection.")
        if step == "started":
            streams.append(info["stream"])
            timer.start()
        elif step in ("complete", "failed"):
            timer.cancel()
        if step == "failed" and isinstance(error := info["exception"], Exception):
            streams[0].close()
            raise httpx.ProxyError(f"its handshake failed or took too long: {error}")

    return trace
