"""Metrics that are the mean of some value over the rows."""

from abc import abstractmethod

import numpy as np
from scipy.special import stdtrit

from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.bounds import Interval, weighted_share_bound
from skerry_engine.metrics.predictions import Predictions


class Mean(Metric):
    """The mean of a value that can have either sign, with Student's interval."""

    limit_takes_confidence = True

    @abstractmethod
    def by_row(self, predictions: Predictions) -> np.ndarray:
        """(N,): each row's value."""

    def score(self, predictions: Predictions) -> float:
        return np.average(self.by_row(predictions), weights=predictions.targets.weights)

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        if (rows := predictions.targets.effective_rows) < 2:
            return None
        targets, values = predictions.targets, self.by_row(predictions)
        weights = np.ones(len(values)) if targets.weights is None else targets.weights
        mean = float(np.average(values, weights=weights))
        deviations = weights * (values - mean) / weights.sum()
        variance = deviations @ deviations * targets.effect / (1 - 1 / (rows * targets.effect))
        return self._around(mean, float(stdtrit(rows - 1, 1 - alpha) * np.sqrt(variance)))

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
        flags, effect = self.by_row(predictions), predictions.targets.effect
        weights = predictions.targets.terms[:, 0]
        hits, trials = (
            (np.array([each.sum()]), np.array([each @ each])) for each in (weights[flags], weights)
        )
        heavy = predictions.targets.heavy
        low, high = (
            weighted_share_bound(hits, trials, alpha, effect, heavy, upper=u)[0]
            for u in (False, True)
        )
        return low, high
