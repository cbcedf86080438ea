"""The FastAPI dependency that looks up the comparison named by the path's `{id}`."""

from typing import Annotated

from fastapi import Depends, Query, Request

from skerry_schema.base import Id
from skerry_schema.comparisons import Comparison
from skerry_service.comparisons import store
from skerry_service.storage.backend import Backend


async def _comparison(id: str, request: Request) -> Comparison:
    backend: Backend = request.app.state.backend
    return await backend.shared_reads.run(store.get, backend, request.state.caller, id)


TheComparison = Annotated[Comparison, Depends(_comparison)]
ComparedDataset = Annotated[Id | None, Query(description="Needed if there are several.")]
