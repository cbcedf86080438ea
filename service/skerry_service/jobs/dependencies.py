"""FastAPI dependencies that look up the job named by the path's `{id}`, as the caller sees it."""

from typing import Annotated

from fastapi import Depends, Request

from skerry_schema.jobs import Job
from skerry_service.jobs import store
from skerry_service.storage.backend import Backend


async def _job(id: str, request: Request) -> Job:
    backend: Backend = request.app.state.backend
    return await backend.shared_reads.run(store.get, backend, request.state.caller, id)


TheJob = Annotated[Job, Depends(_job)]
