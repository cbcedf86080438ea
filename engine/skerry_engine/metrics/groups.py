"""A metric within one group of rows, and its gap between the groups."""

import numpy as np

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import Confusions

GAP_SUFFIX = "_gap"


class InGroup(ConfusionMetric):
    """Another metric, on the rows of one group."""

    def __init__(self, metric: ConfusionMetric, group: int, group_name: str) -> None:
        super().__init__()
        self.metric, self.group, self.group_name = metric, group, group_name
        self.direction, self.is_share = metric.direction, metric.is_share
        self.full_name, self.phrase = metric.full_name, f"{metric.phrase} in group {group_name!r}"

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


class Gap(ConfusionMetric):
    """The largest difference in another metric between any two groups."""

    reference = if_undefined = 1

    def __init__(self, metric: ConfusionMetric) -> None:
        super().__init__()
        self.metric, self.is_share = metric, metric.is_share
        name, colon, argument = metric.full_name.partition(":")
        self.full_name = f"{name}{GAP_SUFFIX}{colon}{argument}"
        self.phrase = f"the gap between groups in {metric.phrase}"

    def values(self, confusions: Confusions) -> np.ndarray:
        return self.differences(confusions, None).max(axis=(1, 2))

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        if upper:
            return self.differences(confusions, alpha).max(axis=(1, 2))
        # Either group of a pair may be the higher one, and −(the bound on b − a) bounds a − b.
        return (-self.differences(confusions, alpha / 2)).max(axis=(1, 2))

    def differences(self, confusions: Confusions, alpha: float | None) -> np.ndarray:
        """(n, G, G): each group's value less each other's or, given `alpha`, an upper bound on it.

        The groups' own margins add in quadrature (MOVER), with `alpha` split among the pairs.
        """
        groups, metric = confusions.groups, self.metric
        values = np.column_stack([metric.values(group) for group in groups])
        differences = values[:, :, None] - values[:, None, :]
        if alpha is None:
            return differences
        alpha /= len(groups) * (len(groups) - 1) / 2
        below, above = (
            np.column_stack([metric.bounds(group, alpha, upper=upper) for group in groups]) - values
            for upper in (False, True)
        )
        margins = np.hypot(above[:, :, None], below[:, None, :]) * (1 - np.eye(len(groups)))
        return differences + margins

    def gradient(self, confusions: Confusions) -> np.ndarray:
        """Zero: to first order, costs that are the same for all groups move them all alike."""
        return np.zeros_like(self.metric.gradient(confusions))
