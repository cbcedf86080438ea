"""Sets of operating points, as the constraints see them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skerry_engine.kernels.bayes_rule import decide_many
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_schema.base import Estimate


class Candidates(ABC):
    """n operating points on the rows that the choice is made on."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, chosen: np.ndarray) -> Self:
        """The points at these positions, of which there is at least one."""

    @abstractmethod
    def confusions(self) -> Confusions: ...

    @property
    @abstractmethod
    def rule(self) -> np.ndarray | None:
        """The first point's costs (G, T, n_cells), unless it predicts a number or by argmax."""

    def values(self, metric: Metric) -> np.ndarray:
        """(n,) estimates. Subclasses that know their models add the other kinds of metric."""
        assert isinstance(metric, ConfusionMetric)
        return metric.values(self.confusions())

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        """(n,) one-sided confidence bounds."""
        assert isinstance(metric, ConfusionMetric)
        return metric.bounds(self.confusions(), alpha, upper=upper)

    def at(self, position: int | np.integer) -> Self:
        return self.take(np.array([position]))


@dataclass(frozen=True)
class Rules(Candidates):
    """n decision rules on one model's probabilities, with what each of them gives."""

    costs: np.ndarray  # (n, G, T, n_cells), as in `DecisionRule`
    counted: Confusions

    @classmethod
    def concatenate(cls, parts: "list[Rules]") -> "Rules":
        costs = np.concatenate([part.costs for part in parts])
        return cls(costs, Confusions.concatenate([part.counted for part in parts]))

    def __len__(self) -> int:
        return len(self.costs)

    @property
    def rule(self) -> np.ndarray:
        return self.costs[0]

    def take(self, chosen: np.ndarray) -> "Rules":
        return Rules(self.costs[chosen], self.counted.take(chosen))

    def confusions(self) -> Confusions:
        return self.counted


@dataclass(frozen=True)
class Observed(Candidates):
    """One operating point on the rows of any split."""

    targets: Targets
    confusion: Confusions | None  # None for a regression
    predictions: Predictions | None = None  # only metrics of the outputs need them
    decisions: np.ndarray | None = None  # (N,)
    costs: np.ndarray | None = None

    @classmethod
    def of(cls, predictions: Predictions, targets: Targets, costs: np.ndarray | None) -> "Observed":
        """A model under costs (G, T, n_cells), on targets that have the columns which they read."""
        predictions = replace(predictions, targets=targets)
        if targets.layout is None:
            return cls(targets, None, predictions)
        decisions = predictions.outputs.argmax(axis=1)
        if costs is not None:
            decisions = decide_rows(predictions.outputs, targets, costs[None])[:, 0]
        return cls(targets, targets.confusions(decisions), predictions, decisions, costs)

    def __len__(self) -> int:
        return 1

    @property
    def rule(self) -> np.ndarray | None:
        return self.costs

    def take(self, chosen: np.ndarray) -> "Observed":
        return self

    def confusions(self) -> Confusions:
        assert self.confusion is not None
        return self.confusion

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().values(metric)
        return np.array([self.estimate(metric).value], np.float64)

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        """NaN for a metric that has no interval."""
        if isinstance(metric, ConfusionMetric):
            return super().bounds(metric, alpha, upper=upper)
        interval = self.predictions and metric.interval(self.predictions, alpha)
        return np.array([interval[upper] if interval else np.nan])

    def estimate(self, metric: Metric) -> Estimate:
        if isinstance(metric, ConfusionMetric):
            return metric.estimate_from(self.confusions())
        assert self.predictions is not None
        return metric.estimate(self.predictions) if len(self.targets.y) else Estimate.exact(None)

    def of_group(self, group: int) -> "Observed":
        assert self.predictions is not None
        predictions, chosen = self.predictions.of_group(group), self.targets.groups == group
        confusion = self.confusion.groups[group] if self.confusion else None
        decisions = None if self.decisions is None else self.decisions[chosen]
        return Observed(predictions.targets, confusion, predictions, decisions)


def decide_rows(probabilities: np.ndarray, targets: Targets, costs: np.ndarray) -> np.ndarray:
    """(N, n): the decisions on these rows under n rules' costs (n, G, T, n_cells)."""
    return decide_many(probabilities, costs, targets.amounts, targets.groups)


def losses(points: Candidates, metric: Metric) -> np.ndarray:
    """(n,): the metric with the sign that is minimised, and infinite where it is undefined."""
    values = points.values(metric) * (1 if metric.direction == "min" else -1)
    return np.where(np.isnan(values), np.inf, values)
