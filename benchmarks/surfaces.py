"""What moves G, and how far a comparison's intervals can be trusted."""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from benchmarks.harness import Bench, Line

TRIALS = 40
_BUDGET = {"generations": 24, "cost_samples": 5_000}


def _scores(sizes: list[int], gap: float, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The exact posterior of Gaussian classes, each `gap` along an axis of its own."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    x = gap * np.eye(len(sizes))[y] + rng.standard_normal((len(y), len(sizes)))
    p = softmax(gap * x + np.log(sizes), axis=1)
    return {str(k): p[:, k] for k in range(len(sizes))} | {"class": y}


def imbalance(bench: Bench) -> Iterator[Line]:
    """One fixed model and as many candidates, so only the sampling of costs differs."""
    rng, sizes = np.random.default_rng(0), [9_000, 700, 200, 100]
    for gap in (1.5, 2, 2.5):
        train, test = (bench.client.upload(_scores(sizes, gap, rng)) for _ in range(2))
        scaled, flat = (
            bench.run(train, "scores", test_dataset=test, search=_BUDGET | {"preset": preset})
            for preset in ("standard", "paper")
        )
        found = f"{scaled.score('test'):.3f}; flat costs {flat.score('test'):.3f}"
        yield Line(f"test G with classes of 90, 7, 2 and 1%, gap {gap}", found)


def intervals(bench: Bench) -> Iterator[Line]:
    """Two equally good models with independent errors, on fresh test rows each time."""
    rng = np.random.default_rng(0)
    train = bench.client.upload(_scores([500] * 4, 2, rng))
    for rows in (70, 300):
        tables = []
        for _ in range(TRIALS):
            options = {"search": {"generations": 4, "cost_samples": 5_000}}
            tests = (_scores([rows] * 4, 2, rng) for _ in range(2))
            jobs = [
                bench.client.submit(train, "class", "scores", test_dataset=t, **options)
                for t in tests
            ]
            tables.append(bench.client.compare_jobs(jobs).wait(progress=False).tables[0])
        values = [g for table in tables for g in table.values]
        mean = np.mean([g.value for g in values])
        covered = np.mean([g.low <= mean <= g.high for g in values])
        widths = np.mean([g.high - g.low for g in values]) / (
            3.92 * np.std([g.value for g in values])
        )
        alarms = np.mean([table.differences[0].distinguishable for table in tables])
        found = (
            f"cover {covered:.0%}, {widths:.2f}× the ideal width; equals told apart {alarms:.0%}"
        )
        yield Line(f"95% intervals of G, {rows} test rows a class", found)
