"""The two promises: the API only grows, and what a release has written stays readable."""

import gzip
import json

import pandas as pd
import pytest

import skerry
from tests.compatibility.recorded import RELEASES, serving
from tests.compatibility.snapshot_openapi import SNAPSHOT, current_document


def assert_holds(now, then, where):
    """`now` has all that `then` had, and may have more fields."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{index}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


@pytest.fixture(scope="module", params=sorted(path.name for path in RELEASES.iterdir()))
def release(request):
    return RELEASES / request.param


@pytest.fixture(scope="module")
def expected(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def api(release, tmp_path_factory):
    with serving(release, tmp_path_factory.mktemp("release")) as api:
        yield api


def test_the_api_is_as_recorded():
    assert current_document() == json.loads(SNAPSHOT.read_text()), (
        "If this only adds to the API, run: python -m tests.compatibility.snapshot_openapi"
    )


def test_an_old_database_gives_the_answers_that_it_gave(api, expected):
    for path, answer in expected["answers"].items():
        assert_holds(api.http.get(path).raise_for_status().json(), answer, path)


def test_old_models_predict_as_they_did(api, expected):
    for model, predictions in expected["predictions"].items():
        answer = api.post(f"/v1/models/{model}/predict", {"rows": expected["rows"]})
        assert answer["predictions"] == predictions


def test_old_jobs_can_be_streamed_and_chosen_from(api):
    jobs = api.get("/v1/jobs", status="succeeded")["items"]
    assert jobs
    for job in jobs:
        path = f"/v1/jobs/{job['id']}"
        assert list(api.events(path))[-1]["status"] == "succeeded"
        assert api.post(f"{path}/selections", {"member": 0})["member"] == 0


def test_an_old_model_file_predicts_as_it_did(release, expected):
    predictions = skerry.load(release / "model.skerry").predict(pd.DataFrame(expected["rows"]))
    assert list(predictions) == next(iter(expected["predictions"].values()))
