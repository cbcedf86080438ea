"""The search loop gives one front, whether it runs in process or on Ray."""

import io

import pandas as pd
import pyarrow.parquet as pq
import pytest

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec
from tests.engine.jobs import blobs, tradeoff

JOBS = {
    "surface": ([40] * 5, "knn", {}, {"preset": "paper", "generations": 80, "cost_samples": 120}),
    "curve": ([70, 50], "tree", {}, {"generations": 10, "folds": 2}),
    "subsets": (
        [40] * 3,
        "mlr",
        tradeoff("log_loss", "n_features"),
        {"generations": 12, "folds": 2},
    ),
    "raced": ([40] * 3, "svm", {}, {"generations": 12, "cost_samples": 50}),
    "unchecked": (
        [60] * 6,
        "knn",
        {},
        {"preset": "paper", "generations": 160, "cost_samples": 120},
    ),
    "sampled": ([29_000, 300], "tree", {}, {"generations": 4, "folds": 2}),
    "separability": ([40] * 3, "knn_tricube", {"kind": "separability"}, {"generations": 16}),
}


@pytest.mark.parametrize("job", JOBS)
def test_ray_and_this_process_give_the_same_front(live, job):
    sizes, family, problem, search = JOBS[job]
    x, y = blobs(sizes, spread=1)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=y)
    dataset = live.upload(frame.to_parquet())
    data = {"dataset": dataset, "target": "y", "test_fraction": 0.3}
    spec = {"data": data, "family": {"name": family}, "problem": problem, "search": search}
    path = live.submit(spec)
    here = run_in_process(*resolve(JobSpec(**spec), {dataset: Table.from_frame(frame)}, Limits()))
    assert live.wait(path)["result"]["scores"] == here.result.model_dump(mode="json")["scores"]
    for split in ("search", "test"):
        answer = live.http.get(f"{path}/front", params={"format": "parquet", "split": split})
        on_ray = pq.ParquetFile(io.BytesIO(answer.content)).read()
        assert on_ray.to_pydict() == here.front_table(split).to_pydict()
