"""Sets of operating points, as the constraints see them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.confusion import Confusions


class Candidates(ABC):
    """n operating points on the rows that the choice is made on."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, chosen: np.ndarray) -> Self:
        """The points at these positions, of which there is at least one."""

    @abstractmethod
    def confusions(self) -> Confusions: ...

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

    costs: np.ndarray  # (n, n_cells)
    counted: Confusions

    @classmethod
    def concatenate(cls, parts: "list[Rules]") -> "Rules":
        costs = np.concatenate([part.costs for part in parts])
        return cls(costs, Confusions.concatenate([part.counted for part in parts]))

    def __len__(self) -> int:
        return len(self.costs)

    def take(self, chosen: np.ndarray) -> "Rules":
        return Rules(self.costs[chosen], self.counted.take(chosen))

    def confusions(self) -> Confusions:
        return self.counted
