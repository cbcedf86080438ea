"""How often limits hold under default settings, on the kinds of data that people bring.

    python -m benchmarks.defaults FOLDER [PART ...] [--trials N]

The folder holds insurance.scores.csv, and delays.parquet: flights in order of their date `when`,
with the label `y`. Every limit is on the share of class 1 that is missed, at 95% confidence.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit, logit, ndtr, ndtri
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Line, run_parts
from benchmarks.local_jobs import run
from skerry import InvalidInput, LimitsUnmet, TunedDecisionClassifier
from skerry_engine.data.table import Table
from skerry_engine.selection import select
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection

Draw = Callable[[np.random.Generator], pd.DataFrame]  # rows whose last column is the label `y`
Predict = Callable[[pd.DataFrame], np.ndarray]

SHIFT = np.array([1, 0.8, 0.6, 0.4, 0])


def frame(x: np.ndarray, y: np.ndarray, **beside: Any) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(**beside, y=y)


def plain(
    n_rows: int, rng: np.random.Generator, share: float = 0.3, gap: float = 1
) -> pd.DataFrame:
    y = (rng.random(n_rows) < share) * 1
    return frame(rng.normal(size=(n_rows, 5)) + gap * SHIFT * y[:, None], y)


def patients(n_patients: int, rng: np.random.Generator, visits: int = 10) -> pd.DataFrame:
    """Each visit is its patient's features plus a little noise."""
    rows = plain(n_patients, rng, 0.5).loc[np.repeat(np.arange(n_patients), visits)]
    x = rows.iloc[:, :-1].to_numpy() + rng.normal(0, 0.2, (len(rows), 5))
    return frame(x, rows.y.to_numpy(), patient_id=rows.index)


