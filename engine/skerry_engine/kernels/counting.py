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
