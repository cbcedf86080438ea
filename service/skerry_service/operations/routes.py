"""Routes for supervisors and monitors."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from skerry_schema import __version__
from skerry_schema.base import Answer
from skerry_schema.errors import Refusal
from skerry_service.api.dependencies import TheBackend
from skerry_service.queue import heartbeats
from skerry_service.storage.database import DISK_FULL

router = APIRouter(tags=["operations"])


class Health(Answer):
    status: str = "ok"
    version: str = __version__


@router.get("/healthz", openapi_extra={"security": []})
async def check_health() -> Health:
    """The process is up."""
    return Health()


@router.get("/readyz", openapi_extra={"security": []})
def check_readiness(request: Request, backend: TheBackend) -> Health:
    """200 once jobs can start without warm-up; otherwise 503, with the reason."""
    state = request.app.state
    with backend.database.read() as connection:
        trouble = (
            state.unready_reason()
            if state.unready_reason
            else heartbeats.unready_reason(connection)
        )
    if backend.database.is_full():
        trouble = DISK_FULL
    if trouble is None and state.warm_up.is_alive():
        trouble = "The server is warming up."
    if trouble is not None:
        raise Refusal("unavailable", trouble)
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
