"""Margins on a regression, beside LightGBM's quantile objective and MAPIE's conformal bound.

    python -m benchmarks.regressions FOLDER [PART ...] [--trials N]

The folder holds abalone_rings.train.csv and abalone_rings.test.csv and, in decisions/, ames.csv,
diamonds.csv and delays.parquet. It needs lightgbm and mapie.
"""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from mapie.conformity_scores import AbsoluteConformityScore
from mapie.regression import SplitConformalRegressor
from scipy.stats import binom
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, cross_val_predict, train_test_split

from benchmarks.harness import Line, run_parts
from skerry import LimitsUnmet, TunedDecisionRegressor

SETS = ("ames", "diamonds", "abalone_rings")
SERIES = "late flights by hour"
TARGETS = {3: 0.99, 9: 0.93}
SETTINGS: dict[str, dict[str, Any]] = {
    "defaults": {},
    "300 trees at 0.05": {"n_estimators": 300, "learning_rate": 0.05},
}
SHORT = {"objective": "under_share", "max": 0.1}
DRAWN = 2_000


@cache
def load(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    if name == SERIES:
        return _late_flights(folder)
    if name == "abalone_rings":
        X = pd.concat(pd.read_csv(folder / f"{name}.{part}.csv") for part in ("train", "test"))
    else:
        X = pd.read_csv(folder / "decisions" / f"{name}.csv")
    y = X.pop("price" if name == "diamonds" else "target").to_numpy(float)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X.reset_index(drop=True), np.exp(y) if name == "ames" else y


def _late_flights(folder: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """The late flights of each hour, from its flights, the clock and the hours before."""
    flights = pd.read_parquet(folder / "decisions" / "delays.parquet")
    hours = flights.groupby("when").agg(
        late=("y", "sum"), flights=("y", "size"), hour=("hour", "min")
    )
    late = hours.pop("late")
    hours["weekday"] = hours.index.day_of_week
    for span in (1, 3, 18):
        hours[f"share_{span}"] = (
            late.rolling(span).sum() / hours.flights.rolling(span).sum()
        ).shift()
    return hours[18:], late[18:].to_numpy(float)


def splits(folder: Path, name: str, n: int) -> Iterator[list[Any]]:
    """At random, with up to 4,000 training rows; or each tenth of a series' second half."""
    X, y = load(folder, name)
    for at in range(n):
        if name == SERIES:
            start, stop = (int(len(y) * (1 + k / n) / 2) for k in (at, at + 1))
            yield [X[:start], X[start:stop], y[:start], y[start:stop]]
        else:
            yield train_test_split(X, y, train_size=min(4_000, len(y) * 3 // 4), random_state=at)


def lightgbm(**options: Any) -> LGBMRegressor:
    return LGBMRegressor(verbose=-1, n_jobs=1, **options)


def cost(y: np.ndarray, predicted: np.ndarray, under: float) -> float:
    return float(np.maximum(under * (y - predicted), predicted - y).mean())


def costs(folder: Path, trials: int | None) -> Iterator[Line]:
    """Test cost over that of the quantile objective, with the same settings for both models."""
    for title, settings in SETTINGS.items():
        ratios: dict[tuple[str, int], list[float]] = {}
        for name in (*SETS, SERIES):
            for X, X_test, y, y_test in splits(folder, name, trials or (5 if settings else 10)):
                for under in TARGETS:
                    tuned = TunedDecisionRegressor(lightgbm(**settings), under_cost=under)
                    peer = lightgbm(objective="quantile", alpha=under / (under + 1), **settings)
                    ours, theirs = (
                        cost(y_test, m.fit(X, y).predict(X_test), under) for m in (tuned, peer)
                    )
                    ratios.setdefault((name, under), []).append(ours / theirs)
        for under, target in TARGETS.items():
            by_set = np.array([ratios[name, under] for name in SETS])
            mean, error = (
                by_set.mean(),
                np.sqrt(by_set.var(axis=1, ddof=1).sum() / by_set.shape[1]) / 3,
            )
            each = ", ".join(
                f"{name} {np.mean(ratios[name, under]):.3f}" for name in (*SETS, SERIES)
            )
            found = f"{mean:.3f} ± {error:.3f} ({each})"
            yield Line(f"Cost at {under} : 1, {title}", found, f"≤ {target}", mean <= target)


@cache
def population(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Every row's prediction by a model that was not fitted on it, and its target."""
    X, y = load(folder, name)
    return cross_val_predict(lightgbm(), X, y, cv=KFold(5, shuffle=True, random_state=0)), y


class _Given(DummyRegressor):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return X[:, 0]


def conformal(p: np.ndarray, y: np.ndarray, new: np.ndarray, shares: Any) -> np.ndarray:
    """(n_shares, n_new): MAPIE's upper bounds, each meant to be too low on that share of rows."""
    mapie = SplitConformalRegressor(
        _Given().fit(p[:, None], y),
        confidence_level=[1 - 2 * share for share in shares],
        conformity_score=AbsoluteConformityScore(sym=False),
    )
    return mapie.conformalize(p[:, None], y).predict_interval(new[:, None])[1][:, 1].T


def limit(folder: Path, trials: int | None) -> Iterator[Line]:
    """A trial draws rows with replacement, sets the bound on them, and scores it on all rows."""
    safe = binom.ppf(0.05, DRAWN, 0.1) / DRAWN  # at which MAPIE's bound holds as often as ours
    for name in SETS:
        (p, y), rng, found = population(folder, name), np.random.default_rng(0), []
        for _ in range(trials or 200):
            rows = rng.integers(len(y), size=DRAWN)
            tuned = TunedDecisionRegressor("precomputed", limits=[SHORT], independent_rows=True)
            ours = tuned.fit(p[rows], y[rows]).predict(p)
            bounds = np.vstack([ours, conformal(p[rows], y[rows], p, [safe, 0.1])])
            found.append([(bounds < y).mean(axis=1), (bounds - y).clip(min=0).mean(axis=1)])
        shares, overs = np.transpose(found, (1, 2, 0))
        held, share, over = (shares <= 0.1).mean(axis=1), shares.mean(axis=1), overs.mean(axis=1)
        yield Line(
            f"{name}: under_share ≤ 10% held",
            f"{held[0]:.1%}, at {share[0]:.2%}",
            "≥ 93%",
            held[0] >= 0.93,
        )
        for at, title in ((1, "the same share"), (2, "10%")):
            text = f"{over[0] / over[at]:.3f}; MAPIE held {held[at]:.1%}, at {share[at]:.2%}"
            target = ("≤ 1", over[0] <= over[at]) if at == 1 else ()
            yield Line(f"{name}: mean_over against MAPIE's at {title}", text, *target)


def mean_limit(folder: Path, trials: int | None) -> Iterator[Line]:
    """The same trials for `mean_under`, at a quarter of the model's own."""
    for name in SETS:
        (p, y), rng, held = population(folder, name), np.random.default_rng(0), []
        limits = [{"objective": "mean_under", "max": (y - p).clip(min=0).mean() / 4}]
        for _ in range(trials or 200):
            rows = rng.integers(len(y), size=DRAWN)
            tuned = TunedDecisionRegressor("precomputed", limits=limits, independent_rows=True)
            short = (y - tuned.fit(p[rows], y[rows]).predict(p)).clip(min=0)
            held.append(short.mean() <= limits[0]["max"])
        yield Line(f"{name}: a limit on mean_under held", f"{np.mean(held):.1%}")


def group_limit(folder: Path, trials: int | None) -> Iterator[Line]:
    """The same trials for `under_share` in each group, with a margin for each."""
    options = {"limits": [SHORT | {"each_group": True}], "by": "group", "rule_by_group": True}
    for name, column in zip(SETS, ("Central_Air", "color", "sex"), strict=True):
        (p, y), groups = population(folder, name), load(folder, name)[0][column].to_numpy()
        rng, held = np.random.default_rng(0), []
        for _ in range(trials or 200):
            rows = rng.integers(len(y), size=DRAWN)
            tuned = TunedDecisionRegressor("precomputed", independent_rows=True, **options)
            tuned.fit(p[rows], y[rows], columns={"group": groups[rows]})
            is_short = pd.Series(tuned.predict(p, columns={"group": groups}) < y)
            held.append(is_short.groupby(groups).mean().max() <= 0.1)
        yield Line(f"{name}: under_share held in each {column}", f"{np.mean(held):.1%}")


def series(folder: Path, trials: int | None) -> Iterator[Line]:
    """The limit on the next stretch of a time series, which need not be like the last."""
    shares = []
    for X, X_test, y, y_test in splits(folder, SERIES, trials or 10):
        try:
            ours = TunedDecisionRegressor(lightgbm(), limits=[SHORT]).fit(X, y)
        except LimitsUnmet:
            continue
        peer = lightgbm(objective="quantile", alpha=0.9).fit(X, y)
        shares.append([(each.predict(X_test) < y_test).mean() for each in (ours, peer)])
    for title, own in zip(
        ("under_share ≤ 10%", "the 0.9 quantile"), np.transpose(shares), strict=True
    ):
        found = f"{own.mean():.1%} too low; within 10% in {(own <= 0.1).sum()} of {len(own)}"
        yield Line(f"{SERIES}: {title}", found)


def speed(folder: Path, trials: int | None) -> Iterator[Line]:
    rng = np.random.default_rng(0)
    p, columns = rng.uniform(1, 40, 100_000), {"group": rng.integers(30, size=100_000)}
    by_group = {"limits": [SHORT | {"each_group": True}], "by": "group", "rule_by_group": True}
    kinds = {"costs": {"under_cost": 9}, "a limit": {"limits": [SHORT]}, "30 groups": by_group}
    for title, options in kinds.items():
        y, started = rng.normal(p, p / 5), time.process_time()
        TunedDecisionRegressor("precomputed", **options).fit(p, y, columns=columns)
        yield Line(f"100,000 rows, {title}", f"{time.process_time() - started:.1f} CPU s")


if __name__ == "__main__":
    parts = (costs, limit, mean_limit, group_limit, series, speed)
    run_parts("regressions", __doc__, {part.__name__: part for part in parts})
