"""Creating a thing at most once for each `Idempotency-Key`."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection, insert, select

from skerry_schema.errors import Refusal
from skerry_service.storage.blobs import Blob
from skerry_service.storage.database import Database
from skerry_service.storage.ownership import Caller
from skerry_service.storage.schema import idempotency_keys


@dataclass(frozen=True)
class Draft:
    """A validated resource that is not yet stored. `insert` writes it and returns its id."""

    insert: Callable[[Connection], str]
    blob: Blob | None = None


@dataclass(frozen=True)
class Creation:
    """A request that creates a resource, with its caller and its `Idempotency-Key`."""

    database: Database
    caller: Caller
    key: str | None
    url: str

    def once(self, content: str, draft: Callable[[], Draft]) -> str:
        """Store `draft()` and return its id, or the id that this key created earlier.

        `content` is the request's body or a digest of it, by which a repeat is recognised.
        """
        fingerprint = hashlib.sha256(f"{self.url} {content}".encode()).hexdigest()
        try:
            with self.database.read() as connection:
                self._stop_if_repeated(connection, fingerprint)
            self.database.require_space()
            return self._store(draft(), fingerprint)
        except _Repeated as repeated:
            return repeated.created

    def _store(self, draft: Draft, fingerprint: str) -> str:
        with self.database.write(draft.blob) as connection:
            self._stop_if_repeated(connection, fingerprint)  # a retry may have overtaken us
            created = draft.insert(connection)
            if self.key is not None:
                row = {"owner": self.caller.name, "key": self.key, "fingerprint": fingerprint}
                connection.execute(insert(idempotency_keys).values(**row, created=created))
        return created

    def _stop_if_repeated(self, connection: Connection, fingerprint: str) -> None:
        if self.key is None:
            return
        query = select(idempotency_keys).filter_by(owner=self.caller.name, key=self.key)
        earlier = connection.execute(query).first()
        if earlier is None:
            return
        if earlier.fingerprint != fingerprint:
            raise Refusal(
                "idempotency_mismatch",
                "This Idempotency-Key came earlier with another request. Send a new key.",
            )
        raise _Repeated(earlier.created)


class _Repeated(Exception):
    def __init__(self, created: str) -> None:
        self.created = created
