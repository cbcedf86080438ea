"""A server process: the API, a runner, or both."""

import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from threadpoolctl import threadpool_limits

from skerry_engine.specs.memory import job_bytes
from skerry_schema.errors import Refusal
from skerry_service.config.settings import Settings
from skerry_service.server.app import create_app, worker_pool
from skerry_service.server.scratch import scratch_folder, short_enough_for_ray
from skerry_service.storage.backend import Backend

logger = logging.getLogger(__name__)

REQUEST_GRACE_SECONDS = 5
# A read gives up the GIL at every database call, and by default waits 5 ms to get it back.
SWITCH_SECONDS = 0.0005


def run(settings: Settings) -> None:
    """Start the parts in order, wait for a signal, and stop them in reverse."""
    sys.setswitchinterval(SWITCH_SECONDS)
    stop = threading.Event()
    with ExitStack() as stack:
        listener = stack.enter_context(listen(settings))
        temp = Path(tempfile.gettempdir())
        tempfile.tempdir = str(stack.enter_context(scratch_folder(temp)))  # for uploads
        backend = Backend(settings)
        stack.enter_context(closing(backend.database)).migrate()
        heavy_pool = stack.enter_context(closing(worker_pool(settings)))
        if settings.role != "runner":
            heavy_pool.keep_spare()
        trouble = (
            None if settings.role == "api" else stack.enter_context(_running_jobs(backend, temp))
        )
        for number in (signal.SIGTERM, signal.SIGINT):  # after Ray, which sets its own
            signal.signal(number, lambda *_: stop.set())
        app = create_app(backend, trouble, heavy_pool)
        url = stack.enter_context(serve_in_thread(app, listener))
        print(f"Skerry is at {url}", flush=True)
        logger.info("server.started", extra={"url": url, "role": settings.role})
        app.state.warm_up.join()
        threadpool_limits(1)  # the cores are the islands', and BLAS threads spin while they wait
        gc.freeze()  # or a full collection walks all the libraries' objects, stalling requests
        stop.wait()
    logger.info("server.stopped")


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        detail = f"Can't listen on {settings.host}:{settings.port}: {error.strerror}."
        raise Refusal("unavailable", f"{detail} Choose another host or port.") from error
    # Connections inherit this. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serve_in_thread(app: FastAPI, listener: socket.socket) -> Iterator[str]:
    """Answer requests from a thread, and give the URL."""
    server = _Server(app)
    host, port = listener.getsockname()[:2]
    thread = threading.Thread(target=server.run, args=([listener],), name="http")
    thread.start()
    try:
        while not server.started:
            thread.join(timeout=0.01)
            if not thread.is_alive():
                raise Refusal("unavailable", "The API did not start. The log above says why.")
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        server.should_exit = True
        thread.join()


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
            timeout_graceful_shutdown=REQUEST_GRACE_SECONDS,
        )
        super().__init__(config)
        self._broadcaster = app.state.broadcaster

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._broadcaster.close()
        await super().shutdown(sockets)


@contextmanager
def _running_jobs(backend: Backend, temp: Path) -> Iterator[Callable[[], str | None]]:
    # Imported here, so that a process with the role `api` never loads Ray.
    from skerry_engine.cluster import Cluster
    from skerry_service.runner.loop import Runner

    settings = backend.settings
    with (
        scratch_folder(short_enough_for_ray(Path(os.getenv("RAY_TMPDIR") or temp))) as folder,
        closing(
            Cluster(
                settings.ray_address,
                settings.max_cpus,
                settings.idle_seconds,
                folder,
                job_bytes(settings),
            )
        ) as cluster,
    ):
        runner = Runner(backend, cluster)
        runner.start()
        try:
            yield runner.unready_reason
        finally:
            runner.stop()
