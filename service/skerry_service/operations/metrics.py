"""What `/metrics` shows, and the log line of each request."""

import logging
import time
from collections.abc import Iterator
from http import HTTPMethod
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import func, select
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skerry_schema.base import Status
from skerry_service.events.broadcaster import Broadcaster
from skerry_service.queue import heartbeats
from skerry_service.storage.database import Database
from skerry_service.storage.schema import jobs

logger = logging.getLogger(__name__)


class StateCollector(Collector):
    """Gauges of jobs and runners, read from the database at each scrape, and of open streams."""

    def __init__(self, database: Database, broadcaster: Broadcaster) -> None:
        self._database, self._broadcaster = database, broadcaster

    def collect(self) -> Iterator[Metric]:
        with self._database.read() as connection:
            query = select(jobs.c.status, func.count()).group_by(jobs.c.status)
            counts = dict(connection.execute(query).all())
            is_ready, workers = (
                heartbeats.unready_reason(connection) is None,
                heartbeats.workers(connection),
            )
        by_status = GaugeMetricFamily("skerry_jobs", "Stored jobs.", labels=["status"])
        for status in get_args(Status):
            by_status.add_metric([status], counts.get(status, 0))
        yield by_status
        yield GaugeMetricFamily("skerry_ready", "Whether some runner can start jobs.", is_ready)
        yield GaugeMetricFamily("skerry_workers", "Island actors of all runners.", workers)
        yield GaugeMetricFamily(
            "skerry_streams", "Open event streams.", self._broadcaster.open_streams
        )


def new_registry(database: Database, broadcaster: Broadcaster) -> CollectorRegistry:
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    registry.register(StateCollector(database, broadcaster))
    return registry


class MetricsMiddleware:
    """Counts and times requests up to their first byte, since a stream may last for hours."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        labels = ["method", "route"]
        self._requests = Counter(
            "skerry_requests", "Requests answered.", [*labels, "status"], registry=registry
        )
        self._seconds = Histogram(
            "skerry_request_seconds", "Time to an answer's first byte.", labels, registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = time.perf_counter(), None

        async def observing_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                self._record(scope, status, time.perf_counter() - start)
            await send(message)

        try:
            await self._app(scope, receive, observing_send)
        finally:
            if scope["type"] == "http" and status is None:
                self._record(scope, 500, time.perf_counter() - start)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        route = getattr(scope.get("route"), "path", "other")  # labels must be few
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
        key = getattr(scope["state"].get("caller"), "name", None) or None
        fields = {"method": method, "path": scope["path"], "status": status, "key_name": key}
        level = logging.DEBUG if method == "GET" and status < 400 else logging.INFO
        logger.log(level, "request", extra=fields | {"seconds": round(seconds, 4)})
