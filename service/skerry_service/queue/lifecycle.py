"""Every change of status of a job or a comparison, each with its event."""

from typing import Any

from sqlalchemy import Connection, Row, Table, exists, select, update

from skerry_schema.base import Status
from skerry_schema.errors import Refusal
from skerry_service.events import store as event_store
from skerry_service.storage import blobs
from skerry_service.storage.clock import Now
from skerry_service.storage.schema import UNFINISHED, comparisons, jobs


def change(connection: Connection, table: Table, id: str, **values: Any) -> Row:
    statement = update(table).where(table.c.id == id).values(values).returning(table)
    return connection.execute(statement).one()


def announce(connection: Connection, table: Table, row: Row) -> None:
    """Append the row's status to the event log."""
    job, progress = (row.id, row.progress) if table is jobs else (None, None)
    fields = {"status": row.status, "error": row.error, "job": job, "progress": progress}
    event_store.append(connection, row.id, type="status", **fields)


def set_status(connection: Connection, table: Table, id: str, status: Status, **values: Any) -> Row:
    row = change(connection, table, id, status=status, **values)
    announce(connection, table, row)
    return row


def finish(connection: Connection, table: Table, id: str, status: Status, **values: Any) -> None:
    row = set_status(connection, table, id, status, finished_at=Now(), lease_until=None, **values)
    if table is jobs:
        blobs.drop(connection, row.checkpoint)
        change(connection, jobs, id, checkpoint=None)
        _end_if_cancelled(connection, row.batch)


def fail(connection: Connection, table: Table, id: str, refusal: Refusal) -> None:
    finish(connection, table, id, "failed", error=refusal.problem().model_dump(mode="json"))


def cancel_job(connection: Connection, job: Row) -> None:
    """Cancel a job that has not started. Flag any other, for a runner to store its front."""
    if job.status == "queued" and job.checkpoint is None:
        finish(connection, jobs, job.id, "cancelled")
    elif job.status in UNFINISHED:
        change(connection, jobs, job.id, cancelling=True)


def cancel_comparison(connection: Connection, comparison: Row) -> None:
    """Cancel the jobs that the comparison made. It ends with the last of them."""
    if comparison.status not in UNFINISHED:
        return
    for job in connection.execute(select(jobs).filter_by(batch=comparison.id)).all():
        cancel_job(connection, job)
    change(connection, comparisons, comparison.id, cancelling=True)
    _end_if_cancelled(connection, comparison.id)


def _end_if_cancelled(connection: Connection, comparison_id: str) -> None:
    busy = exists().where(jobs.c.batch == comparison_id, jobs.c.status.in_(UNFINISHED))
    query = select(comparisons.c.id).filter_by(id=comparison_id, cancelling=True, finished_at=None)
    if comparison_id and connection.scalar(query.where(~busy)):
        finish(connection, comparisons, comparison_id, "cancelled")
