"""Freitas's lexicographic approach, which can drive a search as well as choose from a front."""

from collections.abc import Callable, Sequence

import numpy as np

# An objective's column, and how far behind its best value still counts as a tie, given that best.
Step = tuple[int, Callable[[float], float]]


def lexicographic_winner(minimised: np.ndarray, steps: Sequence[Step]) -> int:
    """Keep those that tie with the best at each step. A tie to the end goes to the first step."""
    tied = np.arange(len(minimised))
    for column, tolerance in steps:
        values = minimised[tied, column]
        best = float(values.min())
        tied = tied[values <= best + tolerance(best) + 1e-12]
    columns = [minimised[tied, column] for column, _ in reversed(steps)]
    return int(tied[np.lexsort(columns)[0]])
