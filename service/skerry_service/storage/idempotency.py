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
        return self.earlier(content) or self.store(content, draft())

    def earlier(self, content: str) -> str | None:
        """The id that this key has created. If there is none, there has to be space for one."""
        with self.database.read() as connection:
            created = self._created(connection, content)
        if created is None:
            self.database.require_space()
        return created

    def store(self, content: str, draft: Draft) -> str:
        """The id of the draft, or of what a retry that overtook this request has created."""
        try:
            with self.database.write(draft.blob) as connection:
                if created := self._created(connection, content):
                    raise _Repeated(created)  # so that the blob is not kept
                created = draft.insert(connection)
                self._record(connection, content, created)
        except _Repeated as repeated:
            return repeated.created
        return created

    def _record(self, connection: Connection, content: str, created: str) -> None:
        if self.key is not None:
            row = {"owner": self.caller.name, "key": self.key, "created": created}
            fingerprint = self._fingerprint(content)
            connection.execute(insert(idempotency_keys).values(**row, fingerprint=fingerprint))

    def _created(self, connection: Connection, content: str) -> str | None:
        if self.key is None:
            return None
        query = select(idempotency_keys).filter_by(owner=self.caller.name, key=self.key)
        earlier = connection.execute(query).first()
        if earlier is None:
            return None
        if earlier.fingerprint != self._fingerprint(content):
            raise Refusal(
                "idempotency_mismatch",
                "This Idempotency-Key came earlier with another request. Send a new key.",
            )
        return earlier.created

    def _fingerprint(self, content: str) -> str:
        return hashlib.sha256(f"{self.url} {content}".encode()).hexdigest()


class _Repeated(Exception):
    def __init__(self, created: str) -> None:
        self.created = created
