"""Routes of jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from skerry_engine.families.registry import describe_families
from skerry_engine.metrics import describe_metrics
from skerry_schema.base import Page, Renaming, Split, Status
from skerry_schema.jobs import FamilyInfo, FrontPage, Job, ObjectiveInfo
from skerry_schema.specs import Extension, JobSpec
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.bulk import IN_TURN
from skerry_service.api.dependencies import (
    JobId,
    LastEventId,
    Offset,
    TheBackend,
    TheBroadcaster,
    TheCaller,
    TheCreation,
    ThePaging,
)
from skerry_service.api.downloads import JSON, attachment, file_answer
from skerry_service.api.heavy import TheHeavy
from skerry_service.api.streaming import EVENT_STREAM, event_stream, stream_json
from skerry_service.jobs import export, store, submission
from skerry_service.jobs.dependencies import TheJob
from skerry_service.storage.ownership import Paging

router = APIRouter(prefix="/v1", tags=["jobs"], route_class=JsonRoute)

CSV, PARQUET = "text/csv", "application/vnd.apache.parquet"


@router.get("/families")
def list_families() -> list[FamilyInfo]:
    return describe_families()


@router.get("/objectives")
def list_objectives() -> list[ObjectiveInfo]:
    """The figures that a `tradeoff` or a limit can name."""
    return describe_metrics()


@router.post("/jobs", status_code=202, dependencies=IN_TURN)
def submit_job(
    spec: Annotated[JobSpec, examples.JOB], backend: TheBackend, creation: TheCreation
) -> Job:
    """Check a spec against its data and queue it. The job's spec has every default filled in."""
    caller = creation.caller
    id = creation.once(spec.model_dump_json(), lambda: submission.draft(backend, caller, spec))
    return store.get(backend, caller, id)


@router.get("/jobs", response_model=Page[Job])
def list_jobs(
    backend: TheBackend, caller: TheCaller, paging: ThePaging, status: Status | None = None
) -> Response:
    return stream_json(store.page(backend, caller, paging, status))


@router.get("/jobs/{id}")
async def get_job(job: TheJob) -> Job:
    return job


@router.patch("/jobs/{id}")
def rename_job(
    id: str,
    renaming: Annotated[Renaming, examples.RENAMING],
    backend: TheBackend,
    caller: TheCaller,
) -> Job:
    """A later comparison of existing jobs calls it by this name."""
    store.rename(backend, caller, id, renaming.name)
    return store.get(backend, caller, id)


@router.delete("/jobs/{id}", status_code=204)
def delete_job(id: str, backend: TheBackend, caller: TheCaller) -> None:
    """Refused while the job runs, or while a model, a comparison or an extension needs it."""
    store.delete(backend, caller, id)


@router.get("/jobs/{id}/events", response_class=Response, responses=EVENT_STREAM)
async def stream_job(job: TheJob, broadcaster: TheBroadcaster, after: LastEventId = 0) -> Response:
    """Every event of the job, from its first or from `Last-Event-ID`, up to its final status."""
    return event_stream(broadcaster.stream(job.id, after))


@router.post("/jobs/{id}/cancel")
def cancel_job(id: str, backend: TheBackend, caller: TheCaller) -> Job:
    """Stop the job. It becomes `cancelled` once the front so far is stored."""
    store.cancel(backend, caller, id)
    return store.get(backend, caller, id)


@router.post("/jobs/{id}/extend", status_code=202)
def extend_job(
    id: str,
    extension: Annotated[Extension, examples.EXTENSION],
    backend: TheBackend,
    creation: TheCreation,
) -> Job:
    """A new job that carries on from a succeeded or cancelled one."""
    caller, more = creation.caller, extension.generations
    new_id = creation.once(str(more), lambda: submission.draft_extension(backend, caller, id, more))
    return store.get(backend, caller, new_id)


@router.get("/jobs/{id}/front", response_model=FrontPage, responses=file_answer(CSV, PARQUET))
async def get_front(
    job: JobId,
    heavy: TheHeavy,
    split: Split = "search",
    format: export.Format = "json",
    offset: Offset = 0,
    limit: Annotated[int, Query(ge=1, le=100_000)] = 1000,
) -> Response:
    """The front's members, scored on one split. JSON is paged; CSV and Parquet are whole."""
    media_type = CSV if format == "csv" else PARQUET
    headers = JSON if format == "json" else attachment(f"{job}-{split}.{format}", media_type)
    return await heavy.respond(headers, export.front, job, split, format, Paging(offset, limit))
