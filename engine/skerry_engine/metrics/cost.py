"""The expected cost of a row, under the user's costs and the classes' shares in use."""

import numpy as np
from scipy.special import ndtri

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import ClassCounts, Confusions


class ExpectedCost(ConfusionMetric):
    """The mean cost of a row, given each cell's cost (n_cells,)."""

    def __init__(self, costs: np.ndarray) -> None:
        super().__init__()
        self.costs = costs

    def values(self, confusions: Confusions) -> np.ndarray:
        classes = confusions.classes
        lacks_a_costly_class = self.costs @ classes.layout.repeat(
            classes.shares * (classes.sizes == 0)
        )
        if lacks_a_costly_class:
            return np.full(len(confusions), np.nan)
        return np.einsum("ij,j->i", confusions.errors, self._contributions(classes))

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        """A normal bound, widened upwards for the dearest mistake, which may not have been seen."""
        mean, margin = self.values(confusions), -ndtri(alpha) * np.sqrt(self.variances(confusions))
        if not upper:
            return (mean - margin).clip(min=0)
        dearest = self._contributions(confusions.classes).max() * confusions.classes.copies
        return mean + np.hypot(margin, -np.log(alpha) * dearest)

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        return self.bayes_costs(confusions.classes) * (1 if down else -1)

    def bayes_costs(self, classes: ClassCounts) -> np.ndarray:
        """(n_cells,): the costs of the best rule, for probabilities calibrated on these rows."""
        costs = self.costs
        if classes.priors is not None:
            costs = self._contributions(classes) * classes.sizes.sum()
        if not costs.any():  # only classes that will not occur have any
            return np.ones(len(costs))
        return costs / costs.max() if costs.max() < 1e-6 else costs  # float32 would lose them

    def variances(self, confusions: Confusions) -> np.ndarray:
        """(n,): the sampling variance of each point's mean."""
        classes, contributions = confusions.classes, self._contributions(confusions.classes)
        sums, squares = (
            classes.layout.rows(confusions.errors * contributions**power).sum(axis=2)
            for power in (1, 2)
        )
        return _stratified_variance(sums, squares, classes)

    def paired_variance(
        self, classes: ClassCounts, y: np.ndarray, first: np.ndarray, second: np.ndarray
    ) -> float:
        """The variance of the difference in mean cost between two sets of decisions (N,)."""
        contributions, q = classes.layout.matrices(self._contributions(classes)), len(classes.sizes)
        gaps = contributions[y, first] - contributions[y, second]
        sums, squares = np.bincount(y, gaps, q), np.bincount(y, gaps**2, q)
        return float(_stratified_variance(sums, squares, classes))

    def _contributions(self, classes: ClassCounts) -> np.ndarray:
        """(n_cells,): what one row in each cell adds to the mean."""
        return self.costs * classes.layout.repeat(classes.shares / classes.divisors)


def _stratified_variance(sums: np.ndarray, squares: np.ndarray, classes: ClassCounts) -> np.ndarray:
    """From each class's sum and sum of squares, (…, Q)."""
    within_classes = squares - sums**2 / classes.divisors
    return within_classes.sum(axis=-1).clip(min=0) * classes.copies
