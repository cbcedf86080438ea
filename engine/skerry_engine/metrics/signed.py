"""The figures of a regression that tell too low from too high."""

import numpy as np
from scipy.special import ndtri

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


class _Skewed(MeanLoss):
    """A mean that rests on a few large errors, once a margin covers most of the rows."""

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        """The upper bound counts one more row, like the worst that was seen or else a usual one.

        Rows that happen to lack the largest errors have both a low mean and a low variance.
        """
        targets, mean = predictions.targets, self.score(predictions)
        if (rows := targets.effective_rows) < 2:
            return None
        low, high = super().interval(predictions, alpha) or (0, 0)
        worst = np.max(self.by_row(predictions) * targets.terms[:, 0]) / targets.terms[:, 0].sum()
        more = max(worst * targets.effect, self._usual(predictions) / rows)
        margin = np.hypot(mean and mean * np.log(high / mean), ndtri(alpha) * more)
        return low, more and (mean + more) * np.exp(margin / (mean + more))

    def _usual(self, predictions: Predictions) -> float:
        return float(np.std(predictions.outputs - predictions.y))


class MeanUnder(_Skewed):
    name, title, task = "mean_under", "Mean shortfall over all rows", "regression"
    side, follows_rule = -1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return np.maximum(predictions.y - predictions.outputs, 0)


class MeanOver(_Skewed):
    name, title, task = "mean_over", "Mean excess over all rows", "regression"
    side, follows_rule = 1, True

    def by_row(self, predictions: Predictions) -> np.ndarray:
        return np.maximum(predictions.outputs - predictions.y, 0)


SIGNED = {metric.name: metric for metric in (UnderShare, OverShare, MeanUnder, MeanOver)}


class SignedCost(_Skewed):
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

    def _usual(self, predictions: Predictions) -> float:
        dearer = unit_costs(self.costs, predictions.targets.amounts).mean(axis=1).max()
        return dearer * super()._usual(predictions)


def unit_costs(costs: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
    """(2, N or 1): each row's two costs, from their terms (2, T) and the amounts (N, T − 1)."""
    return costs[:, :1] if amounts is None else costs[:, :1] + costs[:, 1:] @ amounts.T
