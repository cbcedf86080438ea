"""Parent selection: which of the front's models the next offspring are bred from."""

import numpy as np

from skerry_engine.problems.base import Problem
from skerry_engine.problems.preferences import preferred_member
from skerry_engine.search.front_copy import FrontCopy


def select_parents(
    problem: Problem, front: FrontCopy, count: int, rng: np.random.Generator
) -> np.ndarray:
    """(count,) rows of the front's models. Each has the least loss of one tournament."""
    size = problem.defaults.tournament_size if problem.spec.search.preset == "standard" else 1
    entrants = _draw(problem, front, count * size, rng).reshape(count, size)
    return entrants[np.arange(count), front.members.models.losses[entrants].argmin(axis=1)]


def _draw(problem: Problem, front: FrontCopy, count: int, rng: np.random.Generator) -> np.ndarray:
    """The models of members drawn uniformly, or of the one that `search.approach` prefers."""
    members = front.members
    if problem.spec.search.approach != "pareto":
        preferred = preferred_member(problem, problem.minimised(front.archive.points()))
        return np.full(count, members.model_index[preferred])
    if (odds := problem.learner.genome.parent_odds(members.models.genes)) is not None:
        return rng.choice(len(odds), count, p=odds / odds.sum())
    if problem.defaults.parents == "by_model":
        return rng.integers(len(members.models), size=count)
    return members.model_index[rng.integers(len(members), size=count)]
