"""Keep what this release writes: `python -m tests.compatibility.record_release`.

Run it once for each release. Every later release must read the folder that it makes.
"""

import gzip
import json
import tempfile
from pathlib import Path

from benchmarks.server_process import ServerProcess
from skerry_schema import __version__
from tests.compatibility.recorded import RELEASES
from tests.service.helpers import Api, batch_spec, id_of

ROWS = [{"x": x / 2, "y": x, "colour": "red"} for x in range(10)]
TABLE = "x,y,colour,class\n" + "".join(
    f"{n % 3 + n * 7 % 11 / 5},{n * 5 % 13},{('red', 'blue')[n % 2]},{'abc'[n % 3]}\n"
    for n in range(60)
)
FAMILIES = ["knn", "mlr", "mlp", "rbf", "svm", "tree", "random_forest", "gradient_boosting"]
OTHER_PROBLEMS = [
    {"kind": "separability"},
    {"kind": "tradeoff", "objectives": ["error_rate", "weight_norm"]},
    {"kind": "tradeoff", "objectives": ["error_rate", "n_features"], "select_features": True},
]
DECISION = {
    "actions": {"review": 0.4},
    "costs": {"a": {"b": {"column": "y", "times": 0.5, "plus": 1}}},
    "by": "colour",
    "rule_by_group": True,
    "limits": [{"objective": "predicted_share", "class": "review", "max": 0.5, "each_group": True}],
}


def fill(api):
    """A job and a model of every family, problem and kind of rule. Gives the paths of them all."""
    dataset = api.upload(TABLE)
    search = {"generations": 2, "cost_samples": 5, "islands": 1}
    comparison = api.compare(batch_spec([dataset], FAMILIES, search=search))
    spec = {"data": {"dataset": dataset, "target": "class"}, "family": {"name": "mlr"}}
    jobs = [f"/v1/jobs/{job}" for job in api.wait(comparison)["jobs"]]
    jobs += [api.submit(spec | {"problem": each, "search": search}) for each in OTHER_PROBLEMS]
    weighted = spec["data"] | {"weight": "x"}
    jobs.append(api.submit(spec | {"data": weighted, "search": search}))
    for job in jobs:
        api.wait(job)
    selections = [(jobs[0], DECISION), *((job, {}) for job in jobs)]
    ids = [api.post(f"{job}/selections", selection)["id"] for job, selection in selections]
    ids.append(api.post(f"/v1/models/{ids[0]}/retune", {"dataset": dataset})["id"])
    return [f"/v1/datasets/{dataset}", comparison], jobs, [f"/v1/models/{id}" for id in ids]


def record(folder, data_dir):
    with ServerProcess(data_dir) as server:
        api = Api(server.wait_until_ready().http)
        others, jobs, models = fill(api)
        reads = [*others, *jobs, *models, *(f"{job}/front?split=test" for job in jobs)]
        expected = {
            "answers": {path: api.http.get(path).raise_for_status().json() for path in reads},
            "rows": ROWS,
            "predictions": {
                id_of(model): api.post(f"{model}/predict", {"rows": ROWS})["predictions"]
                for model in models
            },
        }
        (folder / "model.skerry").write_bytes(api.http.get(f"{models[0]}/file").content)
    (folder / "expected.json.gz").write_bytes(gzip.compress(json.dumps(expected).encode()))
    (folder / "skerry.db.gz").write_bytes(gzip.compress((data_dir / "skerry.db").read_bytes()))


if __name__ == "__main__":
    (RELEASES / __version__).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        record(RELEASES / __version__, Path(scratch))
