"""What more cores give: two CPUs against one, and the work that they do not share."""

import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import baseline
from benchmarks.harness import PAPER_SETS, Bench, Line
from benchmarks.server_process import ServerProcess
from skerry import Client
from skerry_engine.data.table import Table
from skerry_engine.problems import make_problem
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.schedule import Schedule
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec

# The data set, the family, the search, and how many pairs of runs to time.
JOBS: dict[str, tuple[str, str, dict[str, Any], int]] = {
    **{f"paper knn on {name}": (name, "knn", {}, 7) for name in PAPER_SETS},
    "paper knn on satimage, 50,000 generations": ("satimage", "knn", {"generations": 50_000}, 1),
    "paper mlr on satimage": ("satimage", "mlr", {}, 3),
    "default svm on satimage": ("satimage", "svm", {"preset": "standard"}, 3),
    "default random_forest on satimage": ("satimage", "random_forest", {"preset": "standard"}, 3),
}


def more_cores(bench: Bench) -> Iterator[Line]:
    ceiling = _two_processes_gain(*bench.arrays("vehicle"))
    yield Line("two independent processes against one", f"{ceiling:.2f}×")
    with ServerProcess(bench.scratch / "one-cpu", max_cpus=1) as server:
        one_cpu = replace(bench, server=server.wait_until_ready(), client=Client(server.url))
        for job in JOBS:
            yield from _two_against_one(job, one_cpu, bench, least=min(1.6, 0.85 * ceiling))


def _two_against_one(job: str, one_cpu: Bench, bench: Bench, least: float) -> Iterator[Line]:
    name, family, search, pairs = JOBS[job]
    alone, shared = (
        partial(each.paper, each.upload(name), family, repeats=1, **search)
        for each in (one_cpu, bench)
    )
    runs, used = [], Counter()
    for _ in range(pairs):  # in turn, so that a slow spell of the machine falls on both
        seconds = alone().seconds
        used.subtract(cpu_seconds(bench))
        runs.append((seconds, shared().seconds))
        used.update(cpu_seconds(bench))
    one, two = np.median(runs, axis=0)
    gain, share = one / two, (used["archive"] + used["runner"]) / used["island"]
    found = f"{gain:.2f}×: {one:.2f} s, then {two:.2f} s"
    yield Line(f"two CPUs against one, {job}", found, f"{least:.2f}×", gain >= least)
    parts = ", ".join(f"{role} {cpu / pairs:.2f} s" for role, cpu in used.items())
    yield Line(f"serial share, {job}", f"{share:.1%}: {parts}", "15%", share <= 0.15)
    gains = (f"{(1 + share) / (share + 1 / cores):.1f}×" for cores in (16, 64))
    yield Line(f"projected to 16 and 64 cores, {job}", " and ".join(gains))


def repeated_work(bench: Bench) -> Iterator[Line]:
    """Every island actor indexes the whole front, and finds the neighbours, for itself."""
    for name in PAPER_SETS:
        spec = JobSpec.model_validate(
            {
                "data": {"dataset": name, "target": "class"},
                "family": {"name": "knn"},
                "search": {"preset": "paper"},
            }
        )
        job = resolve(spec, {name: Table.from_frame(pd.read_csv(bench.path(name)))}, Limits())
        one, four = (min(_islands_seconds(job, n) for _ in range(3)) for n in (1, 4))
        measure = f"islands' work that each further actor repeats, paper knn on {name}"
        yield Line(measure, f"{(four - one) / 3 / one:.0%} of {one:.1f} s")


def _islands_seconds(job: Any, actors: int) -> float:
    """With the four islands grouped as that many actors would hold them, all in this process."""
    archive, each = CentralArchive(make_problem(*job)), 4 // actors
    groups = [IslandGroup(make_problem(*job), range(at, at + each)) for at in range(0, 4, each)]
    schedule = Schedule.of(archive.problem)
    updates, seconds = deque(archive.opening_updates()), 0.0
    while (
        this := schedule.next_round(archive.statistics.rounds, archive.statistics.generations)
    ).generations:
        update, started = updates.popleft(), time.process_time()
        results = [group.run(this, update) for group in groups]
        seconds += time.process_time() - started
        updates.append(archive.merge(results))
    return seconds


def cpu_seconds(bench: Bench) -> dict[str, float]:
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
        one, two = np.median([(seconds(1), seconds(2)) for _ in range(9)], axis=0)
    return 2 * one / two
