"""How much evidence some rows are, when they come in groups or have unequal weights."""

import numpy as np
from scipy.special import ndtri, stdtrit

_QUANTILES = [0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98]
_HEAVY_SHARE = 0.05  # of the total weight; a few freak weights are not what a class is like


def design_effect(units: np.ndarray, weights: np.ndarray, values: np.ndarray) -> float:
    """How many times the variance of a mean grows because rows of one unit are alike (Kish).

    `units` and `weights` are (N,). The result is the largest over the columns of `values` (N, V):
    from 1, for rows that are independent, to the effect of rows that are copies. It is the latter
    if no column varies.
    """
    units = np.unique(units, return_inverse=True)[1]
    totals = np.bincount(units, weights)
    if len(totals) == len(units):
        return 1.0
    of_copies = float(totals @ totals / (weights @ weights))
    values = values[:, np.ptp(values, axis=0) > 0]
    if len(totals) < 2 or not values.shape[1]:
        return of_copies
    deviations = weights * (values - np.average(values, axis=0, weights=weights)).T
    effect = max((np.bincount(units, each) ** 2).sum() / (each @ each) for each in deviations)
    # With few units the variance is itself uncertain (after Korn and Graubard).
    freedom = len(totals) - 1
    effect *= len(totals) / freedom * (stdtrit(freedom, 0.95) / ndtri(0.95)) ** 2
    return float(np.clip(effect, 1, of_copies))


def sides_of_thresholds(scores: np.ndarray) -> np.ndarray:
    """(N, 9): whether each of the scores (N,) is above each of a range of thresholds."""
    return (scores[:, None] > np.quantile(scores, _QUANTILES)).astype(np.float64)


def heavy_weights(y: np.ndarray, weights: np.ndarray, n_classes: int) -> np.ndarray:
    """(Q,): the weight that a row of each class could have, though no such row was drawn.

    A class may have the heavy rows of any class whose weights reach down to its own. Weights that
    go by class alone, as when a common class is thinned, stay apart.
    """
    lightest, median, heavy = np.zeros((3, n_classes))
    for k in np.unique(y):
        own = weights[y == k]
        lightest[k], median[k] = own.min(), np.median(own)
        heavy[k] = np.quantile(own, 1 - _HEAVY_SHARE, weights=own, method="inverted_cdf")
    return np.array([heavy[lightest <= typical].max() for typical in median])


def weight_below_classes(y: np.ndarray, weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(Q,): the weight of the rows whose score (N, Q) for a class is below all of that class's."""
    lowest = np.full(scores.shape[1], np.inf)
    np.minimum.at(lowest, y, scores[np.arange(len(y)), y])
    return weights @ (scores < lowest)
