"""One real browser, and a few finished jobs on the shared server."""

import shutil

import pytest

from benchmarks.browsers import launch
from benchmarks.server_process import wait_until_final
from tests.web.browsing import blobs

HOSTILE = ["<b>x</b>", "=1+1", "%{x} $a$ it's", "__proto__"]


@pytest.fixture(scope="session")
def upload(server):
    def upload(classes, name="table.csv"):
        answer = server.http.post("/v1/datasets", params={"name": name}, content=blobs(classes))
        return {"dataset": answer.raise_for_status().json()["id"], "target": "kind"}

    return upload


@pytest.fixture(scope="session")
def finished(server):
    def finished(section, **spec):
        spec.setdefault("search", {"generations": 8, "cost_samples": 100})
        created = server.http.post(f"/v1/{section}", json=spec).raise_for_status().json()
        path = f"{section}/{created['id']}"
        state = wait_until_final(server.http, f"/v1/{path}")
        assert state["status"] == "succeeded", state["error"]
        return state | {"path": path}

    return finished


@pytest.fixture(scope="session")
def hostile_names():
    return HOSTILE


@pytest.fixture
def two_class_file():
    return {"name": "masses.csv", "mimeType": "text/csv", "buffer": blobs(["benign", "malignant"])}


@pytest.fixture(scope="session")
def hostile_data(upload):
    return upload(HOSTILE, name="<img src=x onerror=alert(1)>.csv")


@pytest.fixture(scope="session")
def surface_job(finished, hostile_data):
    return finished("jobs", data=hostile_data, family={"name": "knn"})


@pytest.fixture(scope="session")
def tradeoff_job(finished, hostile_data):
    return finished(
        "jobs",
        data=hostile_data | {"validation_fraction": 0.25},
        problem={
            "kind": "tradeoff",
            "objectives": ["n_features", "log_loss"],
            "select_features": True,
        },
        family={"name": "mlr"},
        search={"generations": 24},
    )


@pytest.fixture(scope="session")
def comparison(finished, hostile_data):
    families = ["knn", {"name": "mlr", "label": "</script><b>mine</b>"}]
    return finished("comparisons", data=[hostile_data], families=families)


@pytest.fixture(scope="session")
def error_tradeoff_job(finished, hostile_data):
    problem = {
        "kind": "tradeoff",
        "objectives": ["error_rate", "n_features"],
        "select_features": True,
    }
    return finished("jobs", data=hostile_data, problem=problem, family={"name": "knn"})


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with launch() as browser:
        yield browser


@pytest.fixture
def page(browser, server_url):
    """Fails its test on any console error or request to another host.

    Chromium logs every refusal by the API, so a test lists those it means in `page.refusals`.
    """
    page = browser.new_page(base_url=server_url, viewport={"width": 1280, "height": 900})
    page.set_default_timeout(30_000)
    page.refusals = []
    errors, addresses = [], []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("request", lambda request: addresses.append(request.url))
    yield page
    page.close()
    meant = [f"status of {status} " for status in page.refusals]
    assert [error for error in errors if not any(text in error for text in meant)] == []
    local = ("http://127.0.0.1:", "blob:", "data:", "file:")
    assert [address for address in addresses if not address.startswith(local)] == []
