"""Small trees beside STreeD's optimal ones and scikit-learn's greedy ones.

    python -m benchmarks.small_trees FOLDER [PART ...] [--trials N]

The folder holds satimage and vehicle as NAME.train.csv and NAME.test.csv, and credit.csv, hpc.csv
and diamonds.csv in `decisions/`. The label is the last column. `pystreed` brings packages of its
own, so STREED_PYTHON may name the Python that has it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from benchmarks.defaults import Predict, held, missed, plain, population
from benchmarks.harness import Line, run_parts
from benchmarks.local_jobs import run
from skerry_engine.data.table import Table
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import select
from skerry_schema.selections import Selection

SETS = "credit", "hpc", "diamonds", "satimage", "vehicle"
LEAVES = 4, 6, 8, 12
MOST_ROWS, DEAR, CAP = 3_000, 5, 6
# The class that is dear to miss, against all the others.
DEAR_CLASSES = {"credit": ["bad"], "hpc": ["L", "M"], "diamonds": ["Fair", "Good"]}
BY_SIZE = {"kind": "tradeoff", "objectives": ["error_rate", "leaves"]}


def read(folder: Path, name: str) -> pd.DataFrame:
    if (path := folder / "decisions" / f"{name}.csv").exists():
        return pd.read_csv(path)
    parts = (pd.read_csv(folder / f"{name}.{part}.csv") for part in ("train", "test"))
    return pd.concat(parts, ignore_index=True)


def splits(rows: pd.DataFrame, trials: int | None) -> Iterator[list[pd.DataFrame]]:
    size = min(MOST_ROWS, int(0.7 * len(rows)))
    for seed in range(trials or 3):
        yield train_test_split(rows, train_size=size, stratify=rows.iloc[:, -1], random_state=seed)


def arrays(train: pd.DataFrame, test: pd.DataFrame) -> dict[str, np.ndarray]:
    """For the peers: a column for each level, and the training median for a missing number."""
    both = pd.concat([train, test], ignore_index=True)
    x = pd.get_dummies(both.iloc[:, :-1]).fillna(train.median(numeric_only=True)).to_numpy(float)
    y, n = pd.factorize(both.iloc[:, -1], sort=True)[0], len(train)
    return {"x": x[:n], "y": y[:n], "test_x": x[n:], "test_y": y[n:]}


def at_most(leaves: int) -> list[dict[str, Any]]:
    return [{"objective": "leaves", "max": leaves}]


def decisions(outcome: Outcome, rows: pd.DataFrame, **selection: Any) -> np.ndarray:
    predictor = select(outcome, Selection(**selection))[1]
    return np.array(predictor.predict(Table.from_frame(rows)))


def greedy_trees(given: dict[str, np.ndarray], leaves: int, **options: Any) -> Iterator[Any]:
    for criterion in ("gini", "entropy"):
        tree = DecisionTreeClassifier(criterion=criterion, max_leaf_nodes=leaves, random_state=0)
        yield tree.set_params(**options).fit(given["x"], given["y"])


def optimal_errors(given: dict[str, np.ndarray]) -> list[float]:
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        np.savez(file.name, leaves=LEAVES, **given)
        script = Path(__file__).with_name("optimal_trees.py")
        command = [os.environ.get("STREED_PYTHON", sys.executable), "-P", script, file.name]
        return json.loads(subprocess.check_output(command).splitlines()[-1])


def errors(folder: Path, trials: int | None) -> Iterator[Line]:
    """The front's tree under each cap is chosen on the search rows. scikit-learn's criterion is
    chosen on the test rows, for each set and size."""
    ours, optimal, seconds = [], [], []
    for name in SETS:
        found, greedy, best = [], [], []
        for train, test in splits(read(folder, name), trials):
            outcome, cpu_seconds = run(train, "tree", test, problem=BY_SIZE)
            given, truth = arrays(train, test), test.iloc[:, -1].to_numpy()
            found.append(
                [np.mean(decisions(outcome, test, limits=at_most(n)) != truth) for n in LEAVES]
            )
            greedy.append(
                [
                    [
                        1 - tree.score(given["test_x"], given["test_y"])
                        for tree in greedy_trees(given, n)
                    ]
                    for n in LEAVES
                ]
            )
            best.append(optimal_errors(given))
            seconds.append(cpu_seconds)
        own, peer = np.mean(found, axis=0), np.mean(greedy, axis=0).min(axis=1)
        ours.append(own)
        optimal.append(np.mean(best, axis=0))
        target = f"below scikit-learn's {_listed(peer)}; STreeD {_listed(optimal[-1])}"
        yield Line(
            f"{name}, error at {LEAVES} leaves", _listed(own), target, own.mean() < peer.mean()
        )
    mean, bar = np.mean(ours), np.mean(optimal)
    yield Line("mean error", f"{mean:.2%}", f"STreeD's {bar:.2%} + 0.3", mean <= bar + 0.003)
    took = f"{np.median(seconds):.1f} s, at most {max(seconds):.1f} s"
    yield Line("CPU time of a front", took, "20 s", max(seconds) <= 20)


def _listed(by_size: np.ndarray) -> str:
    return f"{', '.join(f'{error:.3f}' for error in by_size)} (mean {by_size.mean():.4f})"


def mean_cost(decided: np.ndarray, y: np.ndarray) -> float:
    return float(np.mean((decided != y) * np.where(y, DEAR, 1)))


def costs(folder: Path, trials: int | None) -> Iterator[Line]:
    """scikit-learn's best of four: by Gini or entropy, and thresholded or class-weighted."""
    ours, peers, seconds = [], [], []
    for name, dear in DEAR_CLASSES.items():
        rows = read(folder, name)
        rows = rows.iloc[:, :-1].assign(dear=rows.iloc[:, -1].isin(dear) * 1)
        found, greedy = [], []
        for train, test in splits(rows, trials):
            outcome, given = run(train, "tree", test, problem=BY_SIZE).outcome, arrays(train, test)
            started = time.process_time()
            decided = decisions(outcome, test, costs={"1": {"0": DEAR}}, limits=at_most(CAP))
            seconds.append(time.process_time() - started)
            x, y = given["test_x"], given["test_y"]
            theirs = [t.predict_proba(x)[:, 1] > 1 / (1 + DEAR) for t in greedy_trees(given, CAP)]
            theirs += [t.predict(x) for t in greedy_trees(given, CAP, class_weight={0: 1, 1: DEAR})]
            found.append(mean_cost(decided, y))
            greedy.append([mean_cost(each, y) for each in theirs])
        thresholded, weighted = np.mean(greedy, axis=0).reshape(2, 2).min(axis=1)
        ours.append(np.mean(found))
        peers.append(min(thresholded, weighted))
        target = f"thresholded {thresholded:.4f}, class-weighted {weighted:.4f}"
        yield Line(f"{name}, cost", f"{ours[-1]:.4f}", target, None)
    mean, bar = np.mean(ours), np.mean(peers)
    yield Line("mean cost", f"{mean:.4f}", f"below {bar:.4f}", mean < bar)
    yield Line("CPU time of a selection", f"{np.median(seconds):.1f} s", "", None)


def capped(problem: dict[str, Any], rows: pd.DataFrame, most: float) -> Predict:
    outcome = run(
        rows,
        {"name": "tree", "ranges": {"leaves": (2, CAP)}},
        problem=problem,
        search={"generations": 8},
    ).outcome
    predictor = select(outcome, Selection(limits=missed(most)))[1]
    return lambda fresh: np.array(predictor.predict(Table.from_frame(fresh)))


def limits(folder: Path, trials: int | None) -> Iterator[Line]:
    """How often a limit on misses holds on fresh rows, when the tree is searched for it."""
    for kind, problem in (("roc", {}), ("tradeoff", BY_SIZE)):
        name, draw = f"{CAP} leaves from a `{kind}` job", partial(plain, 2_000)
        yield held(name, draw, partial(capped, problem), 0.1, population(plain), trials or 100)


if __name__ == "__main__":
    run_parts("small_trees", __doc__, {part.__name__: part for part in (errors, costs, limits)})
