"""The named figures of a classifier."""

from typing import Any

import numpy as np

from skerry_engine.metrics.confusion import ClassCounts
from skerry_engine.metrics.means import MeanLoss
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.metrics.ratio import Cells, Masks, Ratio
from skerry_engine.metrics.totals import OfTotals


class ErrorRate(Ratio):
    name, title = "error_rate", "Share of rows wrong"

    def masks(self, cells: Cells) -> Masks:
        return cells.is_mistake, True


class BalancedError(ErrorRate):
    name, title = "balanced_error", "Mean error of the classes"

    def priors(self, classes: ClassCounts) -> np.ndarray:
        return np.full(len(classes.sizes), 1 / len(classes.sizes))


class SelectiveError(Ratio):
    name, title = "selective_error", "Share wrong of the rows that got a class"

    def masks(self, cells: Cells) -> Masks:
        return cells.is_mistake, cells.is_class


class LogLoss(MeanLoss):
    name, title, task = "log_loss", "Log loss", "classification"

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
    takes_action = True

    def masks(self, cells: Cells) -> Masks:
        return cells.get(self.given), True


class F1(OfTotals):
    name, title, argument = "f1", "F1", "class"
    beta = 1.0

    def terms(self, right: np.ndarray, actual: np.ndarray, decided: np.ndarray) -> list[np.ndarray]:
        is_own, weight = np.arange(right.shape[1]) == self.given, self.beta**2
        return [(1 + weight) * right * is_own, (weight * actual + decided) * is_own]

    def formula(self, sums: list[np.ndarray]) -> np.ndarray:
        return sums[0] / sums[1]


class FBeta(F1):
    name, title = "f_beta", "F-beta, in which recall counts beta times as much as precision"
    takes_beta = True

    def __init__(self, given: Any = None, text: object = None, beta: float = 1) -> None:
        super().__init__(given, text)
        self.beta, self.full_name, self.phrase = beta, f"f{beta:g}:{text}", f"f{beta:g} of {text!r}"


class MacroF1(OfTotals):
    name, title = "macro_f1", "Mean F1 of the classes"

    def terms(self, right: np.ndarray, actual: np.ndarray, decided: np.ndarray) -> list[np.ndarray]:
        """As in scikit-learn, a class that neither occurs nor is predicted is left out."""
        sizes = actual + decided
        counts = sizes.real != 0
        return [2 * right * counts / np.where(counts, sizes, 1), counts]

    def formula(self, sums: list[np.ndarray]) -> np.ndarray:
        return sums[0] / sums[1]


class Mcc(OfTotals):
    name, title = "mcc", "Matthews correlation coefficient"
    is_share, lowest, counts_actions = False, -1, True

    def terms(self, right: np.ndarray, actual: np.ndarray, decided: np.ndarray) -> list[np.ndarray]:
        return [right, actual, actual * decided, actual**2, decided**2]

    def formula(self, sums: list[np.ndarray]) -> np.ndarray:
        right, total, agreement, *squares = sums
        covariance, spreads = right * total - agreement, [total**2 - each for each in squares]
        is_constant = np.minimum(spreads[0].real, spreads[1].real) < 1e-12
        return covariance / np.where(is_constant, np.nan, np.sqrt(spreads[0] * spreads[1]))
