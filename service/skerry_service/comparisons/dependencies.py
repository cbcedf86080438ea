"""The FastAPI dependency that looks up the comparison named by the path's `{id}`."""

from typing import Annotated

from fastapi import Depends, Query, Request

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Id
from skerry_schema.comparisons import Comparison
from skerry_schema.errors import Refusal
from skerry_service.api.dependencies import TheBackend
from skerry_service.comparisons import store
from skerry_service.comparisons.ranking import outcomes_to_choose_from
from skerry_service.storage.backend import Backend
from skerry_service.storage.schema import UNFINISHED


async def _comparison(id: str, request: Request) -> Comparison:
    backend: Backend = request.app.state.backend
    return await backend.shared_reads.run(store.get, backend, request.state.caller, id)


TheComparison = Annotated[Comparison, Depends(_comparison)]


def _compared_outcomes(
    comparison: TheComparison,
    backend: TheBackend,
    dataset: Annotated[Id | None, Query(description="Needed if there are several.")] = None,
) -> dict[str, Outcome]:
    if comparison.status in UNFINISHED:
        detail = f"Comparison {comparison.id!r} is {comparison.status}. Wait for it."
        raise Refusal("not_ready", detail)
    return outcomes_to_choose_from(backend, comparison.id, dataset)


TheComparedOutcomes = Annotated[dict[str, Outcome], Depends(_compared_outcomes)]
