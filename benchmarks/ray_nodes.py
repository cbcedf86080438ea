"""Ray nodes on loopback, in a process of their own, since Ray's set-up is global to a process."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from secrets import token_hex
from unittest.mock import patch

# What `isolate_ray` sets for an embedded Ray, apart from the token.
LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}


class Nodes:
    def __init__(self, process):
        self._process = process

    def add(self, environment=None, **options):
        """Gives the id of the node's raylet, which is the parent process of its actors."""
        return self._ask(environment=environment or {}, options=options)

    def remove(self, raylet):
        self._ask(remove=raylet)

    def demand(self):
        """The CPUs that the head tells the autoscaler are wanted and can't be had."""
        return self._ask(demand=True)

    def _ask(self, **order):
        print(json.dumps(order), file=self._process.stdin, flush=True)
        return next(int(line.split()[1]) for line in self._process.stdout if line[:5] == "done ")


@contextmanager
def ray_nodes():
    """Servers that are started within this inherit what they need to join the nodes."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,  # short, as socket paths must be
        patch.dict(os.environ, LOOPBACK_ONLY, RAY_AUTH_TOKEN=token_hex(32), RAY_TMPDIR=folder),
        subprocess.Popen([sys.executable, "-P", __file__], **pipes) as process,
    ):
        yield Nodes(process)


def _obey():
    from skerry_engine.cluster.startup import isolate_ray

    assert LOOPBACK_ONLY.items() <= os.environ.items() and os.environ["RAY_AUTH_TOKEN"]
    isolate_ray(embedded=False)
    from ray.cluster_utils import Cluster

    cluster, nodes = Cluster(), {}
    for order in map(json.loads, sys.stdin):
        if order.get("demand"):
            print("done", _pending_cpus(cluster.gcs_address), flush=True)
            continue
        if raylet := order.get("remove"):
            cluster.remove_node(nodes.pop(raylet), allow_graceful=False)
        else:
            with patch.dict(os.environ, order["environment"]):
                node = cluster.add_node(include_dashboard=False, **order["options"])
            raylet = node.all_processes["raylet"][0].process.pid
            nodes[raylet] = node
        print("done", raylet, flush=True)
    for node in reversed(nodes.values()):
        cluster.remove_node(node, allow_graceful=False)


def _pending_cpus(address):
    from ray._raylet import GcsClient
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    pending = get_cluster_resource_state(GcsClient(address)).pending_resource_requests
    return int(sum(each.count * each.request.resources_bundle.get("CPU", 0) for each in pending))


if __name__ == "__main__":
    _obey()
