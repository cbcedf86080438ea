"""New jobs. A spec is checked against its data now, so that a mistake is not a failed job later."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select

from skerry_engine.data.dataset import Dataset
from skerry_engine.specs.resolve import extended, inherited_stops, resolve
from skerry_schema.errors import Refusal
from skerry_schema.jobs import Progress
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec
from skerry_service.config.enforcement import limit_error
from skerry_service.datasets.store import load_tables, named_in
from skerry_service.jobs.store import why_no_front
from skerry_service.queue import lifecycle
from skerry_service.storage import ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Draft
from skerry_service.storage.ownership import Caller
from skerry_service.storage.schema import datasets, inputs, jobs


@dataclass(frozen=True)
class NewJob:
    spec: JobSpec
    warnings: list[str]
    extends: str | None = None
    base: str | None = None
    generations_done: int = 0

    def insert(self, connection: Connection, caller: Caller, batch: str = "") -> str:
        statement = insert(jobs).values(ownership.new_row("job", caller) | self._columns(batch))
        row = connection.execute(statement.returning(jobs)).one()
        for dataset, field in named_in(self.spec.data).items():
            ownership.find(
                connection, datasets, ownership.OPERATOR, dataset, field
            )  # not deleted since
            connection.execute(insert(inputs), {"job": row.id, "dataset": dataset})
        lifecycle.announce(connection, jobs, row)
        return row.id

    def _columns(self, batch: str) -> dict[str, Any]:
        total = self.spec.search.generations or 0
        progress = Progress(generations=self.generations_done, total_generations=total)
        return {
            "status": "queued",
            "spec": self.spec.model_dump(mode="json"),
            "warnings": self.warnings,
            "progress": progress.model_dump(mode="json"),
            "batch": batch,
            "extends": self.extends,
            "base": self.base,
        }


def check(backend: Backend, caller: Caller, spec: JobSpec) -> tuple[JobSpec, Dataset]:
    return resolve(spec, load_tables(backend, caller, spec.data), backend.settings)


def draft(backend: Backend, caller: Caller, spec: JobSpec) -> Draft:
    with backend.database.read() as connection:
        require_queue_room(connection, caller, 1, backend.settings)
    spec, dataset = check(backend, caller, spec)
    if backend.settings.role == "all":
        backend.prepared = {spec.model_dump_json(): dataset}

    def store(connection: Connection) -> str:
        require_queue_room(connection, caller, 1, backend.settings)
        return NewJob(spec, dataset.warnings).insert(connection, caller)

    return Draft(store)


def draft_extension(backend: Backend, caller: Caller, id: str, generations: int) -> Draft:
    def store(connection: Connection) -> str:
        job = ownership.find(connection, jobs, caller, id)
        if job.status not in ("succeeded", "cancelled"):
            raise Refusal("not_ready", f"Job {id!r} can't be extended: {why_no_front(job)}")
        require_queue_room(connection, caller, 1, backend.settings)
        base = job.outcome or job.base  # an extension that never started still has its base
        done = _generations_in(connection, base)
        spec = extended(JobSpec.model_validate(job.spec), done, generations, backend.settings)
        warnings = list(dict.fromkeys(job.warnings + inherited_stops(spec)))
        return NewJob(spec, warnings, id, base, done).insert(connection, caller)

    return Draft(store)


def _generations_in(connection: Connection, outcome: str | None) -> int:
    if outcome is None:
        return 0
    result = connection.execute(select(jobs.c.result).filter_by(outcome=outcome)).scalar_one()
    return result["generations"]


def require_queue_room(
    connection: Connection, caller: Caller, new_jobs: int, limits: Limits
) -> None:
    query = select(func.count()).select_from(jobs).filter_by(status="queued", owner=caller.name)
    waiting = connection.execute(query).scalar_one()
    if waiting + new_jobs > limits.max_queued_jobs:
        what = f"You would have {waiting + new_jobs:,} jobs waiting"
        raise limit_error(limits, "max_queued_jobs", what, "Wait, or cancel some.", "queue_full")
