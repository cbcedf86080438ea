"""Start a Ray of our own that fits the machine and contacts no other, or join a cluster."""

import logging
import os
import re
import secrets
import socket
from pathlib import Path

from joblib import cpu_count

from skerry_schema.errors import Refusal

_MOST_OBJECT_STORE_BYTES = 2 * 2**30
_LEAST_OBJECT_STORE_BYTES = 80 * 2**20  # Ray refuses under 75 MiB
_BASE_BYTES = 2**30  # for the server, Ray's own processes and the archive actors
_BYTES_PER_CPU = 300 * 2**20  # for an island actor, before it has any data
# Workers take and free large arrays every round. Faulting them in afresh costs a tenth of a job.
# With one arena, a job's threads reuse what those of the job before have freed.
_KEEP_FREED_MEMORY = (
    f"glibc.malloc.mmap_threshold={2**25}:glibc.malloc.trim_threshold={2**27}"
    ":glibc.malloc.arena_max=1"
)


def isolate_ray(*, embedded: bool) -> None:
    """Keep Ray from contacting any outside host. Must come before Ray's first import."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"
    os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # or a call after `close` starts a default Ray
    if embedded:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # loopback only, on Linux too
        os.environ["RAY_AUTH_MODE"] = "token"
        os.environ["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    from ray._private.node import Node

    # The dashboard's process probes cloud metadata hosts, and no setting turns that off.
    assert hasattr(Node, "start_api_server"), "Ray has changed: find how it starts its dashboard"
    Node.start_api_server = lambda *args, **kwargs: None  # type: ignore[method-assign]


def default_cpus(memory_bytes: int) -> int:
    """The CPUs that affinity and cgroups allow, or fewer if their actors lack the memory."""
    return max(1, min(cpu_count(), (memory_bytes - _BASE_BYTES) // _BYTES_PER_CPU))


def start_embedded(cpus: int | None, temp_dir: Path | None) -> int:
    """Start Ray on this machine, after `isolate_ray`. Returns how many CPUs it has."""
    import ray
    from ray._private.utils import estimate_available_memory

    os.environ.setdefault("GLIBC_TUNABLES", _KEEP_FREED_MEMORY)
    memory = estimate_available_memory()  # within a container's limit
    cpus = cpus or default_cpus(memory)
    store_bytes = min(max(memory // 4, _LEAST_OBJECT_STORE_BYTES), _MOST_OBJECT_STORE_BYTES)
    try:
        ray.init(
            address="local",
            include_dashboard=False,
            num_cpus=cpus,
            num_gpus=0,
            object_store_memory=store_bytes,
            logging_level=logging.WARNING,
            log_to_driver=False,
            _temp_dir=temp_dir and str(temp_dir),
        )
    except Exception as error:  # a bare one, when a node is slow to start
        raise Refusal("unavailable", f"Ray did not start: {error}") from error
    return cpus


def dead_embedded_process() -> str | None:
    """A vital process of the embedded Ray that has died. Ray's calls take a minute to show it."""
    from ray._private.worker import _global_node as node

    processes: list[tuple[str, object]] = node.dead_processes() if node else []
    return min({name for name, _ in processes} & {"gcs_server", "raylet"}, default=None)


def join(address: str) -> None:
    """Connect to a running cluster, after `isolate_ray`."""
    import ray

    # Ray takes minutes to give up on a closed port, and does not say why.
    if parts := re.fullmatch(r"\[?([^/]+?)\]?:(\d+)", address):
        socket.create_connection((parts[1], int(parts[2])), timeout=5).close()
    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception:
        ray.shutdown()
        raise
