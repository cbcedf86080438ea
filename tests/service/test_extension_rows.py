"""An extension searches on the rows stored with its front, however tables are encoded today."""

import threading

import numpy as np

from skerry_engine.cluster import Finished
from skerry_engine.data.features import encoders
from skerry_engine.data.outliers import Bounds
from skerry_engine.formats.front import write_front
from skerry_engine.search.in_process import run_in_process
from skerry_schema.jobs import Progress
from skerry_service.queue import fair_share
from skerry_service.runner.attempts import JobAttempt
from tests.service.helpers import TABLE, job_spec


class InProcess:
    """Searches in the place of a cluster, and keeps the rows that it was given."""

    def run(self, spec, dataset, watcher, **state):
        self.x, outcome = dataset.search.x, run_in_process(spec, dataset)
        return Finished(outcome.result, memoryview(write_front(outcome)), Progress())


def rows_of_next_job(backend):
    with backend.database.write() as connection:
        lease = fair_share.claim_job(connection, 1, 600)
    JobAttempt(backend, lease, threading.Event(), cluster := InProcess()).run()
    return cluster.x


def test_an_extension_keeps_its_fronts_encoding(api, backend, monkeypatch):
    spec = job_spec(api.upload(TABLE + "1e9,1,a\n"), generations=4)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(encoders, "outlier_bounds", lambda values: Bounds())
        job = api.submit(spec)
        unclipped = rows_of_next_job(backend)
    api.post(f"{job}/extend", {"generations": 1})
    np.testing.assert_array_equal(rows_of_next_job(backend), unclipped)
    api.submit(spec)
    assert not np.array_equal(rows_of_next_job(backend), unclipped)
