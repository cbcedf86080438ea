"""The paper's search: against plain NumPy, against the peers, and on one island and two."""

import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import moocore
import numpy as np

from benchmarks import baseline, peers
from benchmarks.harness import PAPER_SETS, Bench, Line
from skerry_engine.archive import non_dominated
from skerry_engine.measures.coverage import g_of

PEER_SECONDS = 20


def against_numpy(bench: Bench) -> Iterator[Line]:
    for name, ours in {name: bench.paper(bench.upload(name)) for name in PAPER_SETS}.items():
        rows, started = bench.arrays(name), time.perf_counter()
        front = baseline.search(*rows)
        seconds, g = time.perf_counter() - started, g_of(front).value
        ratio = seconds / ours.seconds
        found = f"{ratio:.0f}×: {ours.seconds:.2f} s, G {ours.score():.3f}"
        found += f"; NumPy {seconds:.0f} s, G {g:.3f}"
        met = ratio >= 25 and ours.score() >= g - 0.02
        yield Line(f"paper knn on {name}", found, "25×, same G", met)


def against_peers(bench: Bench) -> Iterator[Line]:
    for name in PAPER_SETS:
        data, model = bench.upload(name), baseline.Neighbours(*bench.arrays(name))
        for peer, run, factor in (("Optuna", peers.optuna_roc, 20), ("pymoo", peers.pymoo_roc, 8)):
            g = g_of(run(model, PEER_SECONDS)).value
            for generations in np.geomspace(20, 20_480, 21).round():
                if bench.paper(data, repeats=1, generations=generations).score() >= g:
                    break
            ours = bench.paper(data, generations=generations)
            found = f"1/{PEER_SECONDS / ours.seconds:.0f}: G {g:.3f} in {ours.seconds:.2f} s"
            met = ours.score() >= g and ours.seconds <= PEER_SECONDS / factor
            yield Line(f"time to {peer}'s G on {name}", found, f"1/{factor}", met)


def islands(bench: Bench) -> Iterator[Line]:
    ceiling = _two_processes_gain(*bench.arrays("vehicle"))
    yield Line("two independent processes against one", f"{ceiling:.2f}×")
    least = min(1.6, 0.85 * ceiling)
    jobs = [(name, "knn", "paper") for name in PAPER_SETS]
    jobs += [("satimage", "mlr", "paper"), ("satimage", "svm", "standard")]
    for name, family, preset in jobs:
        data, job = bench.upload(name), f"{preset} {family} on {name}"
        repeats = 3 if family == "knn" else 1
        one = bench.paper(data, family, repeats=repeats, preset=preset, islands=1)
        before = _cpu_seconds(bench)
        two = bench.paper(data, family, repeats=repeats, preset=preset, islands=2)
        used = {role: seconds - before[role] for role, seconds in _cpu_seconds(bench).items()}
        gain, share = one.seconds / two.seconds, (used["archive"] + used["runner"]) / used["island"]
        found = f"{gain:.2f}×: {one.seconds:.2f} s, then {two.seconds:.2f} s"
        yield Line(f"two islands against one, {job}", found, f"{least:.2f}×", gain >= least)
        parts = ", ".join(f"{role} {seconds / repeats:.2f} s" for role, seconds in used.items())
        yield Line(f"serial share, {job}", f"{share:.0%}: {parts}", "10%", share <= 0.1)


def _cpu_seconds(bench: Bench) -> dict[str, float]:
    """The runner is charged with its whole process, the API included."""
    server, *children = bench.processes()
    roles = {
        "island": [child for child in children if "ray::Island" in " ".join(child.cmdline())],
        "archive": [child for child in children if "ray::Archive" in " ".join(child.cmdline())],
        "runner": [server],
    }
    return {role: sum(sum(p.cpu_times()[:2]) for p in group) for role, group in roles.items()}


def _two_processes_gain(x: np.ndarray, y: np.ndarray) -> float:
    def seconds(copies: int) -> float:
        started = time.perf_counter()
        list(pool.map(baseline.search, [x] * copies, [y] * copies, [500] * copies))
        return time.perf_counter() - started

    with ProcessPoolExecutor(2) as pool:
        return median(2 * seconds(1) / seconds(2) for _ in range(3))


def archive(bench: Bench) -> Iterator[Line]:
    """On the candidates of a paper-sized search, of which nearly all are non-dominated."""
    for name in ("vehicle", "satimage"):
        model, rng = baseline.Neighbours(*bench.arrays(name)), np.random.default_rng(0)
        draws = zip(rng.integers(1, 30, 5_000), rng.uniform(0, 10, 5_000), strict=True)
        costs = rng.exponential(size=(5_000, 50, len(model.sizes)))
        points = np.vstack([model.counts(*d, c) for d, c in zip(draws, costs, strict=True)]) * 1.0
        started = time.perf_counter()
        kept = non_dominated(points)
        ours, started = time.perf_counter() - started, time.perf_counter()
        expected = np.flatnonzero(moocore.is_nondominated(points))
        theirs = time.perf_counter() - started
        same = np.array_equal(*(np.unique(points[rows], axis=0) for rows in (kept, expected)))
        found = f"{theirs / ours:.1f}×: {ours:.2f} s; moocore {theirs:.2f} s; same answer: {same}"
        measure = f"archive alone, 250,000 points of {points.shape[1]} objectives"
        yield Line(measure, found, "2×", same and theirs >= 2 * ours)


def start_up(bench: Bench) -> Iterator[Line]:
    tiny = bench.paper(bench.upload("vehicle"), repeats=9, generations=20).seconds
    yield Line("a tiny job", f"{tiny:.2f} s", "1 s", tiny < 1)

    def help_seconds() -> float:
        started = time.perf_counter()
        subprocess.run(
            [Path(sys.executable).with_name("skerry"), "--help"], capture_output=True, check=True
        )
        return time.perf_counter() - started

    seconds = median(help_seconds() for _ in range(9))
    yield Line("skerry --help", f"{seconds:.2f} s", "0.5 s", seconds < 0.5)
