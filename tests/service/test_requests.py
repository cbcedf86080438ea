"""What a request gets before any search runs: refusals, limits, repeats, lists and deletion."""

import json
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from skerry_service.storage.schema import metadata
from tests.service.helpers import TABLE, batch_spec, id_of, job_spec, refusal

JSON = {"Content-Type": "application/json"}


def stored_rows(backend):
    with backend.database.read() as connection:
        counts = {
            name: connection.scalar(select(func.count()).select_from(table))
            for name, table in metadata.tables.items()
        }
    return {name: count for name, count in counts.items() if count}


def test_a_file_is_read_alike_as_a_body_and_in_a_form(api):
    body = api.http.post("/v1/datasets?name=plain", content=TABLE)
    form = api.post("/v1/datasets", files={"file": ("größe.csv", TABLE)})
    assert body.status_code == 201
    assert (body.json()["name"], form["name"], form["rows"]) == ("plain", "größe.csv", 90)
    assert body.json()["columns"] == form["columns"]
    assert api.get(f"/v1/datasets/{form['id']}") == form


def test_reading_options_go_in_the_query(api):
    assert api.post("/v1/datasets?header=0", content=TABLE)["rows"] == 91
    assert "delimeter" in refusal(api.http.post("/v1/datasets?delimeter=;"), "invalid_request")
    in_form = api.http.post("/v1/datasets", files={"file": TABLE}, data={"header": "0"})
    assert "query" in refusal(in_form, "invalid_request")


def test_bad_input_is_refused_by_name_and_stores_nothing(api, backend):
    spec = job_spec(api.upload())
    one_class = job_spec(api.upload(TABLE.replace(",b", ",a").replace(",c\n", ",a\n")))
    before = stored_rows(backend)
    cases = [
        (spec | {"data": spec["data"] | {"target": "clas"}}, "unknown_column", "'class'"),
        (spec | {"serach": {}}, "invalid_request", "serach is not a field"),
        (spec | {"search": {"noise": float("nan")}}, "invalid_request", "search.noise"),
        (spec | {"family": {"name": "knnn"}}, "unknown_family", "'knn'"),
        (spec | {"family": {"name": "\ud800"}}, "invalid_request", "not valid JSON"),
        ({"data": spec["data"]}, "invalid_request", "family is required"),
        (job_spec("data_gone"), "not_found", "'data_gone'"),
        (one_class, "too_few_classes", "'a'"),
    ]
    for body, code, words in cases:
        answer = api.http.post("/v1/jobs", content=json.dumps(body), headers=JSON)
        assert words in refusal(answer, code)
    batch = batch_spec([spec["data"]["dataset"]], ["knn", "knnn"])
    refusal(api.http.post("/v1/comparisons", json=batch), "unknown_family")
    refusal(api.http.post("/v1/datasets", content=b""), "empty_table")
    assert stored_rows(backend) == before


def test_every_error_is_a_problem_document(api):
    refusal(api.http.get("/v1/nothing"), "not_found")
    refusal(api.http.get("/v1/jobs/%00"), "not_found")
    refusal(api.http.put("/v1/jobs"), "method_not_allowed")
    refusal(api.http.get("/v1/jobs?limit=0"), "invalid_request")
    assert "line 1" in refusal(
        api.http.post("/v1/jobs", content="{", headers=JSON), "invalid_request"
    )
    assert "Content-Type" in refusal(api.http.post("/v1/jobs", content="{}"), "invalid_request")
    assert "queued" in refusal(api.http.get(f"{api.submit()}/front"), "not_ready")


def test_sizes_past_a_limit_are_refused_naming_it(start_api):
    api = start_api(max_upload_bytes=100, max_json_bytes=2000, max_json_depth=4)
    for content in (TABLE, iter([TABLE.encode()])):  # with a length, and streamed without one
        assert "MAX_UPLOAD_BYTES" in refusal(
            api.http.post("/v1/datasets", content=content), "too_large"
        )
    assert "MAX_JSON_BYTES" in refusal(api.http.post("/v1/jobs", json="x" * 2000), "too_large")
    for depth in (5, 900):
        answer = api.http.post("/v1/jobs", content="[" * depth + "]" * depth, headers=JSON)
        assert "MAX_JSON_DEPTH" in refusal(answer, "limit_exceeded")


def test_only_rows_can_make_a_request_large(start_api):
    api, long = start_api(max_spec_bytes=100), "x" * 100
    for path in ("/v1/jobs", "/v1/models/any/predict"):
        answer = api.http.post(path, json={"dataset": long})
        assert (answer.status_code, answer.json()["context"]["limit"]) == (413, "max_spec_bytes")
    refusal(api.http.post("/v1/models/any/predict", json={"rows": [{"a": long}]}), "not_found")


