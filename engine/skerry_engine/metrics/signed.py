"""The figures of a regression that tell too low from too high."""

import numpy as np

from skerry_engine.metrics.bounds import Interval
from skerry_engine.metrics.means import MeanLoss, RowShare
from skerry_engine.metrics.predictions import Predictions


class UnderShare(RowShare):
    name, title, task = "under_share", "Share of rows predicted too low", "regression"
    side, follows_rule = -1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return predictions.outputs < predictions.y


class OverShare(RowShare):
    name, title, task = "over_share", "Share of rows predicted too high", "regression"
    side, follows_rule = 1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return predictions.outputs > predictions.y


class _OneSided(MeanLoss):
    """A mean that is 0 on most rows, once a margin keeps it small."""

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        """It leaves room for as many rows with a usual error as could have gone undrawn."""
        if (rows := predictions.targets.effective_rows) < 2:
            return None
        low, high = super().interval(predictions, alpha) or (0, 0)
        undrawn = -np.log(alpha) * np.std(predictions.outputs - predictions.y) / rows
        return low, max(high, self.score(predictions) + undrawn)


class MeanUnder(_OneSided):
    name, title, task = "mean_under", "Mean shortfall over all rows", "regression"
    side, follows_rule = -1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return np.maximum(predictions.y - predictions.outputs, 0)


class MeanOver(_OneSided):
    name, title, task = "mean_over", "Mean excess over all rows", "regression"
    side, follows_rule = 1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return np.maximum(predictions.outputs - predictions.y, 0)


SIGNED = {metric.name: metric for metric in (UnderShare, OverShare, MeanUnder, MeanOver)}


class SignedCost(MeanLoss):
    """What a regression means by `cost`. `costs` (2, T) are of a unit too low and a unit too high:
    the flat cost, then the cost by each amount."""

    task, follows_rule = "regression", True

    def __init__(self, costs: np.ndarray) -> None:
        super().__init__()
        self.costs, self.full_name, self.phrase = costs, "cost", "the cost of a row"

    def find_side(self, amounts: np.ndarray | None) -> None:
        """Gives it a `side`, if the other costs nothing on rows with these amounts (N, T − 1)."""
        under, over = (bool(each.any()) for each in unit_costs(self.costs, amounts))
        self.side = over - under

    def by_row(self, predictions: Predictions) -> np.ndarray:
        under, over = unit_costs(self.costs, predictions.targets.amounts)
        excess = predictions.outputs - predictions.y
        return np.maximum(excess * over, -excess * under)


def unit_costs(costs: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
    """(2, N or 1): each row's two costs, from their terms (2, T) and the amounts (N, T − 1)."""
    return costs[:, :1] if amounts is None else costs[:, :1] + costs[:, 1:] @ amounts.T
