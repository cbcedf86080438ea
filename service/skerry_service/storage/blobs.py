"""Tables, checkpoints, outcomes and model files: never changed, and kept in chunks."""

import secrets
from collections.abc import Collection
from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, insert, select

from skerry_schema.errors import Refusal
from skerry_service.storage.schema import chunks

CHUNK_BYTES = 4 * 2**20


@dataclass(frozen=True)
class Blob:
    data: bytes | memoryview
    id: str = field(default_factory=lambda: secrets.token_hex(12))


def put(connection: Connection, blob: Blob) -> None:
    for number, start in enumerate(range(0, len(blob.data), CHUNK_BYTES)):
        data = memoryview(blob.data)[start : start + CHUNK_BYTES]
        connection.execute(insert(chunks), {"blob": blob.id, "number": number, "data": data})


def get(connection: Connection, blob_id: str) -> bytes:
    query = select(chunks.c.data).where(chunks.c.blob == blob_id).order_by(chunks.c.number)
    data = b"".join(connection.scalars(query))
    if not data:
        raise Refusal("not_found", "This was deleted while it was being read.")
    return data


def drop(connection: Connection, blob_id: str | None) -> None:
    if blob_id is not None:
        connection.execute(delete(chunks).where(chunks.c.blob == blob_id))


def total_bytes(connection: Connection, blob_ids: Collection[str]) -> int:
    query = select(func.sum(func.length(chunks.c.data))).where(chunks.c.blob.in_(blob_ids))
    return connection.scalar(query) or 0
