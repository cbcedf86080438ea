"""Many classes and a second opinion, beside the thresholds that one would write by hand.

    python -m benchmarks.classes FOLDER [PART ...] [--trials N]

The folder holds banking.scores.parquet: a small model's probabilities for 77 classes, a larger
model's answer in `large_model`, and the label last. A trial draws 5,000 rows with replacement,
sets a rule on them, and scores it on the whole file. Such draws are independent, though some
repeat, so Skerry is told that. Its default, which counts a repeated row once, gets ten trials.
"""

import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import beta
from threadpoolctl import threadpool_limits

from benchmarks.harness import Line, run_parts
from benchmarks.threshold_cases import attainable_case, made_up_scores, tuned
from skerry import LimitsUnmet, TunedDecisionClassifier

PASSED_ON = {"objective": "predicted_share", "class": "person"}
TO_A_PERSON = {"actions": {"person": 0}, "aim": PASSED_ON}
EACH_PRECISE = {"objective": "precision", "each_class": True, "min": 0.9}
OURS, DEFAULT = "Skerry", "Skerry, counting repeated rows once"


class Banking:
    """The file, which stands for the population."""

    def __init__(self, folder: Path) -> None:
        frame = pd.read_parquet(folder / "banking.scores.parquet")
        classes, self.y = np.unique(frame.iloc[:, -1], return_inverse=True)
        self.p = frame[classes].to_numpy(np.float64)
        self.large = np.searchsorted(classes, frame["large_model"])
        second, top = np.sort(self.p, axis=1)[:, -2:].T
        self.first = self.p.argmax(axis=1)
        self.is_wrong = self.first != self.y
        self.sureness = {"top probability": top, "top over second": top / second.clip(min=1e-25)}

    def kept(
        self, trials: int, selection: dict[str, Any], by_hand: Callable[..., np.ndarray]
    ) -> dict[str, np.ndarray]:
        """For each rule, (trials, N): whether it leaves each row of the file its first choice."""
        kept = defaultdict(list)
        for trial in range(trials):
            rows = np.random.default_rng(trial).integers(len(self.y), size=5_000)
            for name in (OURS, DEFAULT) if trial < 10 else (OURS,):
                model = TunedDecisionClassifier(
                    "precomputed", independent_rows=name == OURS, **selection
                )
                model.fit(self.p[rows], self.y[rows], columns={"large": self.large[rows]})
                decisions = model.predict(self.p)
                kept[name].append(is_kept := decisions != "person")
                assert (decisions[is_kept] == self.first[is_kept]).all()
            for name, sureness in self.sureness.items():
                ranked = rows[np.argsort(-sureness[rows], kind="stable")]
                kept[f"by hand, {name}"].append(by_hand(ranked, sureness))
        return {name: np.array(each) for name, each in kept.items()}


def loosest(sureness: np.ndarray, wrong: np.ndarray, among: Any, most: float) -> float:
    """The lowest of the falling `sureness` (n,) at which wrong / among meets its bound at 95%."""
    is_met = np.where(wrong < among, beta.ppf(0.95, wrong + 1, among - wrong), 1) <= most
    is_met &= np.append(np.diff(sureness) < 0, True)[: len(sureness)]
    return sureness[is_met].min(initial=np.inf)


def precision(folder: Path, trials: int | None) -> Iterator[Line]:
    file = Banking(folder)

    def by_hand(ranked: np.ndarray, sureness: np.ndarray) -> np.ndarray:
        thresholds = []
        for k in range(file.p.shape[1]):
            own = ranked[file.first[ranked] == k]
            counts = file.is_wrong[own].cumsum(), np.arange(1, len(own) + 1)
            thresholds.append(loosest(sureness[own], *counts, 0.1))
        return sureness >= np.array(thresholds)[file.first]

    selection = TO_A_PERSON | {"limits": [EACH_PRECISE]}
    for name, kept in file.kept(trials or 40, selection, by_hand).items():
        chooses = np.eye(file.p.shape[1])[file.first]
        given, wrong = kept @ chooses, (kept & file.is_wrong) @ chooses
        short = (wrong > 0.1 * given + 1e-9).sum() / (given > 0).sum()
        found = (
            f"{kept.mean():.1%} decided; {short:.1%} of {(given > 0).sum(axis=1).mean():.0f} short"
        )
        target = ("55% and 5%", kept.mean() >= 0.55 and short <= 0.05) if name == OURS else ()
        yield Line(f"precision for each class: {name}", found, *target)


def selective(folder: Path, trials: int | None) -> Iterator[Line]:
    file = Banking(folder)

    def by_hand(ranked: np.ndarray, sureness: np.ndarray) -> np.ndarray:
        counts = file.is_wrong[ranked].cumsum(), np.arange(1, len(ranked) + 1)
        return sureness >= loosest(sureness[ranked], *counts, 0.03)

    selection = TO_A_PERSON | {"limits": [{"objective": "selective_error", "max": 0.03}]}
    for name, kept in file.kept(trials or 200, selection, by_hand).items():
        held = np.mean((kept & file.is_wrong).sum(axis=1) <= 0.03 * kept.sum(axis=1))
        target = ("61% and 93%", kept.mean() >= 0.61 and held >= 0.93) if name == OURS else ()
        yield Line(
            f"selective error: {name}", f"{kept.mean():.1%} decided; held {held:.1%}", *target
        )


