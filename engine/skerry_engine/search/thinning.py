"""Which members stay when a front grows past `search.max_front`."""

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.problems.base import Problem


def retention_priorities(problem: Problem, members: Population) -> np.ndarray:
    """(n,): thinning keeps the highest. The best member on each objective comes first.

    Gumbel noise makes the rest a sample in proportion to what they add to the indicator.
    """
    if not len(members):
        return np.empty(0)
    priorities = problem.log_contributions(members.points) - np.log(-np.log(_hashes(members)))
    priorities[members.points.argmin(axis=0)] = np.inf
    return priorities


def _hashes(members: Population) -> np.ndarray:
    """(n,): a number in (0, 1) for each member that looks random, and is the same each time."""
    mixed = members.keys.view(np.uint64) + members.points[:, 0].astype(np.float32).view(np.uint32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(12)) + 0.5) / 2**52
