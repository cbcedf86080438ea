"""Features as the numbers of at most 255 bins, so that a split is found from a histogram."""

from typing import NamedTuple

import numpy as np
from numba import float32, float64, int64, uint8

from skerry_engine.kernels.simd import given, kernel

MOST_BINS = 255
_SAMPLE_ROWS = 200_000
_COMMON = 0.5  # of the rows: a bin with more is found by subtraction, and never summed
_BLOCK_ROWS = 256
_BLOCK_COLUMNS = 16  # a cache line of each row


class Binned(NamedTuple):
    """Rows of bin numbers. All the features' bins, end to end, make one histogram.

    A row lists only its uncommon bins, so a category costs as much as a number, however many
    columns it is encoded in.
    """

    bins: np.ndarray  # (features, N), uint8
    offsets: np.ndarray  # (features + 1,): where each feature's bins start in a histogram
    upper_edges: np.ndarray  # (all bins,): a value at or below its bin's edge is in that bin
    common: np.ndarray  # (features,): the place of the bin that no row lists, or −1
    places: np.ndarray  # uint32: the places of the first row's bins, then the second's, and so on
    starts: np.ndarray  # (N + 1,): where each row's are in `places`

    @classmethod
    def of(cls, x: np.ndarray, weights: np.ndarray | None, seed: int) -> "Binned":
        x, rows = np.ascontiguousarray(x, np.float32), slice(None)
        if len(x) > _SAMPLE_ROWS:
            odds = None if weights is None else weights / weights.sum()
            rows = np.sort(np.random.RandomState(seed).choice(len(x), _SAMPLE_ROWS, p=odds))
            weights = None
        edges = [
            np.append(_edges(column, weights), np.inf)
            for first in range(0, x.shape[1], _BLOCK_COLUMNS)
            for column in np.ascontiguousarray(x[rows, first : first + _BLOCK_COLUMNS].T)
        ]
        offsets, upper_edges = np.cumsum([0, *map(len, edges)]), np.concatenate(edges)
        bins, sizes = _bin(x, offsets, upper_edges)
        common, crowded = np.full(len(edges), -1), np.flatnonzero(sizes > _COMMON * len(x))
        common[np.searchsorted(offsets, crowded, "right") - 1] = crowded
        listed = _list_uncommon(bins, offsets, common, x.size - sizes[crowded].sum())
        return cls(bins, offsets, upper_edges, common, *listed)


def _edges(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """Between each two distinct values, or at evenly spaced quantiles if there are too many."""
    ordered = np.sort(values)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])].astype(float)
    if len(distinct) <= MOST_BINS:
        return (distinct[:-1] + distinct[1:]) / 2
    percents = np.linspace(0, 100, MOST_BINS + 1)[1:-1]
    below = np.searchsorted(ordered, distinct.astype(np.float32), "right")
    if weights is not None:
        below = np.bincount(np.searchsorted(distinct, values), weights).cumsum()
    wanted = percents / 100 * below[-1]
    low, high = np.searchsorted(below, wanted, "left"), np.searchsorted(below, wanted, "right")
    return np.unique((distinct[low] + distinct[high]) / 2)


@kernel(given(float32, 2), given(int64, 1), given(float64, 1))
def _bin(x: np.ndarray, offsets: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each value's bin (features, N), and the number of rows in each bin (all bins,)."""
    bins, sizes = np.empty((x.shape[1], len(x)), np.uint8), np.zeros(len(edges), np.int64)
    for first in range(0, len(x), _BLOCK_ROWS):
        for feature in range(x.shape[1]):
            for row in range(first, min(first + _BLOCK_ROWS, len(x))):
                at, left = offsets[feature], offsets[feature + 1] - offsets[feature]
                while left > 1:
                    at += left // 2 * (edges[at + left // 2 - 1] < x[row, feature])
                    left -= left // 2
                bins[feature, row] = at - offsets[feature]
                sizes[at] += 1
    return bins, sizes


@kernel(given(uint8, 2), given(int64, 1), given(int64, 1), int64)
def _list_uncommon(
    bins: np.ndarray, offsets: np.ndarray, common: np.ndarray, total: int
) -> tuple[np.ndarray, np.ndarray]:
    """`places` and `starts`. `total` is how many places there will be."""
    places, starts = np.empty(total + 1, np.uint32), np.zeros(bins.shape[1] + 1, np.int64)
    count = 0
    for row in range(bins.shape[1]):
        for feature in range(len(bins)):
            places[count] = at = offsets[feature] + bins[feature, row]
            count += at != common[feature]
        starts[row + 1] = count
    return places[:total], starts
