"""Cross-validation folds of the search rows."""

import numpy as np

from skerry_engine.data.sampling import group_indices, group_strata

Fold = tuple[np.ndarray, np.ndarray]


def make_folds(
    y: np.ndarray,
    groups: np.ndarray | None,
    n_folds: int,
    *,
    stratified: bool,
    ordered: bool,
    seed: int,
) -> list[Fold]:
    """Sorted (fit, held-out) indices. There are fewer folds when rows or groups run short.

    Ordered folds fit on all that comes before, so the first rows are never held out.
    """
    units = group_indices(groups, len(y))
    if ordered:
        return _expanding_folds(units, n_folds)
    strata = y if stratified else np.zeros(len(y), np.int64)
    fold = _assign_folds(units, strata, n_folds, np.random.default_rng(seed))[units]
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in np.unique(fold)]


def _assign_folds(
    units: np.ndarray, strata: np.ndarray, n_folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Each unit's fold, (n_units,): assigned in turn, class by class and largest first."""
    sizes = np.bincount(units)
    order = np.lexsort((rng.permutation(len(sizes)), -sizes, group_strata(units, strata)))
    return np.argsort(order) % n_folds


def _expanding_folds(units: np.ndarray, n_folds: int) -> list[Fold]:
    """Folds that each hold out one block of units, and fit on the blocks before it."""
    n_units = units.max() + 1
    block = units * min(n_folds + 1, n_units) // n_units
    return [(np.flatnonzero(block < k), np.flatnonzero(block == k)) for k in np.unique(block)[1:]]
