"""What the benchmarks share: their data, a timed job, and a line of the results table."""

import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import fetch_openml

from benchmarks.server_process import ServerProcess
from skerry import Client
from skerry_schema.jobs import JobResult

PAPER_SETS = ("vehicle", "image", "satimage")
# OpenML's id for each set, and how many of its rows the first paper trains on.
_OPENML = {
    "vehicle": (54, 564),
    "image": (36, 210),
    "satimage": (182, 4435),
    "ionosphere": (59, 200),
    "dna": (40670, 2000),
}


class Line(NamedTuple):
    measure: str
    found: str
    target: str = ""
    met: bool | None = None


class Timed(NamedTuple):
    seconds: float  # from submission to `succeeded`
    result: JobResult
    job: Any

    def score(self, split: Any = "search") -> float:
        return self.result.scores[split][self.result.measure].value or 0.0


def median_run(runs: list[Timed]) -> Timed:
    return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]


@dataclass
class Bench:
    """A warm server, and a folder of NAME.train.csv files whose last column is `class`."""

    server: ServerProcess
    client: Client
    folder: Path | None
    scratch: Path  # where fetched sets go when no folder is given

    def path(self, name: str) -> Path:
        path = (self.folder or self.scratch) / f"{name}.train.csv"
        if self.folder is None and not path.exists():
            data_id, rows = _OPENML[name]
            features, labels = fetch_openml(data_id=data_id, return_X_y=True)
            table = features.assign(**{"class": labels}).sample(rows, random_state=0)
            table.to_csv(path, index=False)
        return path

    def upload(self, name: str) -> Any:
        return self.client.upload(self.path(name))

    def arrays(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Standardised features and class indices, for the baseline and the peers."""
        table = pd.read_csv(self.path(name))
        y = pd.factorize(table.pop("class"), sort=True)[0]
        return ((table - table.mean()) / table.std(ddof=0)).fillna(0).to_numpy(), y

    def run(self, data: Any, family: Any, target: str = "class", **options: Any) -> Timed:
        started = time.perf_counter()
        job = self.client.submit(data, target, family, **options).wait(progress=False)
        return Timed(time.perf_counter() - started, job.result, job)

    def paper(
        self,
        data: Any,
        family: str = "knn",
        *,
        target: str = "class",
        repeats: int = 3,
        **search: Any,
    ) -> Timed:
        """The run of median length."""
        options = {"search": {"preset": "paper", **search}}
        return median_run([self.run(data, family, target, **options) for _ in range(repeats)])

    def processes(self) -> list[psutil.Process]:
        server = psutil.Process(self.server.process.pid)
        return [server, *server.children(recursive=True)]
