"""Starts an embedded Ray, or joins a cluster."""

import logging
import os
import secrets

from skerry_engine.cluster.contract import ClusterHealth, Finished, Watcher
from skerry_engine.data.dataset import Dataset
from skerry_schema.specs import JobSpec

_OBJECT_STORE_BYTES = 2 * 2**30


def isolate_ray(*, embedded: bool) -> None:
    """Keep Ray from contacting any outside host. Must come before Ray's first import."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    if embedded:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux too
        os.environ["RAY_AUTH_MODE"] = "token"
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    from ray._private.node import Node

    # The dashboard's process probes cloud metadata hosts, and no setting turns that off.
    assert hasattr(Node, "start_api_server"), "Ray has changed: find how it starts its dashboard"
    Node.start_api_server = lambda *args, **kwargs: None  # type: ignore[method-assign]


class Cluster:
    """Make it on the main thread, before uvicorn starts: Ray installs a signal handler."""

    def __init__(self, address: str | None = None, max_cpus: int | None = None) -> None:
        isolate_ray(embedded=address is None)
        import ray

        from skerry_engine.cluster.pool import Pool

        if address is None:
            ray.init(
                address="local",
                include_dashboard=False,
                num_cpus=max_cpus,
                num_gpus=0,
                object_store_memory=_OBJECT_STORE_BYTES,
                logging_level=logging.WARNING,
                log_to_driver=False,
            )
        else:
            ray.init(address=address, logging_level=logging.WARNING, log_to_driver=False)
        self._pool = Pool(max_cpus)
        self.slots = self._pool.slots

    def warm_up(self) -> None:
        self._pool.warm_up()

    def health(self) -> ClusterHealth:
        return self._pool.health()

    def actor_pids(self) -> dict[str, list[int]]:
        return self._pool.pids()

    def run(
        self,
        spec: JobSpec,
        dataset: Dataset,
        watcher: Watcher,
        *,
        checkpoint: bytes | None = None,
        extends: bytes | None = None,
        checkpoint_seconds: float = 10,
    ) -> Finished:
        """Run a resolved job to its end, from a checkpoint or from the outcome that it extends."""
        from skerry_engine.cluster.driver import Driver

        with self._pool.crew(spec.search.islands) as crew:
            driver = Driver(crew, spec, dataset, watcher, checkpoint_seconds)
            return driver.run(checkpoint, extends)

    def close(self) -> None:
        import ray

        ray.shutdown()
