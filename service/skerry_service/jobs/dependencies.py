"""FastAPI dependencies that look up the job named by the path's `{id}`, as the caller sees it."""

from typing import Annotated

from fastapi import Depends

from skerry_engine.search.outcome import Outcome
from skerry_schema.jobs import Job
from skerry_service.api.dependencies import TheBackend, TheCaller
from skerry_service.jobs import store


def _job(id: str, backend: TheBackend, caller: TheCaller) -> Job:
    return store.get(backend, caller, id)


def _outcome(id: str, backend: TheBackend, caller: TheCaller) -> Outcome:
    return store.load_outcome(backend, caller, id)


TheJob = Annotated[Job, Depends(_job)]
TheOutcome = Annotated[Outcome, Depends(_outcome)]
