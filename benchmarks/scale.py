"""Longer searches and larger tables: time, and the memory of the server with all of its Ray."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from scipy.special import softmax

from benchmarks.harness import Bench, Line


@contextmanager
def peak_gigabytes(bench: Bench) -> Iterator[list[float]]:
    """Proportional set size, so that shared memory counts once. Read it after the block."""
    peak, over = [0.0], threading.Event()

    def watch() -> None:
        while not over.wait(1):
            with suppress(psutil.NoSuchProcess):
                total = sum(process.memory_full_info().pss for process in bench.processes())
                peak[0] = max(peak[0], total / 1e9)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()


def _mixture(rows: int, width: int, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 1.5 / width**0.5, (n_classes, width))
    y = rng.integers(n_classes, size=rows)
    return centres[y] + rng.standard_normal((rows, width)), y


def growth(bench: Bench) -> Iterator[Line]:
    for name in ("vehicle", "satimage"):
        data = bench.upload(name)
        short = bench.paper(data)
        with peak_gigabytes(bench) as peak:
            long = bench.paper(data, repeats=1, generations=50_000)
        ratio, cost = long.seconds / short.seconds, long.result.thinning.loss
        found = (
            f"{ratio:.1f}×: {long.seconds:.1f} s, {peak[0]:.1f} GB; G {short.score():.3f} "
            f"to {long.score():.3f}, after thinning cost {cost:.3f}"
        )
        yield Line(f"ten times the generations on {name}", found, "13×", ratio <= 13)
    for family in ("knn", "knn_tricube", "mlr"):
        few, many = (bench.client.upload(*_mixture(rows, 36, 6)) for rows in (3_000, 30_000))
        short = bench.paper(few, family, target="target")
        with peak_gigabytes(bench) as peak:
            long = bench.paper(many, family, target="target", repeats=1)
        ratio = long.seconds / short.seconds
        found = f"{ratio:.1f}×: {long.seconds:.1f} s, {peak[0]:.1f} GB"
        yield Line(f"3,000 to 30,000 rows, paper {family}", found, "13×", ratio <= 13)


def large(bench: Bench) -> Iterator[Line]:
    rng = np.random.default_rng(0)
    y = rng.integers(10, size=1_000_000)
    scores = softmax(2.5 * (2.5 * np.eye(10)[y] + rng.standard_normal((len(y), 10))), axis=1)
    table = bench.client.upload({str(k): scores[:, k] for k in range(10)} | {"target": y})
    wide = bench.client.upload(*_mixture(200_000, 50, 5))
    jobs = [("1,000,000 rows of 10 classes", table, "scores")]
    jobs += [("200,000 × 50", wide, family) for family in ("gradient_boosting", "mlr", "knn")]
    for size, data, family in jobs:
        with peak_gigabytes(bench) as peak:
            run = bench.run(data, family, "target")
        rows = f"searched {run.result.rows['search']:,} rows, tested {run.result.rows['test']:,}"
        found = f"{run.seconds:.0f} s, {peak[0]:.1f} GB; {rows}"
        yield Line(f"default {family} on {size}", found, "8 GB", peak[0] < 8)
