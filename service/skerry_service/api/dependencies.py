"""What routes ask for by annotation. Lookups see only what the caller's key may see."""

from typing import Annotated

from fastapi import Depends, Header, Query, Request

from skerry_engine.outcome import Outcome
from skerry_schema.comparisons import Comparison
from skerry_schema.jobs import Job
from skerry_service.backend import Backend
from skerry_service.comparisons import store as comparisons
from skerry_service.events.hub import Hub
from skerry_service.jobs import store as jobs
from skerry_service.storage.creation import Creation
from skerry_service.storage.owned import Caller, Window

LARGEST_OFFSET = 2**31 - 1


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


async def _hub(request: Request) -> Hub:
    return request.app.state.hub


async def _caller(request: Request) -> Caller:
    return request.state.caller


TheBackend = Annotated[Backend, Depends(_backend)]
TheHub = Annotated[Hub, Depends(_hub)]
TheCaller = Annotated[Caller, Depends(_caller)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET)]
LastEventId = Annotated[int, Header(alias="Last-Event-ID", ge=0, lt=2**63)]


async def _window(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> Window:
    return Window(offset, limit)


async def _creation(
    request: Request,
    backend: TheBackend,
    caller: TheCaller,
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=200,
            description="A repeat of a request with the same key creates nothing new.",
        ),
    ] = None,
) -> Creation:
    return Creation(backend.database, caller, key, f"{request.url.path}?{request.url.query}")


TheWindow = Annotated[Window, Depends(_window)]
TheCreation = Annotated[Creation, Depends(_creation)]


def _job(id: str, backend: TheBackend, caller: TheCaller) -> Job:
    return jobs.get(backend, caller, id)


def _outcome(id: str, backend: TheBackend, caller: TheCaller) -> Outcome:
    return jobs.load_outcome(backend, caller, id)


def _comparison(id: str, backend: TheBackend, caller: TheCaller) -> Comparison:
    return comparisons.get(backend, caller, id)


# Each of these reads the path's `{id}`.
TheJob = Annotated[Job, Depends(_job)]
TheOutcome = Annotated[Outcome, Depends(_outcome)]
TheComparison = Annotated[Comparison, Depends(_comparison)]
