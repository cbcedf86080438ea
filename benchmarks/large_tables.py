"""Large tables with a rare class: against LightGBM by hand and FLAML, and as the rows grow.

    python -m benchmarks.large_tables FOLDER [PART ...] [--trials N]

The folder holds flights.train.parquet and flights.test.parquet, with the label `late` last.
"""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit, ndtr
from sklearn.metrics import average_precision_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.defaults import Predict, held, missed, plain
from benchmarks.harness import Bench, Line, run_parts
from benchmarks.local_jobs import run
from benchmarks.parallel import cpu_seconds
from benchmarks.scale import peak_gigabytes
from benchmarks.server_process import ServerProcess
from skerry import Client
from skerry_engine.data.table import Table
from skerry_engine.families.boosting import GradientBoosting
from skerry_engine.families.registry import family_class
from skerry_engine.selection import select
from skerry_schema.selections import Selection

MISSED = 0.2  # the limit on the share of positives that is not flagged


def flights(folder: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    train, test = (pd.read_parquet(folder / f"flights.{s}.parquet") for s in ("train", "test"))
    return train, test


def payments(n_rows: int, seed: int) -> pd.DataFrame:
    """Made up, with 0.3% positives: 20 numbers of which 7 matter, and two categories."""
    rng = np.random.default_rng(seed)
    x, shop, region = rng.normal(size=(20, n_rows)), *rng.integers([[60], [8]], size=(2, n_rows))
    unknown = rng.random(n_rows) < 0.08
    risk = 0.9 * x[0] + 0.7 * x[1] * x[2] + 1.5 * (x[3] > 1) * (x[4] < 0) + 0.6 * np.abs(x[5])
    risk += 0.8 * np.sin(2 * x[6]) + 0.6 * np.sin(shop) + 0.7 * (region == 0) + unknown
    x[7, unknown] = np.nan
    rows = pd.DataFrame(x.T).add_prefix("x")
    for name, codes in (("shop", shop), ("region", region)):
        rows[name] = pd.Categorical(np.char.add(name, codes.astype(str)))
    return rows.assign(fraud=(rng.random(n_rows) < expit(risk - 7.7)) * 1)


def against_lightgbm(folder: Path, trials: int | None) -> Iterator[Line]:
    yield from _side_by_side("flights", *flights(folder))
    yield from _side_by_side("payments", payments(400_000, 0), payments(400_000, 1))


def _side_by_side(name: str, train: pd.DataFrame, test: pd.DataFrame) -> Iterator[Line]:
    """LightGBM's threshold misses just the limit's share out of fold, with no confidence."""
    x, y, queries, truth = (
        train.iloc[:, :-1],
        train.iloc[:, -1],
        test.iloc[:, :-1],
        test.iloc[:, -1],
    )

    def rule(flags: np.ndarray) -> str:
        return f"{flags.mean():.1%} (misses {1 - flags[truth == 1].mean():.1%})"

    started = time.process_time()
    peer = LGBMClassifier(n_estimators=300, learning_rate=0.05, reg_lambda=10, n_jobs=1, verbose=-1)
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    out_of_fold = cross_val_predict(peer, x, y, cv=folds, method="predict_proba")[:, 1]
    scores = peer.fit(x, y).predict_proba(queries)[:, 1]
    theirs = scores >= np.quantile(out_of_fold[y == 1], MISSED)
    by_hand, their_seconds = average_precision_score(truth, scores), time.process_time() - started

    started = time.process_time()
    outcome, table = run(train, "gradient_boosting", test).outcome, Table.from_frame(queries)
    bounded = select(outcome, Selection(limits=missed(MISSED)))[1]
    seconds = time.process_time() - started
    estimated = select(outcome, Selection(limits=missed(MISSED), confidence=None))[1]
    precision = outcome.result.best_model.figures["test"]["average_precision"]

    yield Line(f"{name}: positives", f"{y.sum():,} of {len(y):,}")
    found = f"{precision:.4f}; LightGBM {by_hand:.4f}"
    yield Line(f"{name}: test average precision", found, "no lower", precision >= by_hand)
    for how, predictor in (("at 95% confidence", bounded), ("as an estimate", estimated)):
        ours = np.array(predictor.predict(table)) == 1
        found = f"{rule(ours)}; LightGBM {rule(theirs)}"
        yield Line(f"{name}: flagged, limit {how}", found, "no more", ours.sum() <= theirs.sum())
    found = f"{seconds:.0f} s; LightGBM {their_seconds:.0f} s"
    yield Line(f"{name}: CPU time", found, "1.5×", seconds <= 1.5 * their_seconds)
    automatic, spent = _flaml(x, y, queries, seconds)
    found = f"{(flaml := average_precision_score(truth, automatic)):.4f} in {spent:.0f} s"
    yield Line(f"{name}: FLAML's average precision", found, "no higher", flaml <= precision)


def _flaml(
    x: pd.DataFrame, y: pd.Series, queries: pd.DataFrame, seconds: float
) -> tuple[np.ndarray, float]:
    """Its scores, and the CPU seconds that it took. The clock that it reads is made the CPU's."""
    from flaml import AutoML

    automl = AutoML(metric="ap", estimator_list=["lgbm"], n_jobs=1, seed=0, verbose=0)
    started = time.process_time()
    with patch("time.time", time.process_time):
        automl.fit(x, y, time_budget=seconds)
    return automl.predict_proba(queries)[:, 1], time.process_time() - started


@contextmanager
def _server(cpus: int) -> Iterator[Bench]:
    with tempfile.TemporaryDirectory() as name, ServerProcess(Path(name), max_cpus=cpus) as server:
        bench = Bench(server.wait_until_ready(), Client(server.url, timeout=600), None, Path(name))
        bench.run(payments(3_000, 0), "gradient_boosting", "fraud", search={"generations": 4})
        time.sleep(10)  # for its spare actors and its workers to start
        yield bench


def many_scores(folder: Path, trials: int | None) -> Iterator[Line]:
    """A positive's margin is normal about 4, so a threshold's true miss rate is known."""
    rng = np.random.default_rng(0)
    y = (rng.random(2_000_000) < 0.001) * 1
    with _server(2) as bench:
        data = bench.client.upload({"1": rng.normal(4 * y), "class": y})
        timed, seconds = bench.run(data, "scores"), []
        for most in (0.02, 0.01, 0.015, 0.03, 0.05, 0.1):
            started = time.perf_counter()
            timed.job.preview(limits=missed(most))
            seconds.append(time.perf_counter() - started)
        model, grid = timed.job.select(limits=missed(0.01)), np.linspace(0, 4, 4001)
        threshold = grid[np.argmax(np.array(model.predict({"1": grid})) == 1)]
    yield Line("two million scores", f"{timed.result.rows}, in {timed.seconds:.0f} s")
    found = f"{ndtr(threshold - 4):.2%}, with {ndtr(-threshold):.1%} false alarms"
    yield Line("true share missed", found, "1%", ndtr(threshold - 4) <= 0.01)
    found = f"{seconds[0]:.2f} s, then {max(seconds[1:]):.2f} s at most"
    yield Line("previews", found, "1 s after the first", max(seconds[1:]) < 1)


def tenfold(folder: Path, trials: int | None) -> Iterator[Line]:
    """Each flight ten times, at other minutes and temperatures so that none is a copy."""

    def grown(rows: pd.DataFrame) -> pd.DataFrame:
        rows, rng = pd.concat([rows] * 10, ignore_index=True), np.random.default_rng(0)
        for name in ("sched_dep_time", "sched_arr_time", "temp"):
            rows[name] += rng.integers(-10, 11, len(rows))
        return rows

    few = flights(folder)
    with _server(2) as bench:
        short = _job(bench, *few)()
        long_job = _job(bench, *map(grown, few))
        with peak_gigabytes(bench) as peak:
            long = long_job()
            of_the_job = peak[0]
            started = time.perf_counter()
            long.job.select(limits=missed(MISSED))
            selecting = time.perf_counter() - started
            long.job.preview(limits=missed(MISSED / 2))
            previewing = time.perf_counter() - started - selecting
    for clock, (a, b) in {
        "time": (short.seconds, long.seconds),
        "islands' CPU time": (each.result.usage.island_cpu_seconds for each in (short, long)),
    }.items():
        found = f"{b / a:.1f}×: {a:.0f} s, then {b:.0f} s"
        yield Line(f"ten times the rows: {clock}", found, "12×", b <= 12 * a)
    yield Line("the job's memory", f"{of_the_job:.1f} GB", "6 GB", of_the_job < 6)
    yield Line("memory, with a selection after it", f"{peak[0]:.1f} GB")
    yield Line("that selection, and then a preview", f"{selecting:.0f} s, {previewing:.1f} s")


def _job(bench: Bench, train: pd.DataFrame, test: pd.DataFrame) -> Callable:
    data, held_out = bench.client.upload(train), bench.client.upload(test)
    return partial(bench.run, data, "gradient_boosting", "late", test_dataset=held_out)


def serial_share(folder: Path, trials: int | None) -> Iterator[Line]:
    """The CPU time of the archive actor and of the whole server process, over the islands'."""
    with _server(2) as bench:
        job, used = _job(bench, *flights(folder)), Counter()
        used.subtract(cpu_seconds(bench))
        seconds = job().seconds
        used.update(cpu_seconds(bench))
    share = (used["archive"] + used["runner"]) / used["island"]
    parts = ", ".join(f"{role} {cpu:.2f} s" for role, cpu in used.items())
    yield Line("serial share", f"{share:.1%}: {parts}; {seconds:.1f} s in all", "3%", share <= 0.03)


def two_cpus(folder: Path, trials: int | None) -> Iterator[Line]:
    """In turn, so that a slow spell of the machine falls on all four."""
    with _server(1) as one, _server(2) as two, ProcessPoolExecutor(2) as pool:

        def fits(copies: int) -> float:
            started = time.perf_counter()
            list(pool.map(_fit, range(copies)))
            return time.perf_counter() - started

        jobs = [_job(bench, *flights(folder)) for bench in (one, two)]
        fits(2)
        runs = [[*(job().seconds for job in jobs), fits(1), fits(2)] for _ in range(trials or 3)]
    alone, shared, one_fit, two_fits = np.median(runs, axis=0)
    gain, ceiling = alone / shared, 2 * one_fit / two_fits
    yield Line("two independent processes against one", f"{ceiling:.2f}×")
    found = f"{gain:.2f}×: {alone:.1f} s, then {shared:.1f} s"
    yield Line("two CPUs against one", found, f"{0.9 * ceiling:.2f}×", gain >= 0.9 * ceiling)


def _fit(seed: int) -> None:
    rows = payments(200_000, seed)
    params = {each.name: each.start for each in GradientBoosting.hypers} | {"rounds": 200}
    x = rows.iloc[:, :20].fillna(0).to_numpy()
    GradientBoosting(2).fit(params, x, rows.fraud.to_numpy(), seed)


def limits_on_a_sample(folder: Path, trials: int | None) -> Iterator[Line]:
    """So that trials are quick, the search's sample is cut to 1,000 of 6,000 search rows."""

    def fit(family: str, rows: pd.DataFrame, most: float) -> Predict:
        with patch.object(family_class(family), "max_rows", 1_000):
            outcome = run(rows, family, search={"generations": 6}).outcome
        assert outcome.dataset.sample is not None
        predictor = select(outcome, Selection(limits=missed(most)))[1]
        return lambda fresh: np.array(predictor.predict(Table.from_frame(fresh)))

    fresh = plain(40_000, np.random.default_rng(2**20), share=0.5)
    for family in ("gradient_boosting", "mlr", "knn", "svm"):
        draw = partial(plain, 8_000, share=0.04)
        yield held(family, draw, partial(fit, family), MISSED, fresh, trials or 100)


if __name__ == "__main__":
    parts = (against_lightgbm, many_scores, tenfold, serial_share, two_cpus, limits_on_a_sample)
    run_parts("large_tables", __doc__, {part.__name__: part for part in parts})
