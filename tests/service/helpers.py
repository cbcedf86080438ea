"""Short ways to say the usual things to a server."""

import json
from contextlib import closing, contextmanager

import httpx

from benchmarks.server_process import wait_for, wait_until_final
from skerry_service.server.app import create_app
from skerry_service.server.process import listen, serve_in_thread
from skerry_service.storage.backend import Backend

ENDLESS = 1_000_000
TABLE = "x,y,class\n" + "".join(
    f"{n % 3 + n * 7 % 11 / 5},{n * 5 % 13},{'abc'[n % 3]}\n" for n in range(90)
)


def job_spec(dataset, family="knn", **search):
    return {
        "data": {"dataset": dataset, "target": "class"},
        "family": {"name": family},
        "search": {"preset": "paper", "generations": 40} | search,
    }


def batch_spec(datasets, families, **more):
    data = [{"dataset": dataset, "target": "class"} for dataset in datasets]
    return {"data": data, "families": families, "search": {"generations": 8}} | more


def refusal(response, code):
    """The problem's detail, having checked its form."""
    problem = response.json()
    assert response.headers["content-type"] == "application/problem+json", problem
    assert (problem["code"], problem["status"]) == (code, response.status_code), problem
    return problem["detail"]


def events_in(response):
    fields = {}
    for line in response.iter_lines():
        name, _, value = line.partition(": ")
        fields[name] = value
        if not line and "data" in fields:
            event = json.loads(fields.pop("data"))
            assert (fields["id"], fields["event"]) == (str(event["id"]), event["type"])
            yield event


class Api:
    def __init__(self, http):
        self.http = http

    def get(self, path, **query):
        return _json(self.http.get(path, params=query))

    def post(self, path, body=None, **options):
        return _json(self.http.post(path, json=body, **options))

    def upload(self, table=TABLE):
        return self.post("/v1/datasets", content=table)["id"]

    def submit(self, spec=None):
        return f"/v1/jobs/{self.post('/v1/jobs', spec or job_spec(self.upload()))['id']}"

    def compare(self, spec):
        return f"/v1/comparisons/{self.post('/v1/comparisons', spec)['id']}"

    def wait(self, path, status="succeeded"):
        state = wait_until_final(self.http, path)
        assert state["status"] == status, state["error"]
        return state

    def wait_for_progress(self, path, beyond=0):
        def generations():
            job = self.get(path)
            assert job["status"] in ("queued", "running"), job["error"]
            return job["progress"]["generations"] > beyond and job["progress"]["generations"]

        return wait_for(generations)

    def events(self, path, after=None):
        headers = {"Last-Event-ID": str(after)} if after else {}
        with self.http.stream("GET", f"{path}/events", headers=headers) as response:
            yield from events_in(response.raise_for_status())

    def front(self, path, **query):
        response = self.http.get(f"{path}/front", params={"format": "csv"} | query)
        return response.raise_for_status().text


@contextmanager
def api_in_process(settings, heavy_pool=None):
    """It starts at once, but has no runner: its jobs wait."""
    backend = Backend(settings)
    backend.database.migrate()
    with (
        closing(backend.database),
        serve_in_thread(create_app(backend, None, heavy_pool), listen(settings)) as url,
        httpx.Client(base_url=url, timeout=120, trust_env=False) as http,
    ):
        yield Api(http)


def id_of(path):
    return path.rpartition("/")[2]


def _json(response):
    assert response.is_success, response.text
    return response.json()
