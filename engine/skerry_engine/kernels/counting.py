"""Sums over the rows of each cell of many confusion matrices."""

import numpy as np
from numba import float64, int64, uint8

from skerry_engine.kernels.simd import given, kernel


@kernel(given(uint8, 2), given(int64, 1), given(float64, 2), int64, int64)
def sum_by_decision(
    decisions: np.ndarray, strata: np.ndarray, values: np.ndarray, n_strata: int, n_decisions: int
) -> np.ndarray:
    """(n_strata, n, n_decisions, V): the rows' values (N, V), summed by their stratum (N,) and by
    the decision (N, n) that each of n rules gave them."""
    sums = np.zeros((n_strata, decisions.shape[1], n_decisions, values.shape[1]))
    for row in range(len(decisions)):
        stratum = sums[strata[row]]
        for v in range(values.shape[1]):
            value = values[row, v]
            for rule in range(decisions.shape[1]):
                stratum[rule, decisions[row, rule], v] += value
    return sums


@kernel(
    given(float64, 1),
    given(int64, 1),
    given(float64, 2),
    given(int64, 2),
    given(float64, 2),
    int64,
)
def sum_by_threshold(
    scores: np.ndarray,
    parts: np.ndarray,
    thresholds: np.ndarray,
    places: np.ndarray,
    values: np.ndarray,
    n_places: int,
) -> np.ndarray:
    """(n_places, V, n): the rows' values (N, V), summed by where each of n rules puts them.

    A row goes to the second of its two `places` (N, 2) if its score (N,) is below the rule's
    threshold (n_parts, n) for the row's part (N,), and otherwise to the first.
    """
    sums = np.zeros((n_places, values.shape[1], thresholds.shape[1]))
    for row in range(len(scores)):
        score, own = scores[row], thresholds[parts[row]]
        for v in range(values.shape[1]):
            value, kept, passed = values[row, v], sums[places[row, 0], v], sums[places[row, 1], v]
            # The two places may be one, so a single loop would not vectorise.
            for rule in range(len(own)):
                kept[rule] += 0.0 if score < own[rule] else value
            for rule in range(len(own)):
                passed[rule] += value if score < own[rule] else 0.0
    return sums