def test_work_past_a_limit_is_refused_naming_it(start_api):
    api = start_api(max_batch_jobs=3, max_queued_jobs=2, max_candidates=100_000)
    dataset = api.upload()
    batch = batch_spec([dataset], ["knn", "mlr"], seeds=[0, 1])
    assert "BATCH_JOBS" in refusal(api.http.post("/v1/comparisons", json=batch), "limit_exceeded")
    refusal(api.http.post("/v1/jobs", json=job_spec(dataset, generations=10**6)), "limit_exceeded")
    first, _ = api.submit(), api.submit()
    full = api.http.post("/v1/jobs", json=job_spec(dataset))
    assert "MAX_QUEUED_JOBS" in refusal(full, "queue_full") and "Retry-After" in full.headers
    api.post(f"{first}/cancel")
    assert api.post("/v1/jobs", job_spec(dataset))["status"] == "queued"


def test_a_repeated_request_creates_one_thing(api, backend):
    dataset, cancelled = api.upload(), api.submit()
    api.post(f"{cancelled}/cancel")
    requests = {
        "/v1/datasets": {"content": TABLE},
        "/v1/examples/ripley": {},
        "/v1/jobs": {"body": job_spec(dataset)},
        "/v1/comparisons": {"body": batch_spec([dataset], ["knn"])},
        f"{cancelled}/extend": {"body": {"generations": 5}},
    }
    with ThreadPoolExecutor(3) as pool:
        for path, options in requests.items():
            key = {"Idempotency-Key": path}
            answers = [pool.submit(api.post, path, headers=key, **options) for _ in range(4)]
            assert len({answer.result()["id"] for answer in answers}) == 1
    rows = stored_rows(backend)
    assert [rows[name] for name in ("datasets", "chunks", "jobs", "comparisons")] == [4, 4, 4, 1]
    reused = {"Idempotency-Key": "/v1/datasets"}
    other = api.http.post("/v1/datasets", content=TABLE + "1,2,a\n", headers=reused)
    refusal(other, "idempotency_mismatch")


def test_lists_are_paged_newest_first(api):
    jobs = [id_of(api.submit()) for _ in range(4)]
    api.post(f"/v1/jobs/{jobs[0]}/cancel")
    page = api.get("/v1/jobs", offset=1, limit=2)
    assert ([job["id"] for job in page["items"]], page["total"]) == ([jobs[2], jobs[1]], 4)
    assert [job["id"] for job in api.get("/v1/jobs", status="cancelled")["items"]] == [jobs[0]]


def test_deleting_waits_for_what_depends_on_it_and_leaves_nothing(api, backend):
    dataset = api.post("/v1/datasets", content=TABLE, headers={"Idempotency-Key": "k"})["id"]
    comparison = api.compare(batch_spec([dataset], ["knn"]))
    job = f"/v1/jobs/{api.get(comparison)['jobs'][0]}"
    assert id_of(job) in refusal(api.http.delete(f"/v1/datasets/{dataset}"), "in_use")
    assert "Cancel it" in refusal(api.http.delete(comparison), "in_use")
    assert api.post(f"{comparison}/cancel")["status"] == api.get(job)["status"] == "cancelled"
    assert id_of(comparison) in refusal(api.http.delete(job), "in_use")
    for path in (comparison, job, f"/v1/datasets/{dataset}"):
        assert api.http.delete(path).status_code == 204
        refusal(api.http.get(path), "not_found")
    assert stored_rows(backend) == {}


def test_any_api_of_a_database_streams_what_another_does(start_api):
    one, other = start_api(), start_api()
    job = one.submit()
    stream = other.events(job)
    assert next(stream)["status"] == "queued"
    one.post(f"{job}/cancel")
    assert [event["status"] for event in stream] == ["cancelled"]


def test_a_stream_ends_even_if_its_last_event_id_is_from_elsewhere(api):
    job = api.submit()
    with api.http.stream("GET", f"{job}/events", headers={"Last-Event-ID": "999"}) as stream:
        api.post(f"{job}/cancel")
        assert stream.read() == b""


def test_metrics_count_jobs_and_requests_by_route(api):
    api.get(api.submit())
    lines = api.http.get("/metrics").text.splitlines()
    assert 'skerry_jobs{status="queued"} 1.0' in lines
    assert 'skerry_requests_total{method="GET",route="/v1/jobs/{id}",status="200"} 1.0' in lines
    assert "skerry_ready 0.0" in lines
