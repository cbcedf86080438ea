"""What the benchmarks share: their data, a timed job, and a line of the results table."""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import fetch_openml
from threadpoolctl import threadpool_limits

from benchmarks.server_process import ServerProcess
from skerry import Client, SkerryWarning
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


def run_parts(module: str, description: str, parts: dict[str, Callable]) -> None:
    """The command of a benchmark whose parts each take a folder and a number of trials."""
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{module}", description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--trials", type=int, help="in place of each part's own number")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore", FutureWarning)
    warnings.simplefilter("ignore", SkerryWarning)
    threadpool_limits(1)
    print("| measure | found | target | |\n| --- | --- | --- | --- |")
    for name in arguments.parts or parts:
        for line in parts[name](arguments.folder, arguments.trials):
            mark = "" if line.met is None else "met" if line.met else "missed"
            print("|", " | ".join([*line[:3], mark]), "|", flush=True)
