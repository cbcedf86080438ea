"""Jobs in the database."""

from sqlalchemy import Connection, Row, Select, select

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Status
from skerry_schema.errors import Refusal
from skerry_schema.jobs import Job
from skerry_service.queue import heartbeats, lifecycle
from skerry_service.storage import blobs, ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller, PageFields, Paging
from skerry_service.storage.schema import UNFINISHED, jobs, members, models


def get(backend: Backend, caller: Caller, id: str) -> Job:
    with backend.database.read() as connection:
        return _describe(connection, ownership.find(connection, jobs, caller, id))


def page(backend: Backend, caller: Caller, paging: Paging, status: Status | None) -> PageFields:
    wanted = [jobs.c.status == status] if status else []
    return ownership.page(backend.database, jobs, caller, paging, _describe, *wanted)


def load_outcome(backend: Backend, caller: Caller, id: str) -> Outcome:
    with backend.database.read() as connection:
        row = ownership.find(connection, jobs, caller, id)
    if row.outcome is None:
        raise Refusal("not_ready", f"Job {id!r} has no front: {why_no_front(row)}")
    return backend.load_front(row.outcome)


def why_no_front(job: Row) -> str:
    if job.status in UNFINISHED:
        return f"it is {job.status}. Wait for it, or cancel it to keep the front so far."
    if job.status == "failed":
        return f"it failed. {job.error['detail']}"
    return "it was cancelled before one could be stored. Extend it, or submit it again."


def rename(backend: Backend, caller: Caller, id: str, name: str | None) -> None:
    ownership.rename(backend.database, jobs, caller, id, name)


def cancel(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        lifecycle.cancel_job(connection, ownership.find(connection, jobs, caller, id))


def delete(backend: Backend, caller: Caller, id: str) -> None:
    with backend.database.write() as connection:
        row = ownership.find(connection, jobs, caller, id)
        if row.status in UNFINISHED:
            raise Refusal("in_use", f"Job {id!r} is {row.status}. Cancel it first.")
        for kind, users in _users(row).items():
            ownership.refuse_if_used(connection, id, kind, users)
        ownership.remove(connection, jobs, id)
        blobs.drop(connection, row.outcome)
    backend.database.free_space()


def _users(job: Row) -> dict[str, Select[str]]:
    users = {
        "models": select(models.c.id).filter_by(job=job.id),
        "comparisons": select(members.c.comparison).filter_by(job=job.id),
    }
    if job.outcome:  # an extension needs it until it has an outcome of its own
        users["jobs"] = select(jobs.c.id).filter_by(base=job.outcome)
    return users


def _describe(connection: Connection, row: Row) -> Job:
    waiting_for = None
    if row.status == "queued":
        waiting_for = heartbeats.unready_reason(connection) or "Its turn in the queue."
    extras = {"waiting_for": waiting_for, "comparison": row.batch or None}
    return Job.model_validate(row._asdict() | extras)
