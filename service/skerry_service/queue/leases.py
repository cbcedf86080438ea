"""Leases: a runner's exclusive claim on a job or a comparison, which expires unless renewed."""

import logging
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, select, update

from skerry_schema.errors import Refusal
from skerry_service.queue import lifecycle
from skerry_service.storage.clock import Now
from skerry_service.storage.schema import comparisons, jobs

logger = logging.getLogger(__name__)


class LeaseLost(Exception):
    """The work was cancelled, or given to another attempt."""


@dataclass(frozen=True)
class Lease:
    table: Table
    id: str
    attempt: int

    @property
    def holds(self) -> ColumnElement[bool]:
        row = self.table.c
        return and_(row.id == self.id, row.attempt == self.attempt, row.lease_until.is_not(None))

    @property
    def log_fields(self) -> dict[str, Any]:
        return {"job" if self.table is jobs else "comparison": self.id, "attempt": self.attempt}

    def check(self, connection: Connection) -> Row:
        """Return the leased row, or raise `LeaseLost`. Every write of an attempt begins here."""
        row = connection.execute(select(self.table).where(self.holds)).first()
        if row is None:
            raise LeaseLost
        return row


def take(connection: Connection, table: Table, id: str, seconds: float) -> Lease:
    values = {"attempt": table.c.attempt + 1, "lease_until": Now() + seconds}
    return Lease(table, id, lifecycle.change(connection, table, id, **values).attempt)


def renew(connection: Connection, leases: Collection[Lease], seconds: float) -> None:
    for lease in leases:
        connection.execute(
            update(lease.table).where(lease.holds).values(lease_until=Now() + seconds)
        )


def expired(connection: Connection) -> list[Lease]:
    return [
        Lease(table, row.id, row.attempt)
        for table in (jobs, comparisons)
        for row in connection.execute(
            select(table.c.id, table.c.attempt).where(table.c.lease_until < Now())
        )
    ]


def release(connection: Connection, lease: Lease) -> None:
    """Put the work back in the queue."""
    lease.check(connection)
    lifecycle.change(connection, lease.table, lease.id, lease_until=None)
    if lease.table is jobs:
        lifecycle.set_status(connection, jobs, lease.id, "queued")


def record_crash(connection: Connection, lease: Lease, reason: str, max_attempts: int) -> None:
    """Queue the work again, unless it has crashed too often without getting any further."""
    crashes = lease.check(connection).crashes + 1
    logger.warning("work.crashed", extra=lease.log_fields | {"reason": reason, "crashes": crashes})
    lifecycle.change(connection, lease.table, lease.id, crashes=crashes)
    if crashes < max_attempts:
        release(connection, lease)
        return
    detail = (
        f"This crashed {crashes} times in a row, the last time because: {reason.rstrip('.')}. "
        "The usual cause is too little memory: give the server more, or lower search.max_rows."
    )
    lifecycle.fail(connection, lease.table, lease.id, Refusal("search_failed", detail))
