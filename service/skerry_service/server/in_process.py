"""The service inside another program: its app and a runner, with no socket and no Ray."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Any

from fastapi import FastAPI

from skerry_engine.cluster.in_process import InProcessCluster
from skerry_service.config.settings import Settings
from skerry_service.offload.pool import ThreadPool
from skerry_service.runner.loop import Runner
from skerry_service.server.app import create_app
from skerry_service.server.scratch import scratch_folder
from skerry_service.storage.backend import Backend

# The environment's limits hold, but not what it says of a shared deployment.
_PRIVATE: dict[str, Any] = {
    "host": "127.0.0.1",
    "port": 0,
    "role": "all",
    "database_url": None,
    "api_keys": [],
    "admin_keys": [],
}


@asynccontextmanager
async def running_app() -> AsyncIterator[FastAPI]:
    """The app, on a database that is removed at the end. It leaves signals and logging alone."""
    with scratch_folder(Path(tempfile.gettempdir())) as folder:
        backend = Backend(Settings(data_dir=folder, **_PRIVATE))
        with closing(backend.database):
            backend.database.migrate()
            runner = Runner(backend, InProcessCluster())
            app = create_app(backend, runner.unready_reason, ThreadPool(backend))
            runner.start()
            try:
                async with app.router.lifespan_context(app):
                    yield app
            finally:
                runner.stop()
