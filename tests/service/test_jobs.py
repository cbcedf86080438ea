"""Jobs on a whole server."""

import csv
import io
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from benchmarks.server_process import wait_for
from skerry_service.jobs import export
from tests.service.helpers import ENDLESS, TABLE, Api, id_of, job_spec, refusal


@pytest.fixture(scope="module")
def dataset(live):
    return live.post("/v1/examples/three_classes")["id"]


@pytest.fixture(scope="module")
def job(live, dataset):
    path = live.submit(job_spec(dataset, generations=200))
    live.wait(path)
    return path


def test_a_job_keeps_its_resolved_spec_and_its_result(live, job):
    state = live.get(job)
    assert state["spec"]["search"]["cost_samples"] == 50
    assert state["progress"]["generations"] == state["result"]["generations"] == 200
    assert state["result"]["classes"] == ["a", "b", "c"]
    assert 0 < state["result"]["scores"]["search"]["G"]["value"] < 1
    assert state["created_at"] and state["started_at"] and state["finished_at"]


def test_every_format_of_a_front_has_the_same_numbers(live, job):
    result = live.get(job)["result"]
    header, *lines = csv.reader(io.StringIO(live.front(job)))
    parquet = pyarrow.parquet.read_table(
        io.BytesIO(live.http.get(f"{job}/front?format=parquet").content)
    )
    pages = [
        live.get(f"{job}/front", offset=offset, limit=limit)
        for offset, limit in ((0, 7), (7, 10**5))
    ]
    assert header == parquet.column_names == pages[0]["columns"]
    assert header[:7] == ["member", *result["objectives"]]
    assert len(lines) == pages[0]["total"] == result["front_size"]
    numbers = np.column_stack(parquet.columns)
    assert np.array_equal(numbers, np.array(lines, float))
    assert np.array_equal(numbers, pages[0]["rows"] + pages[1]["rows"])
    assert live.get(f"{job}/front", offset=10**6)["rows"] == []


def test_a_split_that_the_job_lacks_is_refused(live, job):
    answer = live.http.get(f"{job}/front?split=test&format=csv")
    assert 400 <= answer.status_code < 500 and "test" in answer.json()["detail"]


def test_the_same_spec_gives_the_same_front(live, dataset, job):
    same, other = (live.submit(job_spec(dataset, generations=200, seed=seed)) for seed in (0, 1))
    live.wait(same), live.wait(other)
    assert live.front(same) == live.front(job) != live.front(other)


def test_a_broken_stream_resumes_with_nothing_lost_or_repeated(live, dataset):
    job = live.submit(job_spec(dataset, generations=ENDLESS))
    seen = list(islice(live.events(job), 3))
    rest = live.events(job, after=seen[-1]["id"])
    seen += islice(rest, 2)
    live.post(f"{job}/cancel")
    seen += rest
    assert seen == list(live.events(job))
    assert [each["status"] for each in seen if each["type"] == "status"] == [
        "queued",
        "running",
        "cancelled",
    ]
    assert seen[-2]["progress"]["candidates_per_second"] > 0
    assert list(live.events(job, after=seen[-1]["id"])) == []


def test_a_cancelled_job_keeps_its_front_and_can_be_extended(live, dataset):
    job = live.submit(job_spec(dataset, generations=ENDLESS))
    live.wait_for_progress(job)
    refusal(live.http.post(f"{job}/extend", json={"generations": 10}), "not_ready")
    live.post(f"{job}/cancel")
    before = live.wait(job, "cancelled")["result"]
    assert len(live.front(job).splitlines()) - 1 == before["front_size"] > 0
    extension = live.post(f"{job}/extend", {"generations": 100})
    after = live.wait(f"/v1/jobs/{extension['id']}")
    assert after["extends"] == id_of(job)
    assert after["result"]["generations"] == before["generations"] + 100
    assert live.http.delete(job).status_code == 204
    assert live.get(f"/v1/jobs/{extension['id']}/front")["total"] == after["result"]["front_size"]


def test_cancelling_a_finished_job_changes_nothing(live, job):
    assert live.get(job) == live.post(f"{job}/cancel")


def test_a_class_named_like_a_formula_stays_text(live):
    job = live.submit(job_spec(live.upload(TABLE.replace(",a\n", ",=1+1\n"))))
    assert "=1+1" in live.wait(job)["result"]["classes"]
    header = next(csv.reader(io.StringIO(live.front(job))))
    assert "rate:=1+1->b" in header and not any(name.startswith("=") for name in header)


def test_csv_cells_are_exact_numbers_or_harmless_text():
    table = pa.table({"=a": [0.1 + 0.2, None, -1e-300], 'b,"\r': ["=1+1", "@x, y", "x=1"]})
    text = b"".join(export.as_csv([table])).decode()
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        ["'=a", 'b,"\r'],
        ["0.30000000000000004", "'=1+1"],
        ["", "'@x, y"],
        ["-1e-300", "x=1"],
    ]


def test_logs_tell_a_jobs_story_by_its_id(server):
    api = Api(server.http)
    job = api.wait(api.submit())["id"]
    assert job in [line["job"] for line in server.logged("job.started")]
    assert wait_for(lambda: job in [line["job"] for line in server.logged("job.succeeded")])
