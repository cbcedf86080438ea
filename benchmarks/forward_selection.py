"""Default feature selection beside forward selection and NSGA-II, which call the same learner.

    python -m benchmarks.forward_selection FILE:FAMILY:ERROR ... [--seeds N]

Each file is a CSV whose last column is the target, as in `ames.csv:linear:rmse`. NSGA-II gets as
much CPU time as Skerry took. Errors are cross-validated on the search rows.
"""

import argparse
from functools import cache

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.local_jobs import run
from benchmarks.subset_peers import Objectives, forward_selection, nsga2
from skerry_engine.problems.base import Problem

SIZES = (3, 5, 8)
STEPS = 12


def objectives_of(problem: Problem) -> Objectives:
    hypers = problem.learner.genome.hypers.start

    @cache
    def of_key(key: bytes) -> np.ndarray:
        if not (mask := np.frombuffer(key, bool)).any():
            return problem.reference
        return problem.evaluate(np.append(hypers, mask), np.random.default_rng(0)).metrics

    return lambda mask: of_key(mask.tobytes())


def least_errors(values: np.ndarray) -> np.ndarray:
    """The least error with at most 1, 2, … `STEPS` columns."""
    return np.array([values[values[:, 1] <= size, 0].min() for size in range(1, STEPS + 1)])


def report(path: str, family: str, error: str, seeds: int) -> None:
    problem = {"kind": "tradeoff", "objectives": [error, "n_features"]}
    table, objectives = pd.read_csv(path), None
    for seed in range(seeds):
        outcome, seconds = run(table, family, problem=problem, search={"seed": seed})
        result, width = outcome.result, len(outcome.result.features)
        if objectives is None:  # every seed has the same folds, and these families ignore it
            objectives = objectives_of(outcome.problem)
            forward = least_errors(forward_selection(objectives, width, STEPS))
        ratios = least_errors(outcome.values("search")) / forward
        evolved = nsga2(objectives_of(outcome.problem), width, seconds, seed)
        print(
            f"{path} {family} seed {seed}: {result.models_evaluated} subsets in {seconds:.0f} s;",
            "error over forward selection's",
            *(f"{ratios[size - 1]:.3f} at {size}," for size in SIZES),
            f"{ratios.max():.3f} at worst up to {STEPS};",
            f"hypervolume {result.scores['search']['hypervolume'].value:.3f},",
            f"NSGA-II {outcome.problem.hypervolume(evolved).value:.3f}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", metavar="FILE:FAMILY:ERROR")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    threadpool_limits(1)
    for case in arguments.cases:
        report(*case.rsplit(":", 2), arguments.seeds)


if __name__ == "__main__":
    main()
