"""The named figures of a classifier."""

import numpy as np

from skerry_engine.metrics.confusion import ClassCounts
from skerry_engine.metrics.means import MeanLoss
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.ratio import Cells, Masks, Ratio


class ErrorRate(Ratio):
    name, title = "error_rate", "Share of rows wrong"

    def masks(self, cells: Cells) -> Masks:
        return cells.is_mistake, True


class BalancedError(ErrorRate):
    name, title = "balanced_error", "Mean error of the classes"

    def priors(self, classes: ClassCounts) -> np.ndarray:
        return np.full(len(classes.sizes), 1 / len(classes.sizes))


class LogLoss(MeanLoss):
    name, title, task = "log_loss", "Log loss", "classification"
    limit_takes_confidence = False

    def by_row(self, predictions: Predictions) -> np.ndarray:
        y = predictions.y
        return -np.log(predictions.outputs[np.arange(len(y)), y], dtype=np.float64)


class Precision(Ratio):
    name, title, argument = "precision", "Precision", "class"
    direction, reference, if_undefined = "max", 0, 0

    def masks(self, cells: Cells) -> Masks:
        called = cells.decision == self.given
        return called & (cells.true == self.given), called


class Recall(Ratio):
    name, title, argument = "recall", "Recall", "class"
    direction, reference = "max", 0

    def masks(self, cells: Cells) -> Masks:
        of_class = cells.true == self.given
        return of_class & (cells.decision == self.given), of_class


class PredictedShare(Ratio):
    name, title, argument = "predicted_share", "Share of rows given this decision", "class"

    def masks(self, cells: Cells) -> Masks:
        return cells.decision == self.given, True
