"""Routes of comparisons."""

from typing import Annotated

from fastapi import APIRouter, Response

from skerry_schema.base import Page, Renaming
from skerry_schema.comparisons import Comparison, ComparisonSpec
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.bulk import IN_TURN
from skerry_service.api.dependencies import (
    LastEventId,
    TheBackend,
    TheBroadcaster,
    TheCaller,
    TheCreation,
    ThePaging,
)
from skerry_service.api.streaming import EVENT_STREAM, event_stream, stream_json
from skerry_service.comparisons import store, submission
from skerry_service.comparisons.dependencies import TheComparison

router = APIRouter(prefix="/v1/comparisons", tags=["comparisons"], route_class=JsonRoute)


@router.post("", status_code=202, dependencies=IN_TURN)
def submit_comparison(
    spec: Annotated[ComparisonSpec, examples.COMPARISON], backend: TheBackend, creation: TheCreation
) -> Comparison:
    """Run data sets × families × seeds and rank the families, or rank jobs that exist."""
    caller = creation.caller
    id = creation.once(spec.model_dump_json(), lambda: submission.draft(backend, caller, spec))
    return store.get(backend, caller, id)


@router.get("", response_model=Page[Comparison])
def list_comparisons(backend: TheBackend, caller: TheCaller, paging: ThePaging) -> Response:
    return stream_json(store.page(backend, caller, paging))


@router.get("/{id}")
async def get_comparison(comparison: TheComparison) -> Comparison:
    return comparison


@router.patch("/{id}")
def rename_comparison(
    id: str,
    renaming: Annotated[Renaming, examples.RENAMING],
    backend: TheBackend,
    caller: TheCaller,
) -> Comparison:
    store.rename(backend, caller, id, renaming.name)
    return store.get(backend, caller, id)


@router.delete("/{id}", status_code=204)
def delete_comparison(id: str, backend: TheBackend, caller: TheCaller) -> None:
    """Its jobs stay, and can be deleted afterwards."""
    store.delete(backend, caller, id)


@router.get("/{id}/events", response_class=Response, responses=EVENT_STREAM)
async def stream_comparison(
    comparison: TheComparison, broadcaster: TheBroadcaster, after: LastEventId = 0
) -> Response:
    """The events of all its jobs, and its own, in which `job` is null, up to its final status."""
    return event_stream(broadcaster.stream(comparison.id, after, comparison.jobs))


@router.post("/{id}/cancel")
def cancel_comparison(id: str, backend: TheBackend, caller: TheCaller) -> Comparison:
    """Cancel the comparison and the jobs that it made."""
    store.cancel(backend, caller, id)
    return store.get(backend, caller, id)
