"""The order in which a runner starts and suspends jobs that have crashed."""

import time
from contextlib import contextmanager

from benchmarks.server_process import wait_for
from skerry_engine.cluster import Suspended
from skerry_engine.cluster.in_process import InProcessCluster
from skerry_service.queue import lifecycle
from skerry_service.runner import isolation
from skerry_service.runner.loop import Runner
from skerry_service.storage.schema import jobs
from tests.service.helpers import id_of


class EndlessRounds(InProcessCluster):
    """Its jobs finish no round, and stop only when they are suspended."""

    slots = 2

    def __init__(self):
        self.started, self.running = [], {}

    def run(self, spec, dataset, watcher, **state):
        self.running[job := watcher.lease.id] = watcher
        self.started.append(job)
        while watcher.order() == "continue":
            time.sleep(0.01)
        del self.running[job]
        raise Suspended


@contextmanager
def running(backend):
    runner = Runner(backend, cluster := EndlessRounds())
    runner.start()
    try:
        yield cluster
    finally:
        runner.stop()


def submit(api, backend, crashes):
    job = id_of(api.submit())
    with backend.database.write() as connection:
        lifecycle.change(connection, jobs, job, crashes=crashes)
    return job


def test_after_two_crashes_a_job_runs_alone_until_its_next_checkpoint(api, backend, monkeypatch):
    monkeypatch.setattr(isolation, "MOST_SECONDS", 600)
    once, twice = submit(api, backend, crashes=1), submit(api, backend, crashes=2)
    with running(backend) as cluster:
        wait_for(lambda: len(cluster.started) == 2 and list(cluster.running) == [twice])
        wait_for(lambda: api.get(f"/v1/jobs/{once}")["status"] == "queued")
        cluster.running[twice].checkpoint(b"one more round")
        wait_for(lambda: len(cluster.running) == 2)
        assert sorted(cluster.started) == sorted([once, twice, once])


def test_slow_jobs_run_alone_once_each_and_then_together(api, backend, monkeypatch):
    monkeypatch.setattr(isolation, "MOST_SECONDS", 1)
    first, second = submit(api, backend, crashes=2), submit(api, backend, crashes=4)
    with running(backend) as cluster:
        wait_for(lambda: len(cluster.started) == 3)
        assert cluster.started == [first, second, first]
        assert max(cluster.running[job].alone_until for job in (first, second)) < time.monotonic()
