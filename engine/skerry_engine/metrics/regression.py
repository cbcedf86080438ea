"""The errors of a regression."""

import numpy as np
from scipy.special import bdtr

from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.bounds import Interval
from skerry_engine.metrics.means import Mean, MeanLoss, RowShare
from skerry_engine.metrics.predictions import Predictions


class MeanSquaredError(MeanLoss):
    name, title, task = "mse", "Mean squared error", "regression"

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return predictions.errors**2

    def score(self, predictions: Predictions) -> float:
        errors, weights = predictions.errors, predictions.targets.weights
        return errors @ errors / len(errors) if weights is None else super().score(predictions)


class RootMeanSquaredError(MeanSquaredError):
    name, title = "rmse", "Root mean squared error"

    def score(self, predictions: Predictions) -> float:
        return np.sqrt(super().score(predictions))

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        squared = super().interval(predictions, alpha)
        return squared and (squared[0] ** 0.5, squared[1] ** 0.5)


class MeanAbsoluteError(MeanLoss):
    name, title, task = "mae", "Mean absolute error", "regression"

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return predictions.errors


class MaxError(Metric):
    name, title, task = "max_error", "Largest error", "regression"

    def score(self, predictions: Predictions) -> float:
        return predictions.errors.max()


class ErrorQuantile(Metric):
    name, title, task = "error_quantile", "A quantile of the absolute error", "regression"
    argument, limit_takes_confidence = "quantile", True

    def score(self, predictions: Predictions) -> float:
        if (weights := predictions.targets.weights) is None:
            return np.quantile(predictions.errors, self.given)
        return np.quantile(predictions.errors, self.given, weights=weights, method="inverted_cdf")

    def interval(self, predictions: Predictions, alpha: float) -> Interval:
        """Two order statistics, whose ranks are the binomial quantiles."""
        errors, rows = predictions.errors, predictions.targets.effective_rows
        ranks = np.searchsorted(bdtr(np.arange(rows + 1), rows, self.given), [alpha, 1 - alpha])
        if (weights := predictions.targets.weights) is not None:
            levels = ((np.add(ranks, [0, 1])) / rows).clip(max=1)
            low, high = np.quantile(errors, levels, weights=weights, method="inverted_cdf")
            return low, high
        places = ((ranks - [1, 0]) * len(errors) // max(rows, 1)).clip(0, len(errors) - 1)
        low, high = np.sort(errors)[places]
        return low, high


class OutsideTolerance(RowShare):
    name, title, task = "outside_tolerance", "Share of rows with a larger error", "regression"
    argument = "tolerance"

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return predictions.errors > self.given


class Return(Mean):
    name, title, task = "return", "Mean of the target times the predicted sign", "regression"
    direction, reference = "max", 0

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return np.sign(predictions.outputs) * predictions.y
