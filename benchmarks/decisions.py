"""Review queues, groups, amounts and aims, beside what a practitioner would use instead.

    python -m benchmarks.decisions FOLDER [PART ...] [--trials N]

The folder holds diamonds.scores.csv and insurance.scores.csv, each a model's probabilities with the
label in `class`, and credit.csv. A trial draws rows with replacement, chooses a rule on them, and
scores it on the whole file.
"""

import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import beta
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.model_selection import TunedThresholdClassifierCV, train_test_split

from benchmarks.harness import Line, run_parts
from skerry_engine.data.table import Table
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.solve import Solution
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.search.in_process import run_in_process
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.select import select, solution_of
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.selections import Selection
from skerry_schema.specs import JobSpec

REVIEW_LIMITS = [
    {"true": "Very Good", "predicted": "Ideal", "max": 0.08},
    {"true": "Good", "predicted": "Very Good", "max": 0.08},
    {"true": "Premium", "predicted": "Ideal", "max": 0.05},
    {"objective": "error_rate", "max": 0.12},
]
REVIEWED = {"objective": "predicted_share", "class": "review"}
FEWEST_REVIEWS = {"actions": {"review": 0}, "aim": REVIEWED}
RECALL_GAP = {"objective": "recall", "class": "yes", "max_gap": 0.08}
MISSES = {"true": "yes", "max": 0.15}
RECALL = {"objective": "recall", "class": "yes"}
# A kind of limit: the file, the selection, and the column of weights if there is one.
KINDS: dict[str, tuple[str, dict[str, Any], str | None]] = {
    "an action's share": (
        "insurance",
        {"actions": {"review": 0}, "limits": [REVIEWED | {"max": 0.1}]},
        None,
    ),
    "selective_error": (
        "insurance",
        FEWEST_REVIEWS | {"limits": [{"objective": "selective_error", "max": 0.1}]},
        None,
    ),
    "each_group": (
        "insurance",
        {"method": "min_cost", "by": "region", "limits": [MISSES | {"each_group": True}]},
        None,
    ),
    "each_group, rule by group": (
        "insurance",
        {
            "method": "min_cost",
            "by": "region",
            "rule_by_group": True,
            "limits": [MISSES | {"each_group": True}],
        },
        None,
    ),
    "max_gap": (
        "insurance",
        {"method": "min_cost", "by": "hhi", "limits": [RECALL_GAP | {"max_gap": 0.3}]},
        None,
    ),
    "max_gap, rule by group": (
        "insurance",
        {
            "method": "min_cost",
            "by": "hhi",
            "rule_by_group": True,
            "limits": [RECALL_GAP | {"max_gap": 0.15}],
        },
        None,
    ),
    "f1": (
        "insurance",
        {"aim": RECALL, "limits": [{"objective": "f1", "class": "yes", "min": 0.66}]},
        None,
    ),
    "f_beta": (
        "insurance",
        {"method": "min_cost", "limits": [{"objective": "f2", "class": "yes", "min": 0.79}]},
        None,
    ),
    "macro_f1": (
        "insurance",
        {"aim": RECALL, "limits": [{"objective": "macro_f1", "min": 0.7}]},
        None,
    ),
    "mcc": ("insurance", {"aim": RECALL, "limits": [{"objective": "mcc", "min": 0.45}]}, None),
    "cost by amount": (
        "insurance",
        {
            "aim": {"objective": "recall", "class": "no"},
            "costs": {"yes": {"no": "amount"}},
            "limits": [{"objective": "cost", "max": 0.45}],
        },
        None,
    ),
    "macro_f1, five classes": (
        "diamonds",
        {
            "aim": {"objective": "recall", "class": "Very Good"},
            "limits": [{"objective": "macro_f1", "min": 0.66}],
        },
        None,
    ),
    "selective_error, five classes": (
        "diamonds",
        FEWEST_REVIEWS | {"limits": [{"objective": "selective_error", "max": 0.18}]},
        None,
    ),
    "a weighted rate": ("insurance", {"method": "min_cost", "limits": [MISSES]}, "amount"),
}


