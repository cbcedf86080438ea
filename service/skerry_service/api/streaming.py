"""Answers that are written in pieces: event streams, and JSON of any length.

Encoding long JSON at once would take memory in proportion, and hold the GIL until it was done.
"""

from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

PIECE_CELLS = 50_000

_EVENT = {
    "type": "object",
    "properties": {
        "data": {"type": "string"},
        "event": {"type": "string"},
        "id": {"type": "string"},
        "retry": {"type": "integer", "minimum": 0},
    },
}
EVENT_STREAM: dict[int | str, dict[str, Any]] = {
    200: {"content": {"text/event-stream": {"itemSchema": _EVENT}}}
}


def event_stream(events: AsyncIterator[bytes]) -> StreamingResponse:
    """FastAPI's own would encode each event for each stream, and pass it through two more tasks."""
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, media_type="text/event-stream", headers=headers)


def row_slices(rows: range, columns: int, cells: int = PIECE_CELLS) -> Iterator[slice]:
    """Consecutive slices of `rows`, each of at least one row and otherwise at most `cells`."""
    step = max(1, cells // max(1, columns))
    return (slice(start, min(start + step, rows.stop)) for start in rows[::step])


def in_pieces(values: list[Any] | np.ndarray) -> Iterator[list[Any]]:
    """A long list, or an array of shape (n,) or (n, columns), for `stream_json`."""
    for rows in row_slices(range(len(values)), np.size(values[:1])):
        piece = values[rows]
        yield piece.tolist() if isinstance(piece, np.ndarray) else piece


def stream_json(fields: Mapping[str, Any]) -> StreamingResponse:
    return StreamingResponse(json_parts(fields), media_type="application/json")


def json_parts(fields: Mapping[str, Any]) -> Iterator[bytes]:
    """A JSON object. A field that is an iterator gives lists, which are written as one array."""
    return _buffered(_object(fields))


def _object(fields: Mapping[str, Any]) -> Iterator[bytes]:
    yield b"{"
    for position, (name, value) in enumerate(fields.items()):
        yield b"," * bool(position) + _encode(name) + b":"
        yield from _array(value) if isinstance(value, Iterator) else [_encode(value)]
    yield b"}"


def _array(pieces: Iterator[list[Any]]) -> Iterator[bytes]:
    yield b"["
    for position, piece in enumerate(filter(None, pieces)):
        yield b"," * bool(position) + _encode(piece)[1:-1]
    yield b"]"


def _encode(value: Any) -> bytes:
    return to_json(value, inf_nan_mode="null")


def _buffered(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Join small parts, since each one sent costs a switch of threads."""
    buffer = b""
    for part in parts:
        buffer += part
        if len(buffer) > 2**16:
            yield buffer
            buffer = b""
    yield buffer
