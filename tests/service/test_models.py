"""Selections and predictions on a whole server."""

import csv
import io
from collections import Counter
from contextlib import ExitStack

import pytest

from skerry_engine.data.table import Table
from skerry_engine.formats.model import read_model
from skerry_service.config.settings import Settings
from skerry_service.offload.pool import WorkerPool
from tests.service.helpers import TABLE, Api, api_in_process, id_of, job_spec, refusal

COSTS = {"method": "min_cost", "costs": {"a": {"b": 5}}}
HELD_OUT = "class,y,x\n" + "".join(
    f"{'abc'[n % 3]},{n % 13},{n % 3 + n % 7 / 3}\n" for n in range(60)
)
ROWS = list(csv.DictReader(io.StringIO(HELD_OUT)))


@pytest.fixture(scope="module")
def job(live):
    spec = job_spec(live.upload(TABLE), "mlr", preset="standard", generations=8)
    spec["data"]["test_dataset"] = live.upload(HELD_OUT)
    path = live.submit(spec)
    live.wait(path)
    return path


def test_predictions_give_the_reported_test_confusion(live, job):
    model = live.post(f"{job}/selections", COSTS)
    path, test_set = f"/v1/models/{model['id']}", live.get(job)["spec"]["data"]["test_dataset"]
    rows = [{"x": float(row["x"]), "y": int(row["y"])} for row in ROWS]
    stored = live.post(f"{path}/predict", {"dataset": test_set})["predictions"]
    sent = live.post(f"{path}/predict", {"rows": rows, "probabilities": True})
    from_file = read_model(live.http.get(f"{path}/file").content)
    assert stored == sent["predictions"] == from_file.predict(Table.from_records(rows))
    assert [sum(each) for each in sent["probabilities"]] == pytest.approx([1] * len(rows))
    counts = Counter(zip((row["class"] for row in ROWS), stored, strict=True))
    confusion = [[counts[true, predicted] for predicted in "abc"] for true in "abc"]
    assert confusion == model["estimates"]["test"]["confusion"]
    assert live.get(path) == model


def test_a_preview_stores_nothing_and_shows_no_test_figures(live, job):
    before = live.get("/v1/models", job=id_of(job))["total"]
    answer = live.http.post(f"{job}/selections?preview=true", json=COSTS)
    assert (answer.status_code, answer.json()["id"]) == (200, None)
    assert list(answer.json()["estimates"]) == ["search"]
    assert live.get("/v1/models", job=id_of(job))["total"] == before


def test_a_repeated_selection_makes_one_model(live, job):
    key = {"Idempotency-Key": job}
    answers = [live.http.post(f"{job}/selections", json=COSTS, headers=key) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [201, 201]
    assert answers[0].json() == answers[1].json()


def test_limits_that_nothing_meets_are_refused(live, job):
    limits = [{"true": label, "max": 0.001} for label in "abc"]
    refusal(live.http.post(f"{job}/selections", json={"limits": limits}), "limits_unmet")


def test_rows_without_a_needed_column_are_refused(live, job):
    path = f"/v1/models/{live.post(f'{job}/selections', {})['id']}/predict"
    assert "'y'" in refusal(live.http.post(path, json={"rows": [{"x": 1}]}), "unknown_column")


def test_rows_that_each_bring_a_new_column_are_refused(live, job):
    path = f"/v1/models/{live.post(f'{job}/selections', {})['id']}/predict"
    rows = [{f"column {n}": 1} for n in range(20_000)]
    assert "MAX_COLUMNS" in refusal(live.http.post(path, json={"rows": rows}), "limit_exceeded")


def test_many_rows_are_predicted_as_few_are(live, job):
    path = f"/v1/models/{live.post(f'{job}/selections', {})['id']}/predict"
    few = live.post(path, {"rows": ROWS, "probabilities": True})
    many = live.post(path, {"rows": ROWS * 500, "probabilities": True})
    assert many["predictions"] == few["predictions"] * 500
    assert many["probabilities"][-60:] == [pytest.approx(each) for each in few["probabilities"]]


def test_a_server_without_room_for_heavy_requests_still_predicts(server):
    api = Api(server.http)
    job = api.submit()
    api.wait(job)
    model = f"/v1/models/{api.post(f'{job}/selections', {})['id']}"
    labelled = {"dataset": api.upload()}
    curve = {"selection": {"limits": [{"true": "a", "max": 0.5}]}}
    reads = [f"{job}/front", f"{job}/figures", f"{job}/report"]
    reads += [f"{model}/report", f"{model}/file?format=onnx"]
    posts = {f"{job}/selections": {}, f"{job}/selections?preview=true": {}, f"{job}/curve": curve}
    posts |= {f"{model}/audit": labelled, f"{model}/retune": labelled}
    settings = Settings(data_dir=server.settings["data_dir"], port=0, max_heavy_wait_seconds=0.01)
    with api_in_process(settings, FullPool(settings)) as full:
        answers = [full.http.get(path) for path in reads]
        answers += [full.http.post(path, json=body) for path, body in posts.items()]
        for answer in answers:
            refusal(answer, "busy")
            assert answer.headers["Retry-After"]
        assert len(full.post(f"{model}/predict", {"rows": ROWS})["predictions"]) == len(ROWS)
        assert full.http.get(f"{model}/file").is_success


class FullPool(WorkerPool):
    """Another key holds every place for as long as a request is there."""

    async def run(self, task):
        with ExitStack() as places:
            for _ in range(self._settings.max_heavy_requests):
                places.enter_context(self._turns.queue("other"))
            return await super().run(task)


def test_a_model_holds_its_job_until_it_is_deleted(live):
    job = live.submit()
    live.wait(job)
    model = live.post(f"{job}/selections", {})["id"]
    assert model in refusal(live.http.delete(job), "in_use")
    assert live.http.delete(f"/v1/models/{model}").status_code == 204
    refusal(live.http.post(f"/v1/models/{model}/predict", json={"rows": []}), "not_found")
    assert live.http.delete(job).status_code == 204
