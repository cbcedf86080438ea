"""The runner: claims work, keeps its leases alive, and takes over from runners that died."""

import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection, select

from skerry_engine.cluster import Cluster
from skerry_engine.cluster.in_process import InProcessCluster
from skerry_schema.errors import Refusal
from skerry_service.queue import fair_share, heartbeats, leases
from skerry_service.runner.attempts import Attempt, ComparisonAttempt, JobAttempt
from skerry_service.runner.isolation import Isolation
from skerry_service.runner.ranking_process import RankingProcess
from skerry_service.storage.backend import Backend
from skerry_service.storage.database import DISK_FULL
from skerry_service.storage.schema import jobs

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2  # for what other processes write; this one's writes wake the runner at once
SUSPEND_SECONDS = 20
FAULT_PAUSE_SECONDS = 0.5
MOST_RANKINGS = 3  # at once, each of another key


class Runner:
    def __init__(self, backend: Backend, cluster: Cluster | InProcessCluster) -> None:
        self._backend, self._cluster = backend, cluster
        self._database, self._settings = backend.database, backend.settings
        self._id = secrets.token_hex(8)
        self._attempts: dict[leases.Lease, Attempt] = {}
        self._isolation = Isolation(self._settings.max_attempts)
        self._written, self._stopping = threading.Event(), threading.Event()
        self._reported: dict[str, Any] = {}
        self._spare_process: RankingProcess | None = None
        self._next_heartbeat = 0.0
        self._deadline = float("inf")
        self._thread = threading.Thread(target=self._loop, name="runner", daemon=True)

    def start(self) -> None:
        self._database.after_write.append(self._written.set)
        self._thread.start()

    def stop(self) -> None:
        """Checkpoint the running jobs and hand them back to the queue."""
        self._deadline = time.monotonic() + SUSPEND_SECONDS
        self._stopping.set()
        self._written.set()
        self._thread.join()

    def unready_reason(self) -> str | None:
        """Why this runner can't start jobs."""
        return DISK_FULL if self._database.is_full() else self._cluster_unready_reason()

    def _cluster_unready_reason(self) -> str | None:
        if self._stopping.is_set():
            return "The runner is shutting down."
        health = self._cluster.health()
        return None if health.ready else health.reason

    def _loop(self) -> None:
        while not self._stopping.is_set() or (self._attempts and time.monotonic() < self._deadline):
            self._written.clear()
            _logging_faults(self._heartbeat)
            _logging_faults(self._poll)
            self._written.wait(POLL_SECONDS)
        self._keep_spare_process(False)
        _logging_faults(self._deregister)

    def _heartbeat(self) -> None:
        seconds = self._settings.lease_seconds
        state: dict[str, Any] = {
            "trouble": self.unready_reason(),
            "actors": self._cluster.actor_pids(),
        }
        if state == self._reported and time.monotonic() < self._next_heartbeat:
            return
        if state["trouble"] == DISK_FULL:  # a reader may have kept a delete from freeing any
            self._database.free_space()
        with self._database.write() as connection:
            leases.renew(connection, list(self._attempts), seconds)
            workers = self._cluster.health().workers
            heartbeats.report(connection, self._id, workers, state["trouble"], seconds)
        if state != self._reported:
            logger.info("runner.state", extra=state)
        self._reported, self._next_heartbeat = state, time.monotonic() + seconds / 5

    def _poll(self) -> None:
        """Recover expired leases and start waiting work. An idle runner only reads."""
        with self._database.read() as connection:
            self._update_attempts(connection)
            self._cluster.expect(self._jobs_held() + self._share_of_queue(connection))
            must_recover = bool(self._abandoned(connection))
            has_job = self._cluster_unready_reason() is None and fair_share.next_job(
                connection, self._free_slots()
            )
            has_comparison = self._can_compare() and fair_share.next_comparison(connection)
            has_batch = fair_share.has_running_batch(connection)
        if must_recover:
            self._recover()
        if has_job:
            self._start_job()
        if has_comparison:
            self._start_comparison()
        else:
            self._keep_spare_process(has_batch)

    def _update_attempts(self, connection: Connection) -> None:
        """Tell each attempt whether it is cancelled, must suspend or has lost its lease."""
        alone, disk_is_full = self._running_alone(), self._database.is_full()
        for lease, attempt in list(self._attempts.items()):
            cancelling = connection.scalar(select(lease.table.c.cancelling).where(lease.holds))
            attempt.lost, attempt.cancelled = cancelling is None, bool(cancelling)
            attempt.must_suspend = disk_is_full or alone not in (None, attempt)
            if isinstance(attempt, ComparisonAttempt) and (attempt.lost or self._stopping.is_set()):
                attempt.process.kill()

    def _keep_spare_process(self, is_wanted: bool) -> None:
        """One waits while a batch runs, so that its ranking need not wait for imports."""
        if is_wanted:
            self._spare_process = self._spare_process or RankingProcess()
        elif self._spare_process:
            self._spare_process.close()
            self._spare_process = None

    def _share_of_queue(self, connection: Connection) -> int:
        """Each runner asks its cluster for CPUs, so they divide the queued jobs between them."""
        queued = fair_share.count_queued(connection)
        return queued and math.ceil(queued / max(1, heartbeats.count_alive(connection)))

    def _abandoned(self, connection: Connection) -> list[leases.Lease]:
        return [lease for lease in leases.expired(connection) if lease not in self._attempts]

    def _recover(self) -> None:
        reason = "its runner stopped answering"
        with self._database.write() as connection:
            for lease in self._abandoned(connection):
                leases.record_crash(connection, lease, reason, self._settings.max_attempts)

    def _free_slots(self) -> int | None:
        if self._database.is_full() or self._running_alone():
            return None
        return self._cluster.slots - self._jobs_held()

    def _running_alone(self) -> Attempt | None:
        now = time.monotonic()
        return next(
            (each for each in list(self._attempts.values()) if each.alone_until > now), None
        )

    def _jobs_held(self) -> int:
        return sum(lease.table is jobs for lease in list(self._attempts))

    def _can_compare(self) -> bool:
        """Ranking needs no Ray, so it goes on while the cluster is away."""
        has_room = len(self._attempts) - self._jobs_held() < MOST_RANKINGS
        return has_room and not self._stopping.is_set() and not self._database.is_full()

    def _start_job(self) -> None:
        with self._database.write() as connection:
            lease = fair_share.claim_job(
                connection, self._free_slots(), self._settings.lease_seconds
            )
            if lease is None:
                return
            job = lease.check(connection)
        attempt = JobAttempt(self._backend, lease, self._stopping, self._cluster)
        attempt.alone_until = time.monotonic() + self._isolation.grant_seconds(job)
        self._launch(attempt)

    def _start_comparison(self) -> None:
        with self._database.write() as connection:
            lease = fair_share.claim_comparison(connection, self._settings.lease_seconds)
        if lease:
            process, self._spare_process = self._spare_process or RankingProcess(), None
            self._launch(ComparisonAttempt(self._backend, lease, self._stopping, process))

    def _launch(self, attempt: Attempt) -> None:
        def run() -> None:
            _logging_faults(attempt.run)
            del self._attempts[attempt.lease]
            self._written.set()

        self._attempts[attempt.lease] = attempt
        threading.Thread(target=run, name=attempt.lease.id, daemon=True).start()

    def _deregister(self) -> None:
        with self._database.write() as connection:
            heartbeats.withdraw(connection, self._id)
            for lease in list(self._attempts):  # too slow to stop: it resumes from its checkpoint
                with suppress(leases.LeaseLost):
                    leases.release(connection, lease)


def _logging_faults(step: Callable[[], None]) -> None:
    """Run `step`. On an error, log it and pause, so the runner neither ends nor floods the log."""
    try:
        step()
        return
    except Refusal as refusal:
        logger.warning("runner.delayed", extra={"reason": refusal.detail})
    except Exception:
        logger.exception("runner.fault")
    time.sleep(FAULT_PAUSE_SECONDS)
