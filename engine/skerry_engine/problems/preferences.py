"""Freitas's weighted and lexicographic approaches, which prefer one member of a front."""

from collections.abc import Callable, Sequence

import numpy as np

from skerry_engine.problems.base import Problem

# An objective's column, and how far behind its best value still counts as a tie, given that best.
Step = tuple[int, Callable[[float], float]]

_ROUNDING = 1e-12  # relative, so that ties do not depend on an objective's unit


def preferred_member(problem: Problem, minimised: np.ndarray) -> int | None:
    """The winner among (n, n_objectives) under `search.approach`. None if that is `pareto`."""
    search = problem.spec.search
    if search.approach == "pareto" or not len(minimised):
        return None
    if search.approach == "lexicographic":
        return lexicographic_winner(minimised, _steps(problem))
    weights = objective_weights(problem, search.weights, "search.weights")
    return int(np.argmin(minimised @ (weights / problem.scales)))


def objective_weights(problem: Problem, given: dict[str, float], field: str) -> np.ndarray:
    """(n_objectives,): all 1 if none is given, and otherwise 0 for those that are not named."""
    weights = np.full(len(problem.objectives), 0.0 if given else 1.0)
    for name, weight in given.items():
        weights[problem.column(name, field)] = weight
    return weights


def lexicographic_winner(minimised: np.ndarray, steps: Sequence[Step]) -> int:
    """Keep those that tie with the best at each step. A tie to the end goes to the first step."""
    tied = np.arange(len(minimised))
    for column, tolerance in steps:
        values = minimised[tied, column]
        best = float(values.min())
        margin = tolerance(best)
        tied = tied[values <= best + margin + _ROUNDING * (abs(best) + margin)]
    columns = [minimised[tied, column] for column, _ in reversed(steps)]
    return int(tied[np.lexsort(columns)[0]])


def _steps(problem: Problem) -> list[Step]:
    def fixed(tolerance: float) -> Callable[[float], float]:
        return lambda _: tolerance

    given = problem.spec.search.priorities
    steps = [(problem.column(p.objective, "search.priorities"), fixed(p.tolerance)) for p in given]
    return steps or [(column, fixed(0)) for column in range(len(problem.objectives))]
