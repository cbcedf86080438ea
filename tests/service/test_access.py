import logging
import re

import pytest
from pydantic import ValidationError

from skerry_service.config.settings import Settings
from tests.service.helpers import batch_spec, id_of, job_spec, refusal

SECRETS = {name: f"{name}-secret-0123456789" for name in ("ann", "bob", "root")}
KEYS = {
    "api_keys": f"ann:{SECRETS['ann']}, bob:{SECRETS['bob']}",
    "admin_keys": f"root:{SECRETS['root']}",
}


def acting_as(api, name):
    api.http.headers["Authorization"] = f"Bearer {SECRETS[name]}"
    return api


def operations(api):
    paths = acting_as(api, "root").get("/openapi.json")["paths"]
    return [(method, path) for path, methods in paths.items() for method in methods]


def test_other_machines_are_not_served_without_keys():
    with pytest.raises(ValidationError, match="SKERRY_API_KEYS"):
        Settings(host="0.0.0.0")
    assert Settings(host="0.0.0.0", **KEYS).has_keys


@pytest.mark.parametrize(
    "keys", ["ann:hunter2", "hunter2-hunter2-hunter2", ":hunter2-hunter2-hunter2"]
)
def test_a_malformed_key_is_refused_without_being_shown(keys, monkeypatch):
    monkeypatch.setenv("SKERRY_API_KEYS", keys)
    with pytest.raises(ValidationError, match="name:secret") as caught:
        Settings()
    assert "hunter2" not in str(caught.value)


def test_without_keys_only_local_names_and_pages_are_answered(api):
    for host in ("localhost", "LOCALHOST:80", "127.0.0.1:8000", "[::1]:8000"):
        assert api.http.get("/v1/jobs", headers={"Host": host}).is_success
    for host in (
        "elsewhere.example",
        "127.0.0.1.elsewhere.example",
        "localhost:1@elsewhere.example",
    ):
        refusal(api.http.get("/v1/jobs", headers={"Host": host}), "forbidden")
    for origin in ("http://elsewhere.example", "null", "http://127.0.0.1:1"):
        refusal(api.http.post("/v1/examples/wine", headers={"Origin": origin}), "forbidden")
    assert api.get("/v1/datasets")["total"] == 0
    assert (
        api.post("/v1/examples/ripley", headers={"Origin": str(api.http.base_url)})["rows"] == 250
    )


def test_keys_guard_every_route_but_the_health_checks(start_api):
    api = start_api(**KEYS)
    routes = [*operations(api), ("get", "/openapi.json")]
    for header in ("", "Bearer", "Bearer wrong", f"Basic {SECRETS['ann']}"):
        api.http.headers["Authorization"] = header
        answers = {path + " " + method: api.http.request(method, path) for method, path in routes}
        opened = {route for route, answer in answers.items() if answer.status_code != 401}
        assert opened == {"/healthz get", "/readyz get"}
    assert answers["/v1/jobs get"].headers["WWW-Authenticate"] == "Bearer"


def test_what_a_key_creates_is_its_own(start_api):
    api = acting_as(start_api(**KEYS), "ann")
    dataset = api.upload()
    comparison = api.compare(batch_spec([dataset], ["knn"]))
    ids = {"datasets": dataset, "comparisons": id_of(comparison)}
    ids["jobs"] = api.get(comparison)["jobs"][0]
    routes = [(m, p) for m, p in operations(api) if "{id}" in p and "/models" not in p]

    acting_as(api, "bob")
    for method, path in routes:
        body = {"generations": 1} if path.endswith("extend") else {}
        body |= {"name": "Mine"} if method == "patch" else {}
        url = path.format(id=ids[path.split("/")[2]])
        refusal(api.http.request(method, url, json=body), "not_found")
    refusal(api.http.post("/v1/jobs", json=job_spec(dataset)), "not_found")
    refusal(api.http.post("/v1/comparisons", json={"jobs": [ids["jobs"]]}), "not_found")
    for name, seen in (("bob", 0), ("ann", 1), ("root", 1)):
        assert [acting_as(api, name).get(f"/v1/{kind}")["total"] for kind in ids] == [seen] * 3


def test_keys_do_not_share_idempotency_keys(start_api):
    api, headers = start_api(**KEYS), {"Idempotency-Key": "same"}
    made = [acting_as(api, name).post("/v1/examples/ripley", headers=headers) for name in SECRETS]
    assert len({dataset["id"] for dataset in made}) == 3


def test_logs_name_the_key_and_never_show_it(start_api, caplog):
    api = acting_as(start_api(**KEYS), "ann")
    with caplog.at_level(logging.DEBUG, "skerry_service"):
        api.upload()
    logged = str([vars(record) for record in caplog.records]) + repr(Settings(**KEYS))
    assert "'key_name': 'ann'" in logged
    assert not re.search("|".join(SECRETS.values()), logged)
