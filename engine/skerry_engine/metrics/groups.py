"""A metric within one group of rows, and its gap between the groups.

`InGroup` and `Gap` read a regression's predictions. Each has a subclass for the metrics that are
counted from confusion matrices, and `in_group` and `gap_in` choose between them.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np

from skerry_engine.families.base import Task
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.bounds import Interval
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Predictions

GAP_SUFFIX = "_gap"


class InGroup(Metric):
    """Another metric, on the rows of one group. It is undefined if there are none."""

    task: ClassVar[Task | None] = "regression"
    limit_takes_confidence = True

    def __init__(self, metric: Metric, group: int, group_name: str) -> None:
        super().__init__()
        self.metric, self.group, self.group_name = metric, group, group_name
        self.direction, self.is_share = metric.direction, metric.is_share
        self.follows_rule = metric.follows_rule
        self.full_name, self.phrase = metric.full_name, f"{metric.phrase} in group {group_name!r}"

    def score(self, predictions: Predictions) -> float:
        own = predictions.of_group(self.group)
        return self.metric.score(own) if len(own.y) else np.nan

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        own = predictions.of_group(self.group)
        return self.metric.interval(own, alpha) if len(own.y) else None


class CountedInGroup(ConfusionMetric, InGroup):
    metric: ConfusionMetric

    def values(self, confusions: Confusions) -> np.ndarray:
        return self.metric.values(confusions.groups[self.group])

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        return self.metric.bounds(confusions.groups[self.group], alpha, upper=upper)

    def gradient(self, confusions: Confusions) -> np.ndarray:
        """By the counts of its own group."""
        return self.metric.gradient(confusions.groups[self.group])

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        return self.metric.linear_form(confusions.groups[self.group], down=down)

    def has_quick_bounds(self, confusions: Confusions) -> bool:
        return self.metric.has_quick_bounds(confusions.groups[self.group])


class Gap(Metric):
    """The largest difference in another metric between any two groups."""

    task: ClassVar[Task | None] = "regression"
    reference, limit_takes_confidence = 1, True

    def __init__(self, metric: Metric) -> None:
        super().__init__()
        self.metric, self.is_share, self.follows_rule = metric, metric.is_share, metric.follows_rule
        name, colon, argument = metric.full_name.partition(":")
        self.full_name = f"{name}{GAP_SUFFIX}{colon}{argument}"
        self.phrase = f"the gap between groups in {metric.phrase}"

    def score(self, predictions: Predictions) -> float:
        return np.ptp([each.score(predictions) for each in self._parts(predictions)])

    def interval(self, predictions: Predictions, alpha: float) -> Interval:
        parts = self._parts(predictions)
        values = np.array([[each.score(predictions) for each in parts]])

        def bounds(alpha: float) -> np.ndarray:
            found = [each.interval(predictions, alpha) or (np.nan, np.nan) for each in parts]
            return np.array(found).T[:, None]

        differences = partial(_differences, values, bounds)
        low, high = (_widest(differences, alpha, upper)[0] for upper in (False, True))
        return low, high

    def _parts(self, predictions: Predictions) -> list[InGroup]:
        return [InGroup(self.metric, g, "") for g in range(predictions.targets.n_groups)]


class CountedGap(ConfusionMetric, Gap):
    metric: ConfusionMetric
    if_undefined = 1

    def values(self, confusions: Confusions) -> np.ndarray:
        return self.differences(confusions, None).max(axis=(1, 2))

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        return _widest(partial(self.differences, confusions), alpha, upper)

    def differences(self, confusions: Confusions, alpha: float | None) -> np.ndarray:
        """(n, G, G), as `_differences`."""
        groups, metric = confusions.groups, self.metric

        def bounds(alpha: float) -> np.ndarray:
            found = [[metric.bounds(g, alpha, upper=u) for g in groups] for u in (False, True)]
            return np.swapaxes(found, 1, 2)

        return _differences(np.column_stack([metric.values(g) for g in groups]), bounds, alpha)

    def gradient(self, confusions: Confusions) -> np.ndarray:
        """Zero: to first order, costs that are the same for all groups move them all alike."""
        return np.zeros_like(self.metric.gradient(confusions))


def in_group(metric: Metric, group: int, group_name: str) -> InGroup:
    kind = CountedInGroup if isinstance(metric, ConfusionMetric) else InGroup
    return kind(metric, group, group_name)


def gap_in(metric: Metric) -> Gap:
    return CountedGap(metric) if isinstance(metric, ConfusionMetric) else Gap(metric)


def _differences(
    values: np.ndarray, bounds: Callable[[float], np.ndarray], alpha: float | None
) -> np.ndarray:
    """(n, G, G): each group's value (n, G) less each other's or, given `alpha`, a bound above that.

    `bounds` gives the groups' own lower and upper bounds (2, n, G). Their margins add in
    quadrature (MOVER), with `alpha` split among the pairs.
    """
    differences, n_groups = values[:, :, None] - values[:, None, :], values.shape[1]
    if alpha is None:
        return differences
    below, above = bounds(alpha / (n_groups * (n_groups - 1) / 2)) - values
    return differences + np.hypot(above[:, :, None], below[:, None, :]) * (1 - np.eye(n_groups))


def _widest(differences: Callable[[float], np.ndarray], alpha: float, upper: bool) -> np.ndarray:
    """(n,): a bound on the largest difference, from the upper bounds (n, G, G) on each."""
    if upper:
        return differences(alpha).max(axis=(1, 2))
    # Either group of a pair may be the higher one, and −(the bound on b − a) bounds a − b.
    return (-differences(alpha / 2)).max(axis=(1, 2))
