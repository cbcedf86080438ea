"""The paper's search against plain NumPy and the peers, the archive alone, and start-up."""

import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import moocore
import numpy as np

from benchmarks import baseline, peers
from benchmarks.harness import PAPER_SETS, Bench, Line, median_run
from skerry_engine.archive import empty_archive
from skerry_engine.indicators.coverage import g_of

PEER_SECONDS = 20


def against_numpy(bench: Bench) -> Iterator[Line]:
    """Skerry runs just before and just after NumPy, since a shared host's speed drifts."""
    for name in PAPER_SETS:
        data, rows = bench.upload(name), bench.arrays(name)
        runs = [bench.paper(data, repeats=1) for _ in range(5)]
        started = time.perf_counter()
        front = baseline.search(*rows)
        seconds, g = time.perf_counter() - started, g_of(front).value
        runs += [bench.paper(data, repeats=1) for _ in range(4)]
        ours = median_run(runs)
        ratio = seconds / ours.seconds
        found = f"{ratio:.0f}×: {ours.seconds:.2f} s, G {ours.score():.3f}"
        found += f"; NumPy {seconds:.0f} s, G {g:.3f}"
        met = ratio >= 40 and ours.score() >= g - 0.02
        yield Line(f"paper knn on {name}", found, "40×, same G", met)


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


def archive(bench: Bench) -> Iterator[Line]:
    """On the candidates of a paper-sized search, of which nearly all are non-dominated."""
    for name in ("vehicle", "satimage"):
        model, rng = baseline.Neighbours(*bench.arrays(name)), np.random.default_rng(0)
        draws = zip(rng.integers(1, 30, 5_000), rng.uniform(0, 10, 5_000), strict=True)
        costs = rng.exponential(size=(5_000, 50, len(model.sizes)))
        points = np.vstack([model.counts(*d, c) for d, c in zip(draws, costs, strict=True)]) * 1.0
        started = time.perf_counter()
        kept = empty_archive(points.shape[1]).screen(points, np.arange(len(points))).survivors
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
