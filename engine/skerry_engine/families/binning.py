"""Features as the numbers of at most 255 bins, so that a split is found from a histogram."""

from dataclasses import dataclass

import numpy as np

MOST_BINS = 255
_SAMPLE_ROWS = 200_000


@dataclass(frozen=True)
class Binned:
    """Rows of bin numbers. All the features' bins, end to end, make one histogram."""

    bins: np.ndarray  # (N, features), uint8
    offsets: np.ndarray  # (features + 1,): where each feature's bins start in a histogram
    upper_edges: np.ndarray  # (all bins,): a value at or below its bin's edge is in that bin

    @classmethod
    def of(cls, x: np.ndarray, weights: np.ndarray | None, seed: int) -> "Binned":
        sample = x
        if len(x) > _SAMPLE_ROWS:
            odds = None if weights is None else weights / weights.sum()
            sample = x[np.random.RandomState(seed).choice(len(x), _SAMPLE_ROWS, p=odds)]
            weights = None
        edges = [np.append(_edges(column.astype(float), weights), np.inf) for column in sample.T]
        bins = np.empty(x.shape, np.uint8)
        for feature, each in enumerate(edges):
            bins[:, feature] = np.searchsorted(each, x[:, feature])
        return cls(bins, np.cumsum([0, *map(len, edges)]), np.concatenate(edges))


def _edges(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Between each two distinct values, or at evenly spaced quantiles if there are too many."""
    distinct, places = np.unique(values, return_inverse=True)
    if len(distinct) <= MOST_BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    percents = np.linspace(0, 100, MOST_BINS + 1)[1:-1]
    if weights is None:
        return np.unique(np.percentile(values, percents, method="averaged_inverted_cdf"))
    below = np.bincount(places, weights).cumsum()
    wanted = percents / 100 * below[-1]
    low, high = np.searchsorted(below, wanted, "left"), np.searchsorted(below, wanted, "right")
    return np.unique((distinct[low] + distinct[high]) / 2)
