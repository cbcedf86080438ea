"""A default comparison and the paper's search, timed job by job in turn with another version.

    python -m benchmarks.small_jobs DATA OTHER [comparison] [paper]

DATA is as for `default_comparison`, with the paper's sets too. OTHER is a checkout of that version.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.default_comparison import FAMILIES, TRAINING_ROWS, figures_of, sets, summary
from benchmarks.local_jobs import run

PACKAGES = ("", "api_schema", "engine", "service", "client", "cli")
PAPER_SEEDS = range(3)


def serve(data: Path) -> None:
    """Runs the jobs that it reads, with whichever version is on the path."""
    threadpool_limits(1)
    tables = {name: (train, test) for name, train, test in sets(data)}
    for family in FAMILIES:  # so that no import is timed
        run(tables["credit"][0][:100], family, search={"generations": 1})
    for name, family, seed in map(json.loads, sys.stdin):
        if seed is None:
            figures = figures_of(run(tables[name][0], family, tables[name][1]))
        else:
            rows = pd.read_csv(data / f"{name}.train.csv")
            job = run(rows, family, search={"preset": "paper", "seed": seed})
            g = job.outcome.result.scores["search"]["G"].value
            figures = {"seconds": job.cpu_seconds, "G": g}
        print(json.dumps(figures), flush=True)


class Version:
    def __init__(self, tree: Path, data: Path) -> None:
        path = os.pathsep.join(str(tree.resolve() / each) for each in PACKAGES)
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, data],
            env=os.environ | {"PYTHONPATH": path},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, name: str, family: str, seed: int | None = None) -> dict[str, float]:
        print(json.dumps([name, family, seed]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


def comparison(this: Version, other: Version) -> None:
    totals, gaps = [], []
    for name in TRAINING_ROWS:
        now, then = {}, {}
        for family in FAMILIES:
            a, b = then[family], now[family] = other.run(name, family), this.run(name, family)
            print(f"  {name} {family}:", *(f"{k} {a[k]:.4f} to {b[k]:.4f}" for k in a), flush=True)
            gaps.append(b["G"] - a["G"])
        totals.append([summary(each)[::2] for each in (then, now)])
        print(f"{name}: {summary(then)}, then {summary(now)}")
    (seconds, losses), (new_seconds, new_losses) = np.transpose(totals, (1, 2, 0))
    print(f"default comparison: {seconds.sum() / new_seconds.sum():.2f} times as fast")
    print(f"test log loss, by set: {np.round(new_losses / losses, 4)} of the other's")
    print(f"test G: {np.mean(gaps):+.4f} on average, from {min(gaps):+.4f} to {max(gaps):+.4f}")


def paper(this: Version, other: Version) -> None:
    for name in ("vehicle", "image", "satimage"):
        runs = [[each.run(name, "knn", seed) for each in (other, this)] for seed in PAPER_SEEDS]
        then, now = (pd.DataFrame(each).mean() for each in zip(*runs, strict=True))
        print(
            f"paper knn on {name}: {then.seconds / now.seconds:.2f} times as fast, "
            f"{then.seconds:.2f} s to {now.seconds:.2f} s; G {then.G:.4f} to {now.G:.4f}",
            flush=True,
        )


if __name__ == "__main__":
    data, *rest = sys.argv[1:]
    if not rest:
        serve(Path(data))
    else:
        versions = [
            Version(tree, Path(data)) for tree in (Path(__file__).parents[1], Path(rest[0]))
        ]
        for part in rest[1:] or ("comparison", "paper"):
            {"comparison": comparison, "paper": paper}[part](*versions)
