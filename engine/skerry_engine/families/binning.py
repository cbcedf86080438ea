"""Features as the numbers of at most 255 bins, so that a split is found from a histogram."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import float32, float64, int64, uint8

from skerry_engine.data.packed import Features, Packed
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
    def of(cls, x: Features, weights: np.ndarray | None, seed: int) -> "Binned":
        rows: np.ndarray | slice = slice(None)
        if len(x) > _SAMPLE_ROWS:
            odds = None if weights is None else weights / weights.sum()
            rows = np.sort(np.random.RandomState(seed).choice(len(x), _SAMPLE_ROWS, p=odds))
            weights = None
        bins, edges, common, n_listed = np.empty(x.shape[::-1], np.uint8), [], [], 0
        for feature, column in enumerate(_columns(x)):
            edges.append(np.append(_edges(column[rows], weights), np.inf))
            commonest, size = _bin(column, edges[-1], bins[feature])
            common.append(commonest if size > _COMMON * len(x) else -1)
            n_listed += len(x) - size * (common[-1] >= 0)
        offsets = np.cumsum([0, *map(len, edges)])
        places = np.where(np.array(common) < 0, -1, offsets[:-1] + common)
        listed = _list_uncommon(bins, offsets, places, n_listed)
        return cls(bins, offsets, np.concatenate(edges), places, *listed)


def _columns(x: Features) -> Iterator[np.ndarray]:
    """Each column of x (N, features) as a contiguous array, with no copy of the whole."""
    if isinstance(x, Packed):
        yield from map(np.ascontiguousarray, x.T)
        return
    x = np.ascontiguousarray(x, np.float32)
    for first in range(0, x.shape[1], _BLOCK_COLUMNS):
        yield from _transposed(x, first, min(_BLOCK_COLUMNS, x.shape[1] - first))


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


@kernel(given(float32, 2), int64, int64)
def _transposed(x: np.ndarray, first: int, count: int) -> np.ndarray:
    """(count, N): the columns from `first` on. NumPy would read each row once for each of them."""
    columns = np.empty((count, len(x)), np.float32)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = x[start : start + _BLOCK_ROWS]
        for k in range(count):
            column, values = columns[k, start:], block[:, first + k]
            for row in range(len(block)):
                column[row] = values[row]
    return columns


@kernel(given(float32, 1), given(float64, 1), uint8[::1])
def _bin(values: np.ndarray, edges: np.ndarray, bins: np.ndarray) -> tuple[int, int]:
    """Fills `bins` (N,). Gives the bin with the most rows, and their number."""
    if len(edges) == 2:  # as most encoded columns have, and this loop is vectorised
        above, edge = 0, edges[0]
        for row in range(len(values)):
            bins[row] = values[row] > edge
            above += values[row] > edge
        return (1, above) if 2 * above > len(values) else (0, len(values) - above)
    sizes = np.zeros(len(edges), np.int64)
    for row in range(len(values)):
        at, left = 0, len(edges)
        while left > 1:
            at += left // 2 * (edges[np.uint64(at + left // 2 - 1)] < values[row])
            left -= left // 2
        bins[row] = at
        sizes[at] += 1
    return int(sizes.argmax()), sizes.max()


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
