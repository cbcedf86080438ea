"""What a chosen operating point delivers on new rows, and how soon it is chosen.

    python -m benchmarks.selection DATA_FOLDER [--only costs limits speed] [--trials 1000]

The folder holds NAME.train.csv and NAME.test.csv for vehicle, abalone, dna and satimage, with the
label in the last column. Everything runs in this process.
"""

import argparse
import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from pyarrow import csv

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import select
from skerry_engine.specs.resolve import resolve
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.selections import Method, Selection
from skerry_schema.specs import JobSpec

DATA_SETS = ("vehicle", "abalone", "dna", "satimage")
FAMILIES = ("knn", "mlr", "random_forest")
MATRICES, SIGMA = 100, 1.2
MOST_REGRET, LEAST_SAVING = 0.03, 0.30

FRESH_ROWS = 30_000
LEAST_HELD = 0.90
LARGE_FRONT, MOST_SECONDS = 250_000, 1.0


def search(train: Table, family: str, test: Table | None = None, **spec: Any) -> Outcome:
    data = {"dataset": "train", "target": train.names[-1], **spec.pop("data", {})}
    data |= {"test_dataset": "test"} if test else {"test_fraction": 0}
    job = JobSpec.model_validate({"data": data, "family": {"name": family}, **spec})
    return run_in_process(*resolve(job, {"train": train, "test": test or train}, Limits()))


def read(folder: Path, name: str, split: str) -> Table:
    return Table.from_frame(csv.read_csv(folder / f"{name}.{split}.csv"))


def verdict(claim: str, value: float, met: bool) -> bool:
    print(f"{'met   ' if met else 'MISSED'} {claim}: {value:.3f}\n", flush=True)
    return met


# Known costs


def costs(folder: Path) -> list[bool]:
    print(f"Mean test cost over {MATRICES} log-normal matrices")
    print(f"{'':24} chosen textbook argmax  to textbook  to argmax  left textbook")
    regrets, savings = [], []
    for name, family in itertools.product(DATA_SETS, FAMILIES):
        outcome = search(read(folder, name, "train"), family, read(folder, name, "test"))
        chosen, textbook, argmax, left = np.mean(list(cost_trials(outcome)), axis=0)
        regrets.append(chosen / textbook - 1)
        savings.append(1 - chosen / argmax)
        figures = f"{chosen:6.4f} {textbook:8.4f} {argmax:6.4f} {regrets[-1]:+12.1%}"
        print(f"{name:9} {family:14} {figures} {-savings[-1]:+10.1%} {left:14.0%}", flush=True)
    worst, saving = max(regrets), float(np.mean(savings))
    return [
        verdict(f"most above the textbook rule ≤ {MOST_REGRET}", worst, worst <= MOST_REGRET),
        verdict(f"mean saving on argmax ≥ {LEAST_SAVING}", saving, saving >= LEAST_SAVING),
    ]


def cost_trials(outcome: Outcome) -> Iterator[tuple[float, float, float, bool]]:
    assert outcome.dataset.classes is not None
    labels, rng = outcome.dataset.classes.texts, np.random.default_rng(0)
    p, y = outcome.outputs(outcome.shortlist[0], "test"), outcome.problem.targets["test"].y
    for _ in range(MATRICES):
        matrix = rng.lognormal(0, SIGMA, (len(labels),) * 2) * (1 - np.eye(len(labels)))
        rows = (dict(zip(labels, row, strict=True)) for row in matrix.tolist())
        choice, _ = select(outcome, Selection(costs=dict(zip(labels, rows, strict=True))))
        chosen = (matrix * np.array(choice.estimates["test"].confusion)).sum() / len(y)
        textbook, argmax = (matrix[y, d].mean() for d in ((p @ matrix).argmin(1), p.argmax(1)))
        yield chosen, textbook, argmax, choice.explanation.startswith("A cheaper")


# Limits