def purchases(n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """In date order, by the same 150 customers. Each has a leaning, and an age that tells them."""
    leaning, age = np.random.default_rng(0).normal(size=(2, 150))
    customer, x = rng.integers(150, size=n_rows), rng.normal(size=(n_rows, 2))
    y = (x @ [1, 0.6] + leaning[customer] + rng.normal(size=n_rows) > 1) * 1
    when = pd.date_range("2025-01-01", periods=n_rows, freq="5h")
    return frame(np.column_stack([x, age[customer]]), y, customer_id=customer, when=when)


def oversampled(rng: np.random.Generator) -> pd.DataFrame:
    rows = plain(800, rng, 0.2)
    extra = rows[rows.y == 1].sample(len(rows) - 2 * rows.y.sum(), replace=True, random_state=rng)
    return pd.concat([rows, extra], ignore_index=True)


def missed(most: float) -> list[dict[str, Any]]:
    return [{"true": 1, "max": most}]


def job(family: str, generations: int, rows: pd.DataFrame, most: float) -> Predict:
    outcome = run(rows, family, search={"generations": generations}).outcome
    predictor = select(outcome, Selection(limits=missed(most)))[1]
    return lambda fresh: np.array(predictor.predict(Table.from_frame(fresh)))


def wrapped(estimator: Any, rows: pd.DataFrame, most: float) -> Predict:
    """The column `patient_id` goes to `groups`, and `weight` to `sample_weight`."""
    names = [name for name in rows if name.startswith("x")]
    model = TunedDecisionClassifier(estimator, limits=missed(most))
    model.fit(rows[names], rows.y, rows.get("weight"), groups=rows.get("patient_id"))
    return lambda fresh: model.predict(fresh[names])


def held(
    name: str, draw: Draw, fit: Callable, most: float, fresh: pd.DataFrame, trials: int
) -> Line:
    found = []
    for trial in range(trials):
        try:
            decisions = fit(draw(np.random.default_rng(trial)), most)(fresh)
        except (LimitsUnmet, Refusal) as refusal:
            if refusal.code != "limits_unmet":
                raise
            continue
        found.append((1 - decisions[fresh.y == 1].mean(), decisions[fresh.y == 0].mean()))
    misses, false_alarms = np.reshape(found, (-1, 2)).T
    text = (
        f"held in {np.sum(misses <= most)} of {len(found)}, {trials - len(found)} refused; "
        f"{misses.mean():.1%} missed, {false_alarms.mean():.1%} false alarms"
    )
    return Line(f"{name}, at most {most:.0%}", text, "93%", np.mean(misses <= most) >= 0.93)


def population(draw: Callable, n: int = 30_000, **options: Any) -> pd.DataFrame:
    return draw(n, np.random.default_rng(2**20), **options)


def insurance(folder: Path) -> pd.DataFrame:
    rows = pd.read_csv(folder / "insurance.scores.csv")
    return pd.DataFrame({"x": rows["yes"], "y": (rows["class"] == "yes") * 1})


def dates(folder: Path, trials: int | None) -> Iterator[Line]:
    """Two months to train on and the next to score, from January to December."""
    flights = pd.read_parquet(folder / "delays.parquet")
    month = pd.to_datetime(flights["when"]).dt.month
    for name in ("in date order", "shuffled"):
        misses, false_alarms = [], []
        for first in range(1, 11):
            rows = flights[month.isin([first, first + 1])].sample(4_000, random_state=first)
            predict = job(
                "gradient_boosting", 4, rows if name == "shuffled" else rows.sort_index(), 0.1
            )
            later = flights[month == first + 2]
            flagged = predict(later)
            misses.append(1 - flagged[later.y == 1].mean())
            false_alarms.append(flagged[later.y == 0].mean())
        count = np.sum(np.array(misses) <= 0.1)
        rates = f"{np.mean(misses):.1%} missed, {np.mean(false_alarms):.1%} false alarms"
        found = f"held in {count} of 10; {rates}"
        yield Line(f"flights {name}, at most 10%", found, "8 of 10", count >= 8)


def groups(folder: Path, trials: int | None) -> Iterator[Line]:
    fresh, forest = population(patients, visits=1), RandomForestClassifier(30, random_state=0)
    yield held(
        "a repeated id, knn job",
        partial(patients, 200),
        partial(job, "knn", 24),
        0.05,
        fresh,
        trials or 40,
    )
    for name, model in (("forest", forest), ("linear model", LogisticRegression())):
        yield held(
            f"groups, {name}",
            partial(patients, 300, visits=5),
            partial(wrapped, model),
            0.05,
            fresh,
            trials or 200,
        )
    yield held("copies, forest", oversampled, partial(wrapped, forest), 0.1, fresh, trials or 200)


def returning(folder: Path, trials: int | None) -> Iterator[Line]:
    name, fit = "dated rows of ids that come back, boosting", partial(job, "gradient_boosting", 4)
    yield held(name, partial(purchases, 2_000), fit, 0.1, population(purchases), trials or 100)


def coarse(folder: Path, trials: int | None) -> Iterator[Line]:
    fresh, tree = (
        population(plain),
        partial(wrapped, DecisionTreeClassifier(max_depth=3, random_state=0)),
    )
    for n_rows in (1_000, 3_000):
        yield held(
            f"a tree of depth 3, {n_rows:,} rows",
            partial(plain, n_rows),
            tree,
            0.1,
            fresh,
            trials or 200,
        )
    yield held(
        "a tree job", partial(plain, 2_000), partial(job, "tree", 8), 0.1, fresh, trials or 40
    )


def others(folder: Path, trials: int | None) -> Iterator[Line]:
    scores, linear = insurance(folder), partial(wrapped, LogisticRegression())

    def thinned(n_rows: int, rng: np.random.Generator) -> pd.DataFrame:
        rows = scores.sample(n_rows, replace=True, random_state=rng)
        rows = rows.assign(weight=np.where(rows.x < 0.5, 20, 1))
        return rows[rng.random(n_rows) < 1 / rows.weight]

    def by_feature(rng: np.random.Generator) -> pd.DataFrame:
        return plain(1_000, rng).sort_values("x0")

    n, given = trials or 200, partial(wrapped, "precomputed")
    for n_rows in (2_000, 6_000):
        yield held(
            f"scarce heavy rows, of {n_rows:,}", partial(thinned, n_rows), given, 0.05, scores, n
        )
    booster = partial(wrapped, LGBMClassifier(n_estimators=20, num_leaves=8, verbose=-1, n_jobs=1))
    yield held("rows sorted by a feature, LightGBM", by_feature, booster, 0.1, population(plain), n)
    rare = {"share": 0.02, "gap": 2}
    yield held(
        "a limit alone, 2% positives",
        partial(plain, 5_000, **rare),
        linear,
        0.3,
        population(plain, 200_000, **rare),
        n,
    )


def tidy(folder: Path, trials: int | None) -> Iterator[Line]:
    fresh, n = population(plain), trials or 200
    for name, model, n_rows in (
        ("logistic regression", LogisticRegression(), 1_000),
        ("seventy positives", LogisticRegression(), 233),
        ("SVC", SVC(), 500),
    ):
        yield held(name, partial(plain, n_rows), partial(wrapped, model), 0.1, fresh[:10_000], n)
    tied = insurance(folder).round(1)
    yield held(
        "tied scores",
        lambda rng: tied.sample(1_500, random_state=rng),
        partial(wrapped, "precomputed"),
        0.1,
        tied,
        n,
    )


def scored(
    n_rows: int, rng: np.random.Generator, drift: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Calibrated scores and their labels. A `drift` lowers the scores of class 1."""
    y = (rng.random(n_rows) < 0.3) * 1
    return expit(2 * (rng.normal(size=n_rows) + (2 - drift) * y - 1) + np.log(3 / 7)), y


def audits(folder: Path, trials: int | None) -> Iterator[Line]:
    verdicts: dict[str, Counter] = {}
    wrong: Counter = Counter()
    estimates, retuned = [], []
    for trial in range(n := trials or 200):
        rng = np.random.default_rng(trial)
        own = scored(3_000, rng)
        model = TunedDecisionClassifier("precomputed", limits=missed(0.1)).fit(*own)
        (p, y), (same_p, same_y) = scored(20_000, rng, 0.65), scored(5_000, rng)
        is_flagged, was_flagged = model.predict(p) == 1, model.predict(same_p) == 1
        some = np.where(is_flagged | (rng.random(len(y)) < 0.05), y, np.nan)
        cases = {
            "after a drift, the flagged rows and 5% of the others": (p, some, ["confirmed"]),
            "only the flagged rows have labels": (
                p,
                np.where(is_flagged, y, np.nan),
                ["confirmed"],
            ),
            "only the flagged rows are given": (p[is_flagged], y[is_flagged], ["confirmed"]),
            "only the approved rows have labels": (
                same_p,
                np.where(was_flagged, np.nan, same_y),
                ["broken"],
            ),
            "the model's own rows": (*own, ["confirmed", "broken"]),
        }
        for name, (*rows, mistaken) in cases.items():
            audit = model.audit(*rows)
            verdicts.setdefault(name, Counter())[audit.verdict or "no verdict"] += 1
            wrong[name] += audit.verdict in mistaken
        estimates.append((model.audit(p, some).limits[0].test.value, 1 - is_flagged[y == 1].mean()))
        try:
            later_p, later_y = scored(50_000, rng, 0.65)
            retuned.append(1 - model.retune(p, some).predict(later_p)[later_y == 1].mean() <= 0.1)
        except InvalidInput:
            continue
    for name, counts in verdicts.items():
        found = ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common())
        yield Line(f"audit: {name}", found, "none wrong", not wrong[name])
    yield Line(
        "audit: misses after that drift",
        "{:.1%}, and truly {:.1%}".format(*np.mean(estimates, axis=0)),
    )
    found = f"held in {sum(retuned)} of {len(retuned)}, {n - len(retuned)} refused"
    yield Line("retune on those labels", found, "93%", np.mean(retuned) >= 0.93)


def nightly(folder: Path, trials: int | None) -> Iterator[Line]:
    """A rule is tuned on 10,000 rows, and audited on 1,000 a night, 300 of them positive."""
    alarms, nights = [], []
    for trial in range(trials or 200):
        rng = np.random.default_rng(trial)
        model = TunedDecisionClassifier("precomputed", limits=missed(0.1)).fit(*scored(10_000, rng))
        cut = (logit(model.report_.threshold) - np.log(3 / 7)) / 2 - 1
        if ndtr(cut) > 0.1:
            continue  # this rule does not hold, so an alarm is not false

        def is_broken(drift: float, model: Any = model, rng: Any = rng) -> bool:
            return model.audit(*scored(1_000, rng, drift)).verdict == "broken"

        alarms.append(any(is_broken(0) for _ in range(90)))
        doubling = ndtri(2 * ndtr(cut)) - cut
        nights.append(next((night for night in range(1, 91) if is_broken(doubling)), 90))
    yield Line(
        "a false alarm within 90 nights",
        f"{sum(alarms)} of {len(alarms)} runs",
        "5%",
        np.mean(alarms) <= 0.05,
    )
    found = f"median {np.median(nights):g}, at most {max(nights)}"
    yield Line("nights to catch a doubled rate", found, "3", np.median(nights) <= 3)


PARTS = {
    part.__name__: part
    for part in (dates, groups, returning, coarse, others, tidy, audits, nightly)
}

if __name__ == "__main__":
    run_parts("defaults", __doc__, PARTS)