def second_opinion(folder: Path, trials: int | None) -> Iterator[Line]:
    file = Banking(folder)
    large_is_wrong = file.large != file.y

    def by_hand(ranked: np.ndarray, sureness: np.ndarray) -> np.ndarray:
        change = file.is_wrong[ranked].astype(np.int64) - large_is_wrong[ranked]
        wrong = large_is_wrong[ranked].sum() + change.cumsum()
        return sureness >= loosest(sureness[ranked], wrong, len(ranked), 0.125)

    limits = [{"objective": "error_rate", "max": 0.125}]
    selection = {"actions": {"person": {"answer": "large"}}, "aim": PASSED_ON, "limits": limits}
    for name, kept in file.kept(trials or 200, selection, by_hand).items():
        held = np.mean(np.where(kept, file.is_wrong, large_is_wrong).mean(axis=1) <= 0.125)
        passed = 1 - kept.mean()
        target = ("13% and 93%", passed <= 0.13 and held >= 0.93) if name == OURS else ()
        yield Line(f"second opinion: {name}", f"{passed:.1%} passed on; held {held:.1%}", *target)


def tuned_at_scale(n_classes: int, n_rows: int = 50_000) -> tuple[float, float, float]:
    """CPU seconds, the process's largest size in GB, and the share of rows decided."""
    threadpool_limits(1)
    rng = np.random.default_rng(0)
    y, p = rng.integers(n_classes, size=n_rows), rng.standard_normal((n_rows, n_classes))
    p[np.arange(n_rows), y] += 5
    np.exp(np.multiply(p, 2, out=p), out=p)
    p /= p.sum(axis=1, keepdims=True)
    model = TunedDecisionClassifier("precomputed", limits=[EACH_PRECISE], **TO_A_PERSON)
    started = time.process_time()
    report = model.fit(p, y).report_
    seconds, peak = (
        time.process_time() - started,
        resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
    )
    passed = report.estimates["search"].figures["predicted_share:person"].value
    return seconds, peak / (1e9 if sys.platform == "darwin" else 1e6), 1 - passed


def scale(folder: Path, trials: int | None) -> Iterator[Line]:
    """Each size has a process of its own, whose memory includes the scores, as float64."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        (few, _, _), (seconds, size, decided) = pool.map(tuned_at_scale, (100, 1_000))
    found = f"{seconds:.1f} CPU s, {size:.2f} GB; {decided:.0%} decided"
    yield Line("1,000 classes, 50,000 rows", found, "20 s and 2 GB", seconds < 20 and size < 2)
    yield Line("over 100 classes", f"{seconds / few:.1f} times", "12", seconds <= 12 * few)


def attainable(folder: Path, trials: int | None) -> Iterator[Line]:
    """Limits at exactly what random thresholds give, on made-up scores of 2 to 60 classes."""
    seeds, refused = range(1_000, 1_000 + (trials or 200)), 0
    for seed in seeds:
        *rows, selection = attainable_case(seed)
        try:
            tuned(*rows, **selection)
        except LimitsUnmet:
            refused += 1
    yield Line("attainable limits", f"{refused} of {len(seeds)} refused", "none", not refused)


def offers(folder: Path, trials: int | None) -> Iterator[Line]:
    """Limits that weak scores can't meet, and then those that the refusal offers."""
    refused = accepted = 0
    for seed in range(trials or 60):
        rng = np.random.default_rng(seed)
        y, p = made_up_scores(2_000, int(rng.choice([2, 3, 5, 60])), rng, strength=1.5)
        limits = [
            {"true": 0, "max": rng.uniform(0.02, 0.2)},
            {"true": 1, "predicted": 0, "max": rng.uniform(0.005, 0.05)},
            {"objective": "precision", "class": 0, "min": rng.uniform(0.8, 0.99)},
            {"objective": "error_rate", "max": rng.uniform(0.01, 0.1)},
            {"objective": "f1", "class": 1, "min": rng.uniform(0.8, 0.99)},
        ]
        limits = [limits[at] for at in rng.permutation(5)[: rng.integers(2, 4)]]
        actions = {"person": 0.2} if seed % 3 == 0 else {}
        limits += [PASSED_ON | {"max": 0.1}] * bool(actions)
        try:
            tuned(y, p, actions=actions, limits=limits)
        except LimitsUnmet as refusal:
            refused += 1
            if offered := refusal.context["nearest_limits"]:
                with suppress(LimitsUnmet):
                    tuned(y, p, actions=actions, limits=offered)
                    accepted += 1
    found = f"{accepted} of {refused} accepted"
    yield Line("the limits that refusals offer", found, "all", accepted == refused)


PARTS = {
    part.__name__: part
    for part in (precision, selective, second_opinion, scale, attainable, offers)
}


if __name__ == "__main__":
    run_parts("classes", __doc__, PARTS)
