"""Other ways to select features. Each is credited with every subset that it evaluated."""

import time
from collections.abc import Callable

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.termination import NoTermination
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.problems.functional import FunctionalProblem

# From a mask of columns to its error and its number of columns.
Objectives = Callable[[np.ndarray], np.ndarray]


def forward_selection(objectives: Objectives, width: int, steps: int) -> np.ndarray:
    mask, path = np.zeros(width, bool), []
    for _ in range(min(steps, width)):
        larger = [mask | (np.arange(width) == column) for column in np.flatnonzero(~mask)]
        mask = min(larger, key=lambda each: objectives(each)[0])
        path.append(objectives(mask))
    return np.array(path)


def nsga2(objectives: Objectives, width: int, cpu_seconds: float, seed: int) -> np.ndarray:
    seen, end = [], time.process_time() + cpu_seconds

    def error(mask: np.ndarray) -> float:
        seen.append(objectives(mask))
        return seen[-1][0]

    problem = FunctionalProblem(width, [error, lambda _: seen[-1][1]], xl=0, xu=1, vtype=bool)
    operators = {
        "sampling": BinaryRandomSampling(),
        "crossover": TwoPointCrossover(),
        "mutation": BitflipMutation(),
    }
    algorithm = NSGA2(pop_size=30, eliminate_duplicates=True, **operators)
    algorithm.setup(problem, termination=NoTermination(), seed=seed)
    while time.process_time() < end and algorithm.has_next():
        algorithm.next()
    return np.array(seen)
