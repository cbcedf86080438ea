"""General multi-objective optimisers on Skerry's problems, each for a fixed time on one core."""

from collections.abc import Callable

import numpy as np
import optuna
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.problem import ElementwiseProblem
from pymoo.optimize import minimize
from pymoo.termination.max_time import TimeBasedTermination
from pymoo.util.ref_dirs import get_reference_directions

from benchmarks.baseline import Neighbours

Objective = Callable[[np.ndarray], np.ndarray]


class _Recorded(ElementwiseProblem):
    """A peer is credited with every point that it evaluated, not only its last population."""

    def __init__(self, objective: Objective, **shape: object) -> None:
        super().__init__(**shape)
        self.objective, self.seen = objective, []

    def at(self, variables: np.ndarray) -> np.ndarray:
        self.seen.append(self.objective(variables))
        return self.seen[-1]

    def _evaluate(self, variables: np.ndarray, out: dict) -> None:
        out["F"] = self.at(variables)


def _roc_problem(model: Neighbours) -> _Recorded:
    """The variables are k, β and the logarithm of each cost."""
    width = len(model.sizes)

    def rates(v: np.ndarray) -> np.ndarray:
        return model.counts(round(v[0]), v[1], np.exp(v[None, 2:]))[0] / model.sizes

    low, high = np.array([1, 0] + [-3] * width), np.array([30, 10] + [3] * width)
    return _Recorded(rates, n_var=width + 2, n_obj=width, xl=low, xu=high)


def optuna_roc(model: Neighbours, seconds: float) -> np.ndarray:
    problem = _roc_problem(model)
    bounds = list(enumerate(zip(problem.xl, problem.xu, strict=True)))

    def trial(t: optuna.Trial) -> list[float]:
        return problem.at(
            np.array([t.suggest_float(f"v{i}", *ends) for i, ends in bounds])
        ).tolist()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.NSGAIISampler(seed=0)
    study = optuna.create_study(directions=["minimize"] * problem.n_obj, sampler=sampler)
    study.optimize(trial, timeout=seconds)
    return np.array(problem.seen)


def pymoo_roc(model: Neighbours, seconds: float) -> np.ndarray:
    problem = _roc_problem(model)
    directions = get_reference_directions("das-dennis", problem.n_obj, n_partitions=2)
    minimize(problem, NSGA3(directions), TimeBasedTermination(seconds), seed=0)
    return np.array(problem.seen)