class Scores:
    """One file of probabilities, which stands for the population."""

    def __init__(self, path: Path) -> None:
        self.frame = pd.read_csv(path)
        self.classes = sorted(self.frame["class"].unique())
        self.frame["amount"] = np.random.default_rng(0).lognormal(0, 0.7, len(self.frame))
        self.p = self.frame[self.classes].to_numpy()
        self.y = np.searchsorted(self.classes, self.frame["class"])
        self._table = Table.from_frame(self.frame)

    def draw(self, n_rows: int, trial: int) -> np.ndarray:
        return np.random.default_rng(trial).integers(len(self.y), size=n_rows)

    def job(self, rows: np.ndarray, weight: str | None = None) -> Outcome:
        """With a small front: these choices are solved for, and hardly use its members."""
        search = {"generations": 1, "cost_samples": 100}
        return run(self.frame.iloc[rows], "scores", {"test_fraction": 0, "weight": weight}, search)

    def truth(self, solution: Solution, weight: str | None = None) -> Observed:
        """The chosen rule on the whole file."""
        criteria = solution.criteria
        weights = None if weight is None else self.frame[weight].to_numpy()
        targets = Targets(self.y, criteria.targets.layout, weights=weights)
        targets = criteria.targets_of(targets, self._table.column)
        p = as_probabilities(self.p / self.p.sum(axis=1, keepdims=True))
        return Observed.of(Predictions(targets, p), targets, criteria.rule_of(solution.point))


