"""How much evidence some rows are, when they come in groups or have unequal weights."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.special import ndtri, stdtrit

_QUANTILES = [0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98]
_HEAVY_SHARE = 0.05  # of the total weight; a few freak weights are not what a class is like


def design_effect(units: np.ndarray, weights: np.ndarray, figures: Iterable[np.ndarray]) -> float:
    """How many times the variance of a mean grows because rows of one unit are alike (Kish).

    `units`, as codes from 0, `weights` and each of the `figures` are (N,). The result is the
    largest over the figures: from 1, for rows that are independent, to the effect of rows that are
    copies. It is the latter if no figure varies.
    """
    sizes = np.bincount(units)
    if (n_units := np.count_nonzero(sizes)) == len(units):
        return 1.0
    # A row that is alone in its unit adds nothing, and in a long table most rows are.
    shared = np.flatnonzero((sizes > 1)[units])
    codes = (sizes > 1).cumsum()[units[shared]]

    def growth(values: np.ndarray) -> float:
        own = values[shared]
        sums = np.bincount(codes, own)
        return float(1 + (sums @ sums - own @ own) / (values @ values))

    of_copies, total, effects = growth(weights), weights.sum(), []
    for figure in figures:
        if n_units > 1 and (figure != figure[0]).any():
            deviations = figure.astype(np.float64)
            deviations -= deviations @ weights / total
            effects.append(growth(np.multiply(deviations, weights, out=deviations)))
    if not effects:
        return of_copies
    # With few units the variance is itself uncertain (after Korn and Graubard).
    widening = n_units / (n_units - 1) * (stdtrit(n_units - 1, 0.95) / ndtri(0.95)) ** 2
    return float(np.clip(max(effects) * widening, 1, of_copies))


def sides_of_thresholds(scores: np.ndarray, amounts: np.ndarray | None) -> Iterator[np.ndarray]:
    """For each of a range of thresholds, whether each of the scores (N,) is above it, and then
    that times each of the amounts (N, A)."""
    places = (np.array(_QUANTILES) * (len(scores) - 1)).astype(np.int64)
    for threshold in np.sort(scores)[places]:
        yield (is_above := scores > threshold)
        yield from () if amounts is None else (is_above * each for each in amounts.T)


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
