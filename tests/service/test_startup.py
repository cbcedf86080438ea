"""Starting on awkward machines, and cleaning up after a dead server."""

import os
import signal
import socket
from http.client import HTTPResponse
from pathlib import Path

import psutil
import pytest

from benchmarks.server_process import ServerProcess, wait_for
from skerry_engine.cluster.startup import default_cpus
from skerry_service.config.settings import Settings
from skerry_service.server import process
from skerry_service.server.scratch import scratch_folder
from tests.service.helpers import api_in_process


def begin_upload(port):
    connection = socket.create_connection(("127.0.0.1", port))
    head = "POST /v1/datasets HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n\r\n"
    connection.sendall(f"{head}x,y\n".encode())
    return connection


def test_the_default_cpus_fit_the_affinity_and_the_memory():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert default_cpus(2**40) == 1
    finally:
        os.sched_setaffinity(0, allowed)
    assert default_cpus(2**30) == 1


def test_a_long_tmpdir_a_dead_head_and_what_a_kill_leaves(tmp_path, monkeypatch):
    temp = tmp_path / ("long" * 20)
    temp.mkdir()
    monkeypatch.setenv("TMPDIR", str(temp))
    with ServerProcess(tmp_path, max_cpus=1) as server:
        assert '"server.starting"' in server.log_path.read_text().splitlines()[0]
        children = psutil.Process(server.process.pid).children()
        [head] = [child for child in children if child.name() == "gcs_server"]
        logs = next(each for each in head.cmdline() if each.startswith("--log_dir="))
        ray_folder = Path(logs.partition("=")[2]).parents[1]
        with begin_upload(server.http.base_url.port):
            upload = wait_for(lambda: next(temp.rglob("upload"), None))
            head.kill()
            wait_for(lambda: "has died" in server.http.get("/readyz").text, seconds=50)
            server.stop(signal.SIGKILL)
        assert "cluster is full" not in server.log_path.read_text()
    assert upload.exists()
    with scratch_folder(temp) as mine, scratch_folder(temp), scratch_folder(ray_folder.parent):
        assert mine.exists() and not upload.exists() and not ray_folder.exists()
    assert not any(temp.iterdir())


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_a_stop_in_mid_upload_answers_503(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "REQUEST_GRACE_SECONDS", 0.1)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with api_in_process(Settings(data_dir=tmp_path, port=0)) as api:
        connection = begin_upload(api.http.base_url.port)
        wait_for(lambda: next(tmp_path.rglob("upload"), None))
    with connection, HTTPResponse(connection) as answer:
        answer.begin()
        assert (answer.status, answer.headers["content-type"]) == (503, "application/problem+json")
        assert b"stopping" in answer.read()
    assert not list(tmp_path.rglob("upload"))
