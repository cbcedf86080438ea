"""One attempt at a job or a comparison, from its lease to its last write."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Literal

from sqlalchemy import Connection, Row

from skerry_engine.cluster import Cluster, Finished, Suspended, WorkerLost
from skerry_engine.cluster.in_process import InProcessCluster
from skerry_engine.data.dataset import Dataset
from skerry_engine.formats.checkpoint import suits
from skerry_engine.formats.front import read_front
from skerry_engine.specs.resolve import resolve
from skerry_schema.base import Status
from skerry_schema.errors import Refusal
from skerry_schema.jobs import Progress
from skerry_schema.specs import JobSpec
from skerry_service.datasets.store import load_tables
from skerry_service.events import store as event_store
from skerry_service.queue import leases, lifecycle
from skerry_service.runner.ranking_process import RankingProcess
from skerry_service.storage import blobs
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import OPERATOR
from skerry_service.storage.schema import comparisons, jobs

logger = logging.getLogger(__name__)

_PROGRESS_SECONDS = 1

Order = Literal["continue", "cancel", "suspend"]
Write = Callable[[Connection], object]


class Attempt(ABC):
    def __init__(self, backend: Backend, lease: leases.Lease, stopping: threading.Event) -> None:
        self.backend, self.lease, self.stopping = backend, lease, stopping
        self.cancelled = False
        self.lost = False
        self.must_suspend = False
        self.alone_until = 0.0  # until then, the runner's other jobs wait

    @abstractmethod
    def work(self, row: Row) -> None: ...

    def run(self) -> None:
        """Do the work and record its end. If even that fails, the lease expires and it reruns."""
        try:
            self._work_or_record_failure()
        except leases.LeaseLost:
            logger.warning("work.lease_lost", extra=self.lease.log_fields)
        except Refusal as refusal:
            logger.error("work.abandoned", extra=self.lease.log_fields | {"reason": refusal.detail})

    def write(self, action: Write, blob: blobs.Blob | None = None) -> None:
        with self.backend.database.write(blob) as connection:
            self.lease.check(connection)
            action(connection)

    def write_retrying(self, action: Write, blob: blobs.Blob | None = None) -> None:
        """Write, retrying for as long as the database is unavailable."""
        while True:
            try:
                return self.write(action, blob)
            except Refusal as refusal:
                if refusal.code != "unavailable" or self.stopping.wait(1):
                    raise

    def _write_if_possible(self, action: Write, blob: blobs.Blob | None = None) -> None:
        """Write, or log why not: the work can go on without it."""
        try:
            self.backend.database.require_space()
            self.write(action, blob)
        except Refusal as refusal:
            logger.warning("job.unsaved", extra=self.lease.log_fields | {"reason": refusal.detail})

    def _work_or_record_failure(self) -> None:
        try:
            with self.backend.database.read() as connection:
                row = self.lease.check(connection)
            self.cancelled = row.cancelling
            self.work(row)
        except leases.LeaseLost:
            raise
        except Exception as error:
            if self.lost:
                raise leases.LeaseLost from error
            self.write_retrying(self._record_failure(error))

    def _record_failure(self, error: Exception) -> Write:
        lease, max_attempts = self.lease, self.backend.settings.max_attempts
        code = error.code if isinstance(error, Refusal) else None
        if code == "storage_full" and self.cancelled:
            return lambda connection: lifecycle.finish(
                connection, lease.table, lease.id, "cancelled"
            )
        # On a full disk the work waits in the queue. A result that is merely too large fails.
        is_outage = code == "unavailable" or (
            code == "storage_full" and self.backend.database.is_full()
        )
        if isinstance(error, Suspended) or is_outage or self.stopping.is_set():
            logger.info("work.suspended", extra=lease.log_fields)
            return lambda connection: leases.release(connection, lease)
        if isinstance(error, WorkerLost):
            return lambda connection: leases.record_crash(
                connection, lease, str(error), max_attempts
            )
        detail = f"Skerry met a fault of its own. The server's log has it, under {lease.id}."
        refusal = error if isinstance(error, Refusal) else Refusal("internal_error", detail)
        is_expected = error is refusal and error.__cause__ is None  # its detail says it all
        fields = lease.log_fields | {"reason": refusal.detail}
        logger.error("work.failed", extra=fields, exc_info=None if is_expected else error)
        return lambda connection: lifecycle.fail(connection, lease.table, lease.id, refusal)


class ComparisonAttempt(Attempt):
    """Has a `RankingProcess` rank the fronts, and stores its tables."""

    def __init__(
        self,
        backend: Backend,
        lease: leases.Lease,
        stopping: threading.Event,
        process: RankingProcess,
    ) -> None:
        super().__init__(backend, lease, stopping)
        self.process, self._progress_due = process, 0.0

    def run(self) -> None:
        with closing(self.process):
            super().run()

    def work(self, row: Row) -> None:
        tables, warnings = self.process.rank(self.backend.settings, row.id, self._progress)
        values = {"result": tables, "warnings": row.warnings + warnings}
        self.write_retrying(
            lambda connection: lifecycle.finish(
                connection, comparisons, row.id, "succeeded", **values
            )
        )
        logger.info("comparison.succeeded", extra=self.lease.log_fields)

    def _progress(self, share: float) -> None:
        if time.monotonic() >= self._progress_due:
            self._progress_due = time.monotonic() + _PROGRESS_SECONDS
            self._write_if_possible(
                partial(
                    lifecycle.change, table=comparisons, id=self.lease.id, ranking_progress=share
                )
            )


class JobAttempt(Attempt):
    """Runs the search, and is its `Watcher`."""

    def __init__(
        self,
        backend: Backend,
        lease: leases.Lease,
        stopping: threading.Event,
        cluster: Cluster | InProcessCluster,
    ) -> None:
        super().__init__(backend, lease, stopping)
        self._cluster = cluster
        self._earlier_generations = 0

    def work(self, row: Row) -> None:
        backend, spec = self.backend, JobSpec.model_validate(row.spec)
        logger.info("job.started", extra=self.lease.log_fields | {"resumed": bool(row.checkpoint)})
        self._earlier_generations = row.progress["generations"]
        base = backend.read_blob(row.base) if row.base else None
        checkpoint = backend.read_blob(row.checkpoint) if row.checkpoint else None
        if base is not None:  # its members were scored on rows as that release prepared them
            dataset = read_front(base).dataset
            spec, dataset = resolve(spec, {}, backend.settings, dataset.whole or dataset)
        else:
            spec, dataset = self._prepared(spec, row.warnings)
            if checkpoint and not suits(checkpoint, dataset, spec):
                checkpoint = None
        finished = self._cluster.run(
            spec,
            dataset,
            self,
            owner=row.owner,
            checkpoint=checkpoint,
            extends=base,
            checkpoint_seconds=backend.settings.checkpoint_seconds,
            checkpoint_first_round=row.crashes > 0,
        )
        self._finish(finished)

    def _prepared(self, spec: JobSpec, warnings: list[str]) -> tuple[JobSpec, Dataset]:
        """The rows as the API prepared them, or the same made afresh."""
        backend = self.backend
        if (dataset := backend.prepared.pop(spec.model_dump_json(), None)) is not None:
            return spec, dataset
        spec, dataset = resolve(spec, load_tables(backend, OPERATOR, spec.data), backend.settings)
        # A resolved spec states what was found, so resolving it again warns of less.
        fresh = {each: each for each in dataset.warnings}
        dataset.warnings[:] = [fresh.pop(each, each) for each in warnings] + [*fresh]
        return spec, dataset

    def progress(self, progress: Progress) -> None:
        if progress.generations < self._earlier_generations:
            return  # a resumed job shows no step back
        document = progress.model_dump(mode="json")

        def store(connection: Connection) -> None:
            job = self.lease.id
            lifecycle.change(connection, jobs, job, progress=document)
            event_store.append(
                connection, job, type="progress", job=job, status="running", progress=document
            )

        self._write_if_possible(store)

    def checkpoint(self, data: bytes | memoryview) -> None:
        blob = blobs.Blob(data)

        def store(connection: Connection) -> None:
            job = self.lease.check(connection)
            blobs.drop(connection, job.checkpoint)
            # A checkpoint always holds a round that the one before lacked, so the job is not stuck.
            lifecycle.change(connection, jobs, job.id, checkpoint=blob.id, crashes=0)
            self.alone_until = 0

        self._write_if_possible(store, blob)

    def order(self) -> Order:
        if self.lost:
            raise leases.LeaseLost
        if self.cancelled:
            return "cancel"
        return "suspend" if self.stopping.is_set() or self.must_suspend else "continue"

    def _finish(self, finished: Finished) -> None:
        status: Status = "cancelled" if finished.result.stopped_by == "cancel" else "succeeded"
        outcome = blobs.Blob(finished.outcome)
        values = {
            "result": finished.result.model_dump(mode="json"),
            "progress": finished.progress.model_dump(mode="json"),
            "outcome": outcome.id,
            "base": None,
        }
        self.write_retrying(
            lambda connection: lifecycle.finish(connection, jobs, self.lease.id, status, **values),
            outcome,
        )
        logger.info(f"job.{status}", extra=self.lease.log_fields)
