"""A server that joins a cluster of several nodes, through that cluster's bad days and good."""

import os
import socket
import sys

import psutil
import pytest

from benchmarks import sleeping
from benchmarks.ray_nodes import ray_nodes
from benchmarks.server_process import ServerProcess, wait_for
from tests.service.helpers import Api, job_spec

QUICK_TO_NOTICE = {"health_check_period_ms": 500}

pytestmark = pytest.mark.skipif(
    not os.getenv("SKERRY_TEST_CLUSTER"), reason="takes over a minute: set SKERRY_TEST_CLUSTER=1"
)


@pytest.fixture
def nodes():
    with ray_nodes() as nodes:
        yield nodes


def submit(api):
    dataset = api.post("/v1/examples/three_classes?rows=1000")["id"]
    return api.submit(job_spec(dataset, generations=6_000))


def wait_for_trouble(api, job, words):
    wait_for(lambda: words in api.http.get("/readyz").json().get("detail", ""))
    wait_for(lambda: words in api.get(job)["waiting_for"])


def posing_as_version(version, folder):
    folder.mkdir()
    code = f"import skerry_schema; skerry_schema.__version__ = {version!r}"
    (folder / "sitecustomize.py").write_text(code)
    return {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}


def islands(server):
    return server.logged("runner.state")[-1]["actors"]["island"]


def test_a_job_waits_for_its_cluster_and_outlives_a_node(server, nodes, tmp_path):
    reserved = socket.socket()
    reserved.bind(("127.0.0.1", 0))
    port = reserved.getsockname()[1]
    settings = {"max_cpus": 2, "idle_seconds": 2, "checkpoint_seconds": 0.2}
    settings["ray_address"] = f"127.0.0.1:{port}"
    plugins = sleeping.plugin_environment(tmp_path)  # which the nodes lack
    with reserved, ServerProcess(tmp_path, plugins, **settings) as joined:
        api, peaceful = Api(joined.http), Api(server.http)
        job, reference = submit(api), submit(peaceful)
        wait_for_trouble(api, job, "unreachable")

        reserved.close()
        nodes.add(num_cpus=0, gcs_server_port=port, _system_config=QUICK_TO_NOTICE)
        wait_for_trouble(api, job, "full")
        wait_for(lambda: nodes.demand() == 2)

        stranger = nodes.add(posing_as_version("99.0", tmp_path / "stranger"))
        wait_for_trouble(api, job, "Skerry 99.0")
        nodes.remove(stranger)

        raylets = {nodes.add(), nodes.add(num_cpus=2)}
        api.wait_for_progress(job)
        wait_for(lambda: len(islands(joined)) == 2)
        hosts = [psutil.Process(pid).ppid() for pid in islands(joined)]
        assert sorted(hosts) == sorted(raylets)  # one each, since max_cpus leaves a CPU alone
        nodes.remove(min(raylets, key=lambda pid: psutil.Process(pid).create_time()))
        api.wait(job), peaceful.wait(reference)
        assert api.front(job) == peaceful.front(reference)
        assert "worker was lost" in joined.logged("work.crashed")[0]["reason"]

        wait_for(lambda: not islands(joined))
        assert nodes.demand() == 0
        api.wait(api.submit())
        error = api.wait(api.submit(job_spec(api.upload(), "sleeping")), "failed")["error"]
        assert "no family 'sleeping'" in error["detail"] and "every node" in error["detail"]
