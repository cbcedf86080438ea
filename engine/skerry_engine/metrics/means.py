"""Metrics that are the mean of some value over the rows."""

from abc import abstractmethod

import numpy as np
from scipy.special import stdtrit

from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.bounds import Interval, share_bound
from skerry_engine.metrics.predictions import Predictions


class Mean(Metric):
    """The mean of a value that can have either sign, with Student's interval."""

    limit_takes_confidence = True

    @abstractmethod
    def by_row(self, predictions: Predictions) -> np.ndarray:
        """(N,): each row's value."""

    def score(self, predictions: Predictions) -> float:
        return self.by_row(predictions).mean()

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        if (rows := predictions.targets.n_rows) < 2:
            return None
        values = self.by_row(predictions)
        margin = float(stdtrit(rows - 1, 1 - alpha) * values.std(ddof=1) / np.sqrt(rows))
        return self._around(float(values.mean()), margin)

    def _around(self, mean: float, margin: float) -> Interval | None:
        return mean - margin, mean + margin


class MeanLoss(Mean):
    """The mean of a loss. Losses are skewed and never negative, so the interval is logarithmic."""

    def _around(self, mean: float, margin: float) -> Interval | None:
        return (mean * np.exp(-margin / mean), mean * np.exp(margin / mean)) if mean > 0 else None


class RowShare(Mean):
    """The share of the rows for which `by_row` is true, with Clopper and Pearson's interval."""

    is_share = True
    reference = 1

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        flags, copies = self.by_row(predictions), predictions.targets.copies
        hits = np.array([np.count_nonzero(flags)])
        low, high = (share_bound(hits, len(flags), alpha, copies, upper=u) for u in (False, True))
        return low[0], high[0]
