"""ROC curves of one score between two classes. Equal scores always move together."""

from typing import NamedTuple

import numpy as np


class Sweep(NamedTuple):
    """Every threshold of a score, from calling nothing positive to calling everything positive."""

    scores: np.ndarray  # the distinct scores, descending: step i calls the first i positive
    false_alarms: np.ndarray
    hits: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, negatives: np.ndarray, positives: np.ndarray) -> "Sweep":
        """`negatives` and `positives` count the rows of either class that have each score."""
        order = np.argsort(-scores)
        scores = scores[order]
        ends = np.flatnonzero(np.append(scores[1:] != scores[:-1], True))
        called = (np.cumsum(rows[order], dtype=np.float64)[ends] for rows in (negatives, positives))
        return cls(scores[ends], *(np.append(0, counts) for counts in called))

    def auc(self) -> float:
        """Ties count half. NaN if a class has no rows."""
        pairs = self.false_alarms[-1] * self.hits[-1]
        return float(np.trapezoid(self.hits, self.false_alarms) / pairs) if pairs else np.nan

    def average_precision(self) -> float:
        """The mean, over the positives, of the precision at their score. NaN if there are none."""
        precisions = self.hits[1:] / (self.hits + self.false_alarms)[1:]
        return float(np.diff(self.hits) @ precisions / self.hits[-1]) if self.hits[-1] else np.nan

    def corners(self) -> np.ndarray:
        """The steps that no other step of this sweep dominates."""
        gained_hits = np.append(True, np.diff(self.hits) > 0)
        next_costs = np.append(np.diff(self.false_alarms) > 0, True)
        return np.flatnonzero(gained_hits & next_costs)


def on_hull(rates: np.ndarray) -> np.ndarray:
    """Which members of a two-class front are vertices of its ROC convex hull."""
    points = [(0.0, 1.0), *map(tuple, rates.tolist()), (1.0, 0.0)]
    hull: list[int] = []
    for i in sorted(range(len(points)), key=lambda i: (points[i][0], -points[i][1], i == 0)):
        if hull and points[i] == points[hull[-1]]:
            continue
        while len(hull) > 1 and _turn(points[hull[-2]], points[hull[-1]], points[i]) <= 1e-15:
            hull.pop()
        hull.append(i)
    return np.isin(np.arange(1, len(rates) + 1), hull)


def _turn(a: tuple[float, ...], b: tuple[float, ...], c: tuple[float, ...]) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