class GivenScores(ClassifierMixin, BaseEstimator):
    """For the peers: a fitted classifier whose features are its probabilities."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> "GivenScores":
        self.classes_ = np.arange(x.shape[1])
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return np.asarray(x)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return np.argmax(x, axis=1)


@cache
def scores(folder: Path, name: str) -> Scores:
    return Scores(folder / f"{name}.scores.csv")


def run(frame: pd.DataFrame, family: str, data: dict[str, Any], search: dict[str, Any]) -> Outcome:
    data = {"dataset": "rows", "target": "class", **data}
    spec = JobSpec.model_validate({"data": data, "family": {"name": family}, "search": search})
    return run_in_process(*resolve(spec, {"rows": Table.from_frame(frame)}, Limits()))


def choose(outcome: Outcome, selection: dict[str, Any]) -> Solution:
    return solution_of([outcome], Selection.model_validate(selection))


def holds(solution: Solution, truth: Observed) -> bool:
    return all(each.violation(truth, None)[0] <= 0 for each in solution.criteria.constraints.all)


def review(folder: Path, trials: int | None) -> Iterator[Line]:
    file, ours, theirs = scores(folder, "diamonds"), [], []
    for trial in range(trials or 60):
        rows = file.draw(3_000, trial)
        solution = choose(file.job(rows), FEWEST_REVIEWS | {"limits": REVIEW_LIMITS})
        truth = file.truth(solution)
        ours.append(
            (np.mean(truth.decisions == 5), bool(solution.reason) and holds(solution, truth))
        )
        decisions = np.where(
            file.p.max(axis=1) >= one_threshold(file, rows), file.p.argmax(axis=1), 5
        )
        counted = Observed(truth.targets, truth.targets.confusions(decisions))
        theirs.append((np.mean(decisions == 5), holds(solution, counted)))
    (share, held), (their_share, their_held) = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    yield Line("reviewed, Skerry", f"{share:.1%}, limits held in {held:.0%}", "45%", share <= 0.45)
    yield Line("reviewed, one threshold", f"{their_share:.1%}, limits held in {their_held:.0%}")


def one_threshold(file: Scores, rows: np.ndarray) -> float:
    """The lowest threshold on the top probability that meets the same four bounds."""
    order = rows[np.argsort(-file.p[rows].max(axis=1))]
    y, called, is_met = file.y[order], file.p[order].argmax(axis=1), True
    for limit in REVIEW_LIMITS:
        among, hits = np.ones(len(y), bool), called != y
        if "true" in limit:
            among = y == file.classes.index(limit["true"])
            hits = among & (called == file.classes.index(limit["predicted"]))
        counts = hits.cumsum()
        is_met &= beta.ppf(1 - 0.05 / 4, counts + 1, among.sum() - counts) <= limit["max"]
    return file.p[order[np.count_nonzero(is_met) - 1]].max()


def groups(folder: Path, trials: int | None) -> Iterator[Line]:
    from fairlearn.postprocessing import ThresholdOptimizer

    file, ours, theirs = scores(folder, "insurance"), [], []
    group = file.frame["hhi"].to_numpy()

    def figures(decisions: Any) -> tuple[bool, float]:
        recalls = [decisions[(file.y == 1) & (group == each)].mean() for each in ("no", "yes")]
        return bool(np.ptp(recalls) <= 0.08), float(np.mean(decisions != file.y))

    selection = {"method": "min_cost", "by": "hhi", "rule_by_group": True, "limits": [RECALL_GAP]}
    for trial in range(trials or 100):
        rows = file.draw(4_000, trial)
        ours.append(figures(file.truth(choose(file.job(rows), selection)).decisions))
        peer = ThresholdOptimizer(
            estimator=GivenScores().fit(file.p, file.y),
            constraints="true_positive_rate_parity",
            prefit=True,
            predict_method="predict_proba",
            tol=0.08,
        ).fit(file.p[rows], file.y[rows], sensitive_features=group[rows])
        theirs.append(figures(peer.predict(file.p, sensitive_features=group, random_state=trial)))
    (held, error), (their_held, their_error) = np.mean(ours, axis=0), np.mean(theirs, axis=0)
    found = f"{held:.0%}, at an error of {error:.3f}"
    yield Line("gap held, Skerry", found, "93% and 0.24", held >= 0.93 and error <= 0.24)
    yield Line("gap held, fairlearn", f"{their_held:.0%}, at an error of {their_error:.3f}")


def amounts(folder: Path, trials: int | None) -> Iterator[Line]:
    """A bad loan loses its amount, and a good one that is refused a tenth of it."""
    frame, losses = pd.read_csv(folder / "credit.csv"), []
    by_amount = {"bad": {"good": "Amount"}, "good": {"bad": {"column": "Amount", "times": 0.1}}}
    mean = float(frame["Amount"].mean())
    flat = {"bad": {"good": mean}, "good": {"bad": 0.1 * mean}}
    cap = {"limits": [{"objective": "predicted_share", "class": "bad", "max": 0.1}]}
    for trial in range(trials or 20):
        train, test = train_test_split(frame, stratify=frame["class"], random_state=trial)
        outcome = run(train, "mlr", {"test_fraction": 0}, {"generations": 1})
        table, amount = Table.from_frame(test), test["Amount"].to_numpy()
        plain = cap | {"confidence": None}
        selections = [
            plain | {"costs": by_amount},
            cap | {"costs": by_amount},
            plain | {"costs": flat},
        ]
        models = [select(outcome, Selection.model_validate(each))[1] for each in selections]
        refusals = [np.array(model.predict(table)) == "bad" for model in models]
        seen = outcome.problem.source_column("search", "Amount", "").values.to_numpy()
        p, p_seen = models[0].probabilities(table)[:, 0], outcome.outputs(0, "search")[:, 0]
        least = np.quantile(seen * (p_seen - 0.1 * (1 - p_seen)), 0.9)
        refusals.append(amount * (p - 0.1 * (1 - p)) > least)
        is_bad = test["class"].to_numpy() == "bad"
        losses.append([np.mean(amount * np.where(is_bad, ~r, 0.1 * r)) for r in refusals])
    ours, cautious, of_flat, by_hand = np.mean(losses, axis=0)
    is_met = ours <= 1.02 * by_hand and ours < of_flat
    yield Line("test loss, costs by amount", f"{ours:.1f}", "2% over the next, below flat", is_met)
    yield Line("test loss, a threshold on the expected gain", f"{by_hand:.1f}")
    yield Line("test loss, flat costs", f"{of_flat:.1f}")
    yield Line("test loss, costs by amount with the cap held at 95%", f"{cautious:.1f}")


def aims(folder: Path, trials: int | None) -> Iterator[Line]:
    two, five, found = scores(folder, "insurance"), scores(folder, "diamonds"), []
    for trial in range(trials or 50):
        rows, model = two.draw(2_000, trial), GivenScores().fit(two.p, two.y)
        peer = TunedThresholdClassifierCV(model, scoring="f1", cv="prefit", refit=False)
        ours = two.truth(choose(two.job(rows), {"aim": {"objective": "f1", "class": "yes"}}))
        macro = choose(five.job(five.draw(3_000, trial)), {"aim": {"objective": "macro_f1"}})
        found.append(
            (
                f1_score(two.y, ours.decisions),
                f1_score(two.y, peer.fit(two.p[rows], two.y[rows]).predict(two.p)),
                f1_score(five.y, five.truth(macro).decisions, average="macro"),
            )
        )
    f1, their_f1, macro_f1 = np.mean(found, axis=0)
    argmax = f1_score(five.y, five.p.argmax(axis=1), average="macro")
    yield Line(
        "F1", f"{f1:.4f}", f"TunedThresholdClassifierCV: {their_f1:.4f}", f1 >= their_f1 - 0.005
    )
    yield Line("macro-F1", f"{macro_f1:.4f}", f"argmax: {argmax:.4f}", macro_f1 >= argmax)


def limits(folder: Path, trials: int | None) -> Iterator[Line]:
    """A trial that is refused promises nothing, so it is counted apart."""
    held: dict[str, list[bool]] = {kind: [] for kind in KINDS}
    for trial in range(n_trials := trials or 500):
        jobs = {}
        for kind, (name, selection, weight) in KINDS.items():
            file = scores(folder, name)
            if (name, weight) not in jobs:
                jobs[name, weight] = file.job(file.draw(1_500, trial), weight)
            if (solution := choose(jobs[name, weight], selection)).reason:
                held[kind].append(holds(solution, file.truth(solution, weight)))
    for kind, results in held.items():
        found = f"{np.mean(results):.1%} of {len(results)}; {n_trials - len(results)} refused"
        yield Line(f"held: {kind}", found, "93%", np.mean(results) >= 0.93)


def plain(folder: Path, trials: int | None) -> Iterator[Line]:
    """Limits on one rate, with no action, amount or group."""
    file, found = scores(folder, "insurance"), []
    precise = {"objective": "precision", "class": "yes", "min": 0.8}
    for trial in range(trials or 200):
        job = file.job(file.draw(1_500, trial))
        missing, exact = (
            choose(job, {"method": "min_cost", "limits": [limit]})
            for limit in (MISSES | {"max": 0.1}, precise)
        )
        truth = file.truth(missing)
        is_broken = bool(exact.reason) and not holds(exact, file.truth(exact))
        found.append((not holds(missing, truth), truth.decisions[file.y == 0].mean(), is_broken))
    misses, false_alarms, precision = np.mean(found, axis=0)
    yield Line("broken: misses at most 10%", f"{misses:.1%}, at {false_alarms:.1%} false alarms")
    yield Line("broken: precision at least 0.8", f"{precision:.1%}")


def preview(folder: Path, trials: int | None) -> Iterator[Line]:
    file = scores(folder, "diamonds")
    rows = file.frame.iloc[file.draw(20_000, 0)]
    outcome = run(rows, "scores", {"test_fraction": 0}, {})
    by = {"column": "price", "cuts": [1_000, 2_500, 6_000]}
    gap = {"objective": "predicted_share", "class": "review", "max_gap": 0.2}
    five = [*REVIEW_LIMITS[:3], REVIEW_LIMITS[3] | {"each_group": True}, gap]
    for rule_by_group in (False, True):
        given = FEWEST_REVIEWS | {"by": by, "limits": five, "rule_by_group": rule_by_group}
        seconds = []
        for _ in range(trials or 5):
            started = time.perf_counter()
            select(outcome, Selection.model_validate(given), preview=True)
            seconds.append(time.perf_counter() - started)
        measure = f"preview on 20,000 rows, rule_by_group {str(rule_by_group).lower()}"
        yield Line(measure, f"{np.median(seconds):.2f} s", "1 s", np.median(seconds) < 1)


PARTS = {part.__name__: part for part in (review, groups, amounts, aims, limits, plain, preview)}


if __name__ == "__main__":
    run_parts("decisions", __doc__, PARTS)
