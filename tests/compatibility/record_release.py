"""Keep what this release writes: `python -m tests.compatibility.record_release`.

Run it once for each release. Every later release must read the folder that it makes.
"""

import gzip
import json
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import skerry
from benchmarks.server_process import ServerProcess
from skerry_schema import __version__
from tests.compatibility.recorded import PICKLES, RELEASES
from tests.service.helpers import Api, batch_spec, id_of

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
SEARCH = {"generations": 2, "cost_samples": 5, "islands": 1}
MARGIN = {
    "under_cost": "y",
    "by": "colour",
    "rule_by_group": True,
    "limits": [{"objective": "under_share", "max": 0.3, "each_group": True}],
}
THRESHOLDS = {
    "actions": {"ask": {"answer": "second", "cost": 0.2}},
    "never": ["t0"],
    "limits": [{"objective": "predicted_share", "class": "ask", "max": 0.5}],
}


def orders(n_rows):
    """In date order, with an id that repeats, missing numbers and two spellings of a colour."""
    rng = np.random.default_rng(0)
    x, y = rng.integers(10, size=n_rows) / 2, rng.integers(1, 10, n_rows)
    amount = (3 * x + y + rng.gamma(2, 2, n_rows)).round()
    return pd.DataFrame(
        {
            "when": pd.date_range("2024-01-01", periods=n_rows, freq="7h").astype(str),
            "customer_id": np.char.add("c", (np.arange(n_rows) // 2).astype(str)),
            "x": np.where(rng.random(n_rows) < 0.1, np.nan, x),
            "y": y,
            "colour": rng.choice(["red", "Red", "blue"], n_rows),
            "amount": amount,
            "class": np.where(amount + rng.normal(0, 3, n_rows) > 22, "a", "b"),
        }
    )


def tickets(n_rows=330, n_classes=55):
    """Scores of more classes than a matrix is kept for, and a second opinion."""
    rng = np.random.default_rng(0)
    names, y = np.char.add("t", np.arange(n_classes).astype(str)), np.arange(n_rows) % n_classes
    scores = np.exp(rng.normal(size=(n_rows, n_classes)) + 3 * np.eye(n_classes)[y])
    scores = pd.DataFrame(scores / scores.sum(axis=1, keepdims=True), columns=names).round(3)
    return scores.assign(second=names[y], **{"class": names[y]})


ROWS = [
    {"x": x / 2, "y": x, "colour": "red", "when": f"2025-03-1{x} 0{x}:00"} | scores
    for x, scores in enumerate(tickets().iloc[:10, :-2].to_dict("records"))
]


def untidy_jobs(api):
    """Each job's path, with a selection for it."""

    def job(table, family, problem=None, **data):
        data = {"dataset": api.upload(table.to_csv(index=False)), "target": "class"} | data
        spec = {"data": data, "family": {"name": family}, "search": SEARCH}
        return api.submit(spec | {"problem": problem or {}})

    few_missed = [{"true": "a", "max": 0.3}]
    errors = {"kind": "tradeoff", "objectives": ["rmse", "mae"]}
    sampled = orders(8_400)[["x", "y", "class"]]  # more search rows than `svm` is fitted on
    return [
        (job(tickets(), "scores"), THRESHOLDS),
        (job(orders(400), "linear", errors, target="amount", ignore=["class"]), MARGIN),
        (job(sampled, "svm"), {"limits": few_missed}),
        (
            job(orders(400), "tree", ignore=["amount"]),
            {"limits": [*few_missed, {"objective": "leaves", "max": 4}]},
        ),
    ]


def fill(api):
    """A job and a model of every family, problem and kind of rule. Gives the paths of them all."""
    dataset = api.upload(TABLE)
    comparison = api.compare(batch_spec([dataset], FAMILIES, search=SEARCH))
    spec = {"data": {"dataset": dataset, "target": "class"}, "family": {"name": "mlr"}}
    jobs = [f"/v1/jobs/{job}" for job in api.wait(comparison)["jobs"]]
    jobs += [api.submit(spec | {"problem": each, "search": SEARCH}) for each in OTHER_PROBLEMS]
    weighted = spec["data"] | {"weight": "x"}
    jobs.append(api.submit(spec | {"data": weighted, "search": SEARCH}))
    selections = [(jobs[0], DECISION), *((job, {}) for job in jobs), *untidy_jobs(api)]
    jobs = list(dict(selections))
    for job in jobs:
        api.wait(job)
    api.http.patch(jobs[0], json={"name": "March"}).raise_for_status()
    ids = [api.post(f"{job}/selections", selection)["id"] for job, selection in selections]
    fresh = api.upload(TABLE.replace(",red,", ".5,red,").replace(",blue,", ".5,blue,"))
    ids.append(api.post(f"/v1/models/{ids[0]}/retune", {"dataset": fresh})["id"])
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


def pickled_estimators():
    """Each with some rows, their columns and its decisions. None wraps an estimator, whose own
    pickle would be scikit-learn's to keep."""
    rows, many = orders(400), tickets()
    columns, scores = rows[["y", "colour"]].to_dict("list"), many.iloc[:, :-2].sort_index(axis=1)
    chance = (rows[["amount"]] / 60).clip(0, 1)
    classifier, regressor = skerry.TunedDecisionClassifier, skerry.TunedDecisionRegressor
    cases = [
        (classifier("precomputed", costs={"a": {"b": "y"}}), 1 - chance, rows["class"], columns),
        (
            classifier("precomputed", **THRESHOLDS),
            scores,
            many["class"],
            {"second": [*many.second]},
        ),
        (regressor("precomputed", **MARGIN), 11 + rows[["y"]], rows.amount, columns),
    ]
    fitted = [(t.fit(X.to_numpy(), y, columns=c), X.to_numpy(), c) for t, X, y, c in cases]
    return [(t, X.tolist(), c, t.predict(X, columns=c).tolist()) for t, X, c in fitted]


if __name__ == "__main__":
    (RELEASES / __version__).mkdir()  # which fails, so that a release is never written over
    with tempfile.TemporaryDirectory() as scratch:
        record(RELEASES / __version__, Path(scratch))
    (PICKLES / f"{__version__}.pickle").write_bytes(pickle.dumps(pickled_estimators()))
