"""Hand and Till's M, for one model or for the upper envelope of several.

The curve of the ordered pair (positive j, negative k) ranks the rows of those two classes by
p(j | x). It is kept as *strips*: for each row of class k in turn, the mean number of rows of class
j found by then, which is the curve's exact mean height over that strip, ties included. An envelope
is then the maximum, strip by strip.

With row weights, class k still has as many strips as rows, each an equal share of its weight. One
model's area is then its exact weighted AUC.
"""

from dataclasses import dataclass

import numpy as np
from numba import float64, int64

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.kernels.simd import given, kernel

Curve = tuple[np.ndarray, np.ndarray]  # false positive rates, true positive rates


@dataclass(frozen=True)
class PairCurves:
    """The ROC curves of one ordered pair of classes."""

    positive: int
    negative: int
    members: dict[int, Curve]
    envelope: Curve


class Strips:
    """The layout of all pairs' strips in one vector, for classes with these numbers of rows."""

    def __init__(self, sizes: np.ndarray) -> None:
        layout, self._sizes = CellLayout(len(sizes)), sizes
        self.positives, self.negatives = np.transpose(layout.pairs)
        self.widths, self.tops = sizes[self.negatives], sizes[self.positives]
        self.starts = np.append(0, self.widths.cumsum())
        self._start_of_pair = layout.matrices(self.starts[:-1])
        self.pair = np.repeat(np.arange(len(self.widths)), self.widths)

    def heights(self, probabilities: np.ndarray, class_counts: np.ndarray) -> np.ndarray:
        """(n_strips,), from distinct probabilities (n, Q) and their class counts (n, Q)."""
        scores = np.ascontiguousarray(probabilities.T, np.float64)
        orders = np.argsort(-scores, axis=1)
        totals = class_counts.sum(axis=0, dtype=np.float64)
        in_strips = class_counts * (self._sizes / np.where(totals > 0, totals, 1))
        return _heights(scores, orders, in_strips, self._start_of_pair, self._sizes, len(self.pair))

    def areas(self, heights: np.ndarray) -> np.ndarray:
        """Â(k | j) for each pair; NaN where a class has no rows."""
        sums = np.bincount(self.pair, heights, len(self.widths))
        cells = self.widths * self.tops
        return np.divide(sums, cells, out=np.full(len(cells), np.nan), where=cells > 0)

    def curves(self, heights: np.ndarray) -> list[PairCurves]:
        """From the heights of all members, one a row."""
        pairs = []
        for pair in np.flatnonzero(self.widths * self.tops):
            rates = heights[:, self.starts[pair] : self.starts[pair + 1]] / self.tops[pair]
            members = {member: _steps(row) for member, row in enumerate(rates)}
            classes = int(self.positives[pair]), int(self.negatives[pair])
            pairs.append(PairCurves(*classes, members, _steps(rates.max(axis=0))))
        return pairs


def needed(heights: np.ndarray, last_to_go: np.ndarray) -> np.ndarray:
    """The members left once those whose removal leaves the envelope unchanged are removed."""
    reaches = heights >= heights.max(axis=0)
    support = reaches.sum(axis=0)
    kept = []
    for member in last_to_go[::-1]:
        if (support[reaches[member]] > 1).all():
            support -= reaches[member]
        else:
            kept.append(member)
    return np.array(kept[::-1], np.int64)


def _steps(rates: np.ndarray) -> Curve:
    """The corners of the staircase over equal strips."""
    rises = np.flatnonzero(np.diff(rates, prepend=-1))
    x = np.append(np.repeat(rises / len(rates), 2), [1, 1])
    return x, np.concatenate([[0], np.repeat(rates[rises], 2), [1]])


@kernel(
    given(float64, 2), given(int64, 2), given(float64, 2), given(int64, 2), given(int64, 1), int64
)
def _heights(
    scores: np.ndarray,
    orders: np.ndarray,
    class_counts: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    n_strips: int,
) -> np.ndarray:
    q, n = scores.shape
    heights = np.zeros(n_strips)
    tied, passed = np.zeros(q), np.empty(q)
    for j in range(q):
        for k in range(q):
            passed[k] = 0
        found = 0.0
        for i in range(n):
            row = orders[j, i]
            for k in range(q):
                tied[k] += class_counts[row, k]
            if i + 1 < n and scores[j, orders[j, i + 1]] == scores[j, row]:
                continue
            for k in range(q):
                if k == j or tied[k] == 0:
                    continue
                start, end = passed[k], passed[k] + tied[k]
                for strip in range(int(start), min(int(np.ceil(end)), sizes[k])):
                    left, right = max(start, strip), min(end, strip + 1)
                    height = found + tied[j] * ((left + right) / 2 - start) / tied[k]
                    heights[starts[j, k] + strip] += (right - left) * height
                passed[k] = end
            found += tied[j]
            for k in range(q):
                tied[k] = 0
    return heights
