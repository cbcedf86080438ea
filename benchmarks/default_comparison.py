"""What a default comparison of five families costs, and how good its chosen model is.

    python -m benchmarks.default_comparison DATA [--flaml]

DATA holds satimage.train.csv and satimage.test.csv, and a folder `decisions` with hpc.csv,
credit.csv and diamonds.csv. `small_jobs` times it in turn with another version.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from benchmarks.local_jobs import Run, run
from skerry_engine.data.dataset import Dataset

FAMILIES = ("gradient_boosting", "random_forest", "svm", "mlr", "knn_tricube")
TRAINING_ROWS = {"hpc": 2_000, "credit": 2_000, "diamonds": 2_000, "satimage": 1_500}

Figures = dict[str, float]


def sets(folder: Path) -> Iterator[tuple[str, pd.DataFrame, pd.DataFrame]]:
    """Each set's name, a sample to train on, and the other rows."""
    for name, rows in TRAINING_ROWS.items():
        paths = sorted(folder.glob(f"{name}.*.csv")) or [folder / "decisions" / f"{name}.csv"]
        table = pd.concat(map(pd.read_csv, paths)).sample(frac=1, random_state=0)
        yield name, table[:rows], table[rows:]


def figures_of(job: Run) -> Figures:
    """The log losses are those of the job's best model, which is chosen on the search rows."""
    outcome, best = job.outcome, job.outcome.shortlist[0]
    probabilities = outcome.outputs(best, "test")
    return {
        "seconds": job.cpu_seconds,
        "search": float(outcome.members.models.losses[best]),
        "test": log_loss(outcome.dataset.test.y, probabilities),
        "G": outcome.result.scores["test"]["G"].value,
    }


def summary(families: dict[str, Figures]) -> tuple[float, str, float]:
    """The comparison's CPU seconds, the family that it chooses, and that one's test log loss."""
    chosen = min(families, key=lambda family: families[family]["search"])
    return sum(each["seconds"] for each in families.values()), chosen, families[chosen]["test"]


def flaml_log_loss(dataset: Dataset, cpu_seconds: float) -> float:
    """FLAML's budget is by the clock, so the clock that it reads is made the CPU's."""
    from unittest.mock import patch

    from flaml import AutoML

    learners = ["lgbm", "rf", "extra_tree"]
    automl = AutoML(metric="log_loss", estimator_list=learners, n_jobs=1, seed=0, verbose=0)
    with patch("time.time", time.process_time):
        automl.fit(dataset.search.x, dataset.search.y, time_budget=cpu_seconds)
    return log_loss(dataset.test.y, automl.predict_proba(dataset.test.x))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--flaml", action="store_true", help="give FLAML the same CPU time")
    arguments = parser.parse_args()
    threadpool_limits(1)
    for name, train, test in sets(arguments.data):
        found: dict[str, Figures] = {}
        for family in FAMILIES:
            job = run(train, family, test)
            figures = found[family] = figures_of(job)
            print(f"  {family:<18}", *(f"{k} {v:.4f}" for k, v in figures.items()), flush=True)
        seconds, chosen, loss = summary(found)
        print(f"{name}: {seconds:.1f} CPU seconds; {chosen} has a test log loss of {loss:.4f}")
        if arguments.flaml:
            print(f"{name}: FLAML has {flaml_log_loss(job.outcome.dataset, seconds):.4f}")


if __name__ == "__main__":
    main()
