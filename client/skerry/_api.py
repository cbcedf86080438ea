"""HTTP to a Skerry server: keys, timeouts, retries, and errors turned into exceptions."""

import json
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError

from skerry._errors import InvalidInput, SkerryError, TimedOut, Unreachable, error_for
from skerry._local import LocalServer
from skerry._proxies import (
    GATEWAY_STATUSES,
    foreign_answer,
    is_skerrys_file,
    retry_after,
    socks_deadline,
)
from skerry_schema.errors import ProblemDetails

PAGE = 100
FIRST_CONTACT_SECONDS = 1.0
# The server reads a table before it answers, so a large one is given longer.
UPLOAD_BYTES_PER_SECOND = 1e6
# An idle stream carries a ping every 15 seconds.
STREAM_SILENCE_SECONDS = 45.0
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError)


class StreamBroke(Exception):
    """The connection was lost before the server had ended the stream."""


def route(*segments: str) -> str:
    return "/v1/" + "/".join(quote(each, safe="").replace(".", "%2E") for each in segments)


def plain(value: Any) -> Any:
    """The value in JSON's types. Labels and numbers often arrive as NumPy scalars."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_unset=True)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set | range):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


class Api:
    def __init__(
        self,
        url: str,
        api_key: str | None,
        timeout: float,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self.url, self.timeout = url.rstrip("/"), timeout
        self.server: LocalServer | None = None
        self._has_answered = False
        headers = _authorization(api_key)
        # A proxy named in the environment cannot reach this machine's loopback.
        is_remote = _host_of(url) not in ("127.0.0.1", "localhost", "::1")
        try:
            self._http = httpx.Client(
                base_url=self.url,
                headers=headers,
                timeout=timeout,
                trust_env=is_remote,
                transport=transport,
            )
        except (ValueError, httpx.InvalidURL) as error:
            detail = (
                "The proxy in ALL_PROXY, HTTP_PROXY or HTTPS_PROXY can't be used. Give it as "
                "http://, https:// or socks5://host:port, or unset it."
            )
            raise InvalidInput("invalid_value", detail) from error

    def close(self) -> None:
        self._http.close()
        if self.server:
            self.server.stop()

    def get(self, path: str, **query: Any) -> Any:
        return self._json(self._send("GET", path, query))

    def read(self, path: str, **query: Any) -> bytes:
        response = self._send("GET", path, query)
        if not is_skerrys_file(response):
            raise foreign_answer(self.url, response)
        return response.content

    def save(self, path: str, file: str | Path, **query: Any) -> Path:
        content, file = self.read(path, **query), Path(file).expanduser()
        file.write_bytes(content)
        return file

    def post(self, path: str, body: Any = None, **query: Any) -> Any:
        headers = {"Content-Type": "application/json"}
        content = None if body is None else json.dumps(plain(body), default=str).encode()
        return self._json(self._send("POST", path, query, headers, content))

    def patch(self, path: str, body: Any) -> Any:
        headers = {"Content-Type": "application/json"}
        return self._json(self._send("PATCH", path, {}, headers, json.dumps(body).encode()))

    def upload(self, path: str, file: BinaryIO, **query: Any) -> Any:
        headers = {"Content-Type": "application/octet-stream"}
        timeout = self.timeout + file.seek(0, 2) / UPLOAD_BYTES_PER_SECOND
        return self._json(self._send("POST", path, query, headers, file, timeout))

    def delete(self, path: str) -> None:
        self._send("DELETE", path, {})

    def items(self, path: str, limit: int | None, **query: Any) -> list[Any]:
        items: list[Any] = []
        while limit is None or len(items) < limit:
            page = self.get(path, offset=len(items), limit=min(limit or PAGE, PAGE), **query)
            items += page["items"]
            if not page["items"] or len(items) >= page["total"]:
                break
        return items[:limit]

    def stream(self, path: str, after: int) -> Iterator[str]:
        """The data of each server-sent event, for as long as one connection lasts."""
        headers = {"Last-Event-ID": str(after)} if after else {}
        silence = max(self.timeout, STREAM_SILENCE_SECONDS)
        response = self._send("GET", path, {}, headers, timeout=silence, stream=True)
        try:
            yield from _event_data(response)
        except httpx.TransportError as error:
            raise StreamBroke from error
        except httpx.DecodingError as error:
            raise self._failure(error) from error
        finally:
            response.close()

    def _send(
        self,
        method: str,
        path: str,
        query: dict[str, Any],
        headers: dict[str, str] | None = None,
        content: bytes | BinaryIO | None = None,
        timeout: float | None = None,
        stream: bool = False,
    ) -> httpx.Response:
        # One key for all attempts, so that a retry never creates a second copy.
        key = {"Idempotency-Key": uuid.uuid4().hex} if method == "POST" else {}

        def attempt() -> httpx.Response:
            if content is not None and not isinstance(content, bytes):
                content.seek(0)
            request = self._http.build_request(
                method,
                path,
                params={name: value for name, value in query.items() if value is not None},
                headers=key | (headers or {}),
                content=content,
                timeout=timeout or self.timeout,
                extensions={"trace": socks_deadline(self.timeout)},
            )
            response = self._http.send(request, stream=stream)
            if not response.is_success:
                response.read()
            return response

        response, may_have_run = self._with_retries(attempt)
        was_deleted = method == "DELETE" and may_have_run and response.status_code == 404
        if not (response.is_success or was_deleted):
            raise self._refusal(response)
        self._has_answered = True
        return response

    def _with_retries(self, attempt: Callable[[], httpx.Response]) -> tuple[httpx.Response, bool]:
        """The last answer, and whether an attempt before it may have been carried out.

        A busy server is waited for. So is one that has answered before: it may be restarting.
        """
        began, pause, may_have_run = time.monotonic(), 0.05, False
        patience = self.timeout if self._has_answered else FIRST_CONTACT_SECONDS
        while True:
            self._check_usable()
            try:
                response = attempt()
            except httpx.RequestError as error:
                if isinstance(error, httpx.DecodingError) or time.monotonic() > began + patience:
                    raise self._failure(error) from error
                may_have_run |= not isinstance(error, _NEVER_SENT)
            else:
                is_busy = response.status_code == 429 and self._refusal(response).code == "busy"
                if not (is_busy or response.status_code in GATEWAY_STATUSES):
                    return response, may_have_run
                patience = self.timeout if is_busy else patience
                pause = max(pause, retry_after(response))
                if time.monotonic() + pause > began + patience:
                    return response, may_have_run
                may_have_run |= not is_busy
            time.sleep(pause)
            pause = min(2 * pause, 1.0)

    def _check_usable(self) -> None:
        if self._http.is_closed:
            raise Unreachable("closed", "The client is closed. Do this inside its `with` block.")
        if self.server:
            self.server.check_running()

    def _failure(self, error: httpx.RequestError) -> SkerryError:
        if isinstance(error, httpx.DecodingError):
            detail = f"The answer from {self.url} can't be unpacked ({error})."
            return Unreachable("unreachable", f"{detail} Check the compression of its proxy.")
        if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
            return TimedOut("timed_out", f"{self.url} did not answer within {self.timeout:g} s.")
        if isinstance(error, httpx.ProxyError):
            detail = f"The proxy did not connect to {self.url} ({error})."
            return Unreachable("unreachable", f"{detail} Check it, or list the host in NO_PROXY.")
        cure = "Check the address, or start one with `skerry serve`."
        return Unreachable("unreachable", f"No server answers at {self.url} ({error}). {cure}")

    def _refusal(self, response: httpx.Response) -> SkerryError:
        try:
            return error_for(ProblemDetails.model_validate_json(response.content))
        except ValidationError:
            return foreign_answer(self.url, response)

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError as error:
            raise foreign_answer(self.url, response) from error


def _host_of(url: str) -> str:
    refusal = InvalidInput("invalid_value", f"{url!r} is no address like http://127.0.0.1:8000.")
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise refusal from error
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise refusal
    return parsed.host


def _authorization(api_key: str | None) -> dict[str, str]:
    key = (api_key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InvalidInput("invalid_value", "An API key has only printable ASCII characters.")
    return {"Authorization": f"Bearer {key}"} if key else {}


def _event_data(response: httpx.Response) -> Iterator[str]:
    # Not `iter_lines`, which also breaks at the Unicode separators that a class name may hold.
    rest = b""
    for chunk in response.iter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        yield from (line[5:].decode() for line in lines if line.startswith(b"data:"))
