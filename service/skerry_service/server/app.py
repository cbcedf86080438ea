"""The HTTP application."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

from anyio import CapacityLimiter
from fastapi import FastAPI

from skerry_engine.families.registry import import_built_in
from skerry_schema import __version__
from skerry_service import web
from skerry_service.api import heavy
from skerry_service.api.access import AccessMiddleware
from skerry_service.api.errors import handle_errors
from skerry_service.api.openapi import complete_document
from skerry_service.api.shutdown import ShutdownMiddleware
from skerry_service.comparisons.routes import router as comparisons
from skerry_service.config.settings import Settings
from skerry_service.datasets.routes import router as datasets
from skerry_service.events.broadcaster import Broadcaster
from skerry_service.figures import work
from skerry_service.figures.routes import router as figures
from skerry_service.jobs.routes import router as jobs
from skerry_service.models.routes import prediction_router as predictions
from skerry_service.models.routes import router as models
from skerry_service.offload.pool import Pool, WorkerPool
from skerry_service.offload.turns import Turns
from skerry_service.operations.metrics import MetricsMiddleware, new_registry
from skerry_service.operations.routes import router as operations
from skerry_service.storage.backend import Backend

# Reading a table takes several times its size in memory, so further uploads wait.
TABLES_READ_AT_ONCE = 2
BULK_TURNS = 3  # likewise for large predictions, and for checking specs against their tables


def create_app(
    backend: Backend,
    unready_reason: Callable[[], str | None] | None = None,
    heavy_pool: Pool | None = None,
) -> FastAPI:
    """Build the app. `unready_reason` asks this process's runner why it can't start jobs.

    Heavy requests run in `heavy_pool`, or else in workers that start with the first of them.
    """
    app = FastAPI(
        title="Skerry",
        summary="Find a model's trade-offs, pick a point, use it.",
        version=__version__,
        docs_url=None,  # FastAPI's pages load scripts from the internet
        redoc_url=None,
        openapi_tags=[{"name": name} for name in ("data sets", "jobs", "comparisons", "models")],
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    _share_state(app, backend, unready_reason)
    app.state.heavy_pool = heavy_pool or worker_pool(backend.settings)
    _add_routes(app, backend.settings.role)
    handle_errors(app)
    complete_document(app)
    app.add_middleware(ShutdownMiddleware)
    app.add_middleware(AccessMiddleware, settings=backend.settings)
    app.add_middleware(MetricsMiddleware, registry=app.state.metrics)
    return app


def worker_pool(settings: Settings) -> WorkerPool:
    return WorkerPool(settings, [work.__name__, heavy.__name__])


def _share_state(
    app: FastAPI, backend: Backend, unready_reason: Callable[[], str | None] | None
) -> None:
    app.state.backend = backend
    app.state.unready_reason = unready_reason
    app.state.broadcaster = Broadcaster(backend.database, backend.shared_reads)
    app.state.metrics = new_registry(backend.database, app.state.broadcaster)
    app.state.table_readers = CapacityLimiter(TABLES_READ_AT_ONCE)
    app.state.warm_up = threading.Thread(target=import_built_in, name="warm-up", daemon=True)
    app.state.bulk_turns = Turns(BULK_TURNS, backend.settings.has_keys)


def _add_routes(app: FastAPI, role: str) -> None:
    if role != "runner":
        # Routes are tried in order, and passing all the others would slow each prediction.
        for router in (predictions, datasets, jobs, comparisons, models, figures):
            app.include_router(router)
        web.mount(app)
    app.include_router(operations)


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    app.state.warm_up.start()
    with closing(app.state.heavy_pool):
        async with app.state.broadcaster.running():
            yield
