"""Starts an embedded Ray, or joins a cluster, and keeps a pool of actors on it."""

import logging
import os
import threading
import time
from pathlib import Path

from skerry_engine.cluster.contract import ClusterHealth, Finished, Watcher
from skerry_engine.cluster.startup import dead_embedded_process, isolate_ray, join, start_embedded
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.registry import describe_families
from skerry_schema.specs import JobSpec

logger = logging.getLogger(__name__)

_TEND_SECONDS = 0.25
_JOIN_PAUSE_SECONDS = 1
_FITS_SHARE = 0.6  # of the memory for jobs. The rest holds their tables
_SILENCE_SECONDS = 10  # after which the cluster's head counts as unreachable


class Cluster:
    """Make it on the main thread: the processes of an embedded Ray end with their parent thread.

    A cluster at `address` is joined in the background, and `health` says how that goes. Since
    others may share it, actors there start as jobs need them, and stop after `idle_seconds` idle.
    """

    def __init__(
        self,
        address: str | None = None,
        max_cpus: int | None = None,
        idle_seconds: float = 300,
        temp_dir: Path | None = None,
        job_bytes: int | None = None,
    ) -> None:
        isolate_ray(embedded=address is None)
        os.environ["RAY_IGNORE_UNHANDLED_ERRORS"] = "1"  # a lost worker is reported once, by us
        from skerry_engine.cluster.pool import Pool

        self._own_cpus = start_embedded(max_cpus, temp_dir) if address is None else None
        self._address = address
        self._pool = Pool(max_cpus, idle_seconds) if address else Pool(self._own_cpus, None)
        if job_bytes and address is None:  # one machine's memory serves all the CPUs
            self._pool.scheduler.room = job_bytes * _FITS_SHARE
        self._has_joined = address is None
        self._trouble = None if self._has_joined else f"Joining the Ray cluster at {address}."
        self._asked_at: float | None = None  # of a question that the head has yet to answer
        self._closing = threading.Event()
        self._keeper = threading.Thread(target=self._keep, name="cluster", daemon=True)
        self._keeper.start()

    @property
    def slots(self) -> int:
        """How many jobs to run at once."""
        return self._pool.slots

    def health(self) -> ClusterHealth:
        trouble = self._outage() or self._trouble
        return ClusterHealth(False, trouble, 0) if trouble else self._pool.health()

    def expect(self, unfinished_jobs: int) -> None:
        """Ask for the CPUs that this many jobs need, counting those that run here already."""
        self._pool.unfinished_jobs = unfinished_jobs

    def actor_pids(self) -> dict[str, list[int]]:
        return self._pool.pids()

    def run(
        self,
        spec: JobSpec,
        dataset: Dataset,
        watcher: Watcher,
        *,
        owner: str = "",
        checkpoint: bytes | None = None,
        extends: bytes | None = None,
        checkpoint_seconds: float = 10,
        checkpoint_first_round: bool = False,
    ) -> Finished:
        """Run a resolved job to its end, from a checkpoint or from the outcome that it extends.

        Jobs of different owners get equal shares of the CPUs.
        """
        from skerry_engine.cluster.driver import Driver
        from skerry_engine.cluster.executor import RayExecutor
        from skerry_engine.problems import make_problem

        problem = make_problem(spec, dataset)
        with self._pool.workers_for(spec.search.islands, owner) as workers:
            executor = RayExecutor(self._pool, workers, problem, checkpoint, extends)
            return Driver(executor, watcher, checkpoint_seconds, checkpoint_first_round).run(
                problem
            )

    def close(self) -> None:
        import ray

        self._closing.set()
        self._keeper.join(timeout=5)
        self._pool.scheduler.close()
        if self._has_joined:
            ray.shutdown(wait_for_processes=True)

    def _outage(self) -> str | None:
        """Found without the keeper, whose calls to Ray block when the head is gone."""
        if self._address is None:
            dead = dead_embedded_process()
            return dead and f"Ray's {dead} process has died. Restart the server."
        asked_at = self._asked_at
        if asked_at is not None and time.monotonic() > asked_at + _SILENCE_SECONDS:
            return "The Ray cluster is unreachable: its head is silent."
        return None

    def _keep(self) -> None:
        try:
            describe_families()  # compiles the kernels once, here, before the actors race to
        except Exception as error:
            self._trouble = f"Skerry's kernels can't be loaded: {error}"
            raise
        while not self._closing.is_set():
            self._trouble = self._join_and_tend()
            self._closing.wait(_JOIN_PAUSE_SECONDS if self._trouble else _TEND_SECONDS)

    def _join_and_tend(self) -> str | None:
        """What went wrong, if anything did."""
        try:
            if self._address and not self._has_joined:
                join(self._address)
                self._has_joined = True
            self._tend()
        except Exception as error:  # Ray raises many kinds, and the next try may go better
            logger.debug("cluster.unreachable", exc_info=True)
            cause = " ".join(str(error).split()).rstrip(".")[:500]
            return f"The Ray cluster at {self._address or 'localhost'} is unreachable: {cause}."
        return None

    def _tend(self) -> None:
        import ray

        self._asked_at = time.monotonic()
        try:
            # Nobody else takes an embedded Ray's CPUs.
            self._pool.tend(self._own_cpus or int(ray.available_resources().get("CPU", 0)))
        finally:
            self._asked_at = None
