"""FastAPI dependencies that the routes of every resource share."""

from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request
from sqlalchemy import Table

from skerry_service.events.broadcaster import Broadcaster
from skerry_service.storage import ownership, schema
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Creation
from skerry_service.storage.ownership import Caller, Paging

LARGEST_OFFSET = 2**31 - 1


async def _backend(request: Request) -> Backend:
    return request.app.state.backend


async def _broadcaster(request: Request) -> Broadcaster:
    return request.app.state.broadcaster


async def _caller(request: Request) -> Caller:
    return request.state.caller


TheBackend = Annotated[Backend, Depends(_backend)]
TheBroadcaster = Annotated[Broadcaster, Depends(_broadcaster)]
TheCaller = Annotated[Caller, Depends(_caller)]
Offset = Annotated[int, Query(ge=0, le=LARGEST_OFFSET)]
LastEventId = Annotated[int, Header(alias="Last-Event-ID", ge=0, lt=2**63)]


async def _paging(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> Paging:
    return Paging(offset, limit)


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


def _visible(table: Table) -> Any:
    """The path's `{id}`, or a 404 before the request waits for anything."""

    def find(backend: Backend, caller: Caller, id: str) -> str:
        with backend.database.read() as connection:
            return ownership.find(connection, table, caller, id, only="id").id

    async def visible_id(id: str, request: Request) -> str:
        backend: Backend = request.app.state.backend
        return await backend.shared_reads.run(find, backend, request.state.caller, id)

    return Depends(visible_id)


JobId = Annotated[str, _visible(schema.jobs)]
ComparisonId = Annotated[str, _visible(schema.comparisons)]
ModelId = Annotated[str, _visible(schema.models)]
ThePaging = Annotated[Paging, Depends(_paging)]
TheCreation = Annotated[Creation, Depends(_creation)]