@dataclass(frozen=True)
class World:
    """Equally likely classes, each a mixture of round Gaussians, with limits on class errors."""

    name: str
    family: str
    centres: list[list[tuple[float, float]]]
    variance: float
    most: dict[int, float]

    def draw(self, rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        centres = np.array(self.centres)
        y = rng.integers(len(centres), size=rows)
        means = centres[y, rng.integers(centres.shape[1], size=rows)]
        return rng.normal(means, self.variance**0.5), y

    def bayes_error(self, x: np.ndarray, y: np.ndarray) -> float:
        """Each limited class in turn gets the least weight under which its limit holds."""
        distances = np.square(x[:, None, None] - np.array(self.centres)).sum(axis=3)
        densities = np.exp(-distances / (2 * self.variance)).sum(axis=2)
        weights = np.ones(len(self.centres))
        for k in [*self.most] * 50:
            rivals = np.delete(densities[y == k] * weights, k, axis=1).max(axis=1)
            weights[k] = max(1, np.quantile(rivals / densities[y == k, k], 1 - self.most[k]))
        return float(((densities * weights).argmax(axis=1) != y).mean())


RIPLEY = [[(-0.7, 0.3), (0.3, 0.3)], [(-0.3, 0.7), (0.4, 0.7)]]
WORLDS = {
    world.name: world
    for world in (
        World("pair", "mlr", [[(0, 0)], [(2, 1)]], 1, {1: 0.05}),
        World("triangle", "mlr", [[(0, 0)], [(5, 0)], [(2.5, 0.8)]], 1, {0: 0.05, 1: 0.08}),
        World("ripley", "knn", RIPLEY, 0.03, {1: 0.05}),
    )
}
WAYS: dict[str, dict[str, Any]] = {
    "min_cost": {"method": "min_cost"},
    "farthest": {"method": "farthest"},
    "knee": {"method": "knee"},
    "min_cost, plain": {"method": "min_cost", "confidence": None},
}
ROWS_AND_SHARES = ((600, 1), (2_400, 1), (9_600, 0.03))  # of the trials


def limits(worlds: list[str], trials: int) -> list[bool]:
    verdicts = []
    for world in map(WORLDS.__getitem__, worlds):
        fresh = world.draw(FRESH_ROWS, np.random.default_rng(0))
        bayes = world.bayes_error(*fresh)
        print(f"{world.family} on {world.name}, errors ≤ {world.most}: Bayes errs on {bayes:.4f}")
        print(f"{'rows':>6} {'trials':>6} {'':16} answered  all held  error  above Bayes")
        held, caution = [], []
        for rows, share in ROWS_AND_SHARES:
            seeds = range(max(1, round(trials * share)))
            results = np.array([limit_trial(world, rows, seed, fresh) for seed in seeds])
            for way, (holds, error) in zip(WAYS, np.nanmean(results, axis=0), strict=True):
                answered = np.isfinite(results[:, [*WAYS].index(way), 0]).mean()
                figures = f"{answered:8.1%} {holds:9.1%} {error:6.4f} {error - bayes:+12.4f}"
                print(f"{rows:6} {len(seeds):6} {way:16} {figures}", flush=True)
                held += [holds] if share == 1 and "confidence" not in WAYS[way] else []
                caution += [error - bayes] if way == "min_cost" else []
        shrinks = bool((np.diff(caution) < 0).all())
        verdicts.append(
            verdict(f"all limits hold ≥ {LEAST_HELD}", min(held), min(held) >= LEAST_HELD)
        )
        verdicts.append(verdict("the cost of caution shrinks, to", caution[-1], shrinks))
    return verdicts


def limit_trial(
    world: World, rows: int, seed: int, fresh: tuple[np.ndarray, np.ndarray]
) -> list[tuple[float, float]]:
    """For each way of choosing: whether all limits held on the fresh rows, and the error there."""
    x, y = world.draw(rows, np.random.default_rng([rows, seed]))
    train = Table.from_frame({"x1": x[:, 0], "x2": x[:, 1], "class": y})
    budget = {"generations": 24} if world.family == "knn" else {"generations": 4, "folds": 3}
    outcome = search(train, world.family, search=budget | {"seed": seed, "cost_samples": 2_500})
    wanted = [{"true": k, "max": most} for k, most in world.most.items()]
    results = []
    for way in WAYS.values():
        try:
            _, predictor = select(outcome, Selection.model_validate({"limits": wanted, **way}))
        except Refusal:
            results.append((np.nan, np.nan))
            continue
        assert predictor is not None
        wrong = np.array(predictor.predict(fresh[0])) != fresh[1]
        holds = all(wrong[fresh[1] == k].mean() <= most for k, most in world.most.items())
        results.append((holds, wrong.mean()))
    return results


# Speed


def speed(folder: Path) -> list[bool]:
    train, test = (read(folder, "satimage", split) for split in ("train", "test"))
    budget = {"preset": "paper", "generations": 5_400}
    outcome = search(train, "knn", test, search=budget, data={"validation_fraction": 0.1})
    size, labels = outcome.result.front_size, outcome.result.classes or []
    print(f"CPU seconds to select and report, on {size:,} members of 30 objectives")
    cases: dict[str, dict[str, Any]] = {
        "none": {},
        "one": {"limits": [{"true": labels[3], "max": 0.2}]},
        "30 loose": {"limits": [{"objective": n, "max": 0.9} for n in outcome.result.objectives]},
        "precision": {
            "limits": [{"objective": "precision", "class": labels[3], "min": 0.6}],
            "priors": {str(labels[3]): 0.1},
        },
        "unmet": {"limits": [{"true": label, "max": 0.03} for label in labels]},
    }
    print(f"{'limits:':>18}" + "".join(f"{name:>11}" for name in cases))
    slowest = 0.0
    arguments = {"member": {"member": 0}, "aim": {"aim": {"objective": "macro_f1"}}}
    for method in get_args(Method):
        selection = {"method": method, **arguments.get(method, {})}
        times = [seconds(outcome, selection | case) for case in cases.values()]
        print(f"{method:18}" + "".join(f"{each:11.3f}" for each in times), flush=True)
        slowest = max(slowest, *times)
    is_met = slowest < MOST_SECONDS and size >= LARGE_FRONT
    return [verdict(f"slowest selection < {MOST_SECONDS} s", slowest, is_met)]


def seconds(outcome: Outcome, selection: dict[str, Any]) -> float:
    start = time.process_time()
    try:
        select(outcome, Selection.model_validate(selection))
    except Refusal as refusal:
        if refusal.code != "limits_unmet":
            raise
    return time.process_time() - start


def main() -> int:
    parts = ["costs", "limits", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--trials", type=int, default=1_000)
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=[*WORLDS])
    arguments = parser.parse_args()
    verdicts = []
    if "costs" in arguments.only:
        verdicts += costs(arguments.data)
    if "limits" in arguments.only:
        verdicts += limits(arguments.worlds, arguments.trials)
    if "speed" in arguments.only:
        verdicts += speed(arguments.data)
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    raise SystemExit(main())
