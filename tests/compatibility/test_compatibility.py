"""The two promises: documented programs run, and what a release has written stays readable."""

import gzip
import json

import pandas as pd
import pytest

import skerry
from tests.compatibility.recorded import RELEASES, serving
from tests.compatibility.snapshot import NAMES, OPENAPI, current_document, current_names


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
    with serving(release, tmp_path_factory.mktemp("release"), role="all") as api:
        yield api


@pytest.mark.parametrize(("path", "current"), [(OPENAPI, current_document), (NAMES, current_names)])
def test_the_public_surface_is_as_recorded(path, current):
    assert current() == json.loads(path.read_text()), (
        "If documented programs still run, record it: python -m tests.compatibility.snapshot"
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
        if "no_surface" in [each["code"] for each in job["notices"]]:
            assert api.post(f"{path}/selections", {"method": "min_cost"})["estimates"]["test"]
        else:
            assert api.post(f"{path}/selections", {"member": 0})["member"] == 0


def test_old_fronts_take_actions_and_say_that_they_kept_no_columns(api, release):
    job = next(each for each in api.get("/v1/jobs")["items"] if each["result"]["classes"])
    path = f"/v1/jobs/{job['id']}/selections?preview=true"
    assert api.post(path, {"actions": {"review": 0.2}})["actions"] == ["review"]
    by_group = api.http.post(path, json={"by": job["spec"]["data"]["target"]})
    assert ("Run the job again" in by_group.text) == (release.name == "0.1.0")


def test_old_jobs_can_be_extended(api, expected):
    jobs = {path: old for path, old in expected["answers"].items() if path.startswith("/v1/jobs/")}
    results = {path: job["result"] for path, job in jobs.items() if "/front" not in path}
    assert results
    extensions = [api.post(f"{path}/extend", {"generations": 1}) for path in results]
    for before, extension in zip(results.values(), extensions, strict=True):
        after = api.wait(f"/v1/jobs/{extension['id']}")["result"]
        assert after["generations"] == before["generations"] + 1
        assert after["candidates"] >= before["candidates"]


def test_an_old_model_file_predicts_as_it_did(release, expected):
    predictions = skerry.load(release / "model.skerry").predict(pd.DataFrame(expected["rows"]))
    assert list(predictions) == next(iter(expected["predictions"].values()))
