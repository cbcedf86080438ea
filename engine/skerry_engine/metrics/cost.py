"""The expected cost of a row, under the user's costs and the classes' shares in use."""

import numpy as np
from scipy.special import ndtri

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import ClassCounts, Confusions
from skerry_engine.metrics.predictions import Targets

CLEAR_MARGIN = 3  # standard errors, by which one rule must beat another to be clearly cheaper


class ExpectedCost(ConfusionMetric):
    """The mean cost of a row, from (T, n_cells): each cell's flat cost, then its cost by amount."""

    name, title = "cost", "Mean cost of a row"
    needs_selection = True

    def __init__(self, costs: np.ndarray) -> None:
        super().__init__()
        self.costs, self.phrase = costs, "the cost of a row"

    def values(self, confusions: Confusions) -> np.ndarray:
        classes = confusions.classes
        absent = classes.layout.repeat(classes.shares * (classes.sizes == 0))
        if (self.costs @ absent).any() or not classes.sizes.any():
            return np.full(len(confusions), np.nan)
        flat, *by_amount = contributions = self._contributions(classes)
        means = np.einsum("ij,j->i", confusions.errors, flat)
        if by_amount and confusions.amounts is not None:
            means += np.einsum("itj,tj->i", confusions.amounts, contributions[1:])
        return means

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        """A normal bound, widened upwards for the dearest mistake, which may not have been seen."""
        classes, means = confusions.classes, self.values(confusions)
        variances = self.variances(confusions, within_classes=classes.priors is not None)
        margin = -ndtri(alpha) * np.sqrt(variances)
        if not upper:
            return (means - margin).clip(min=0)
        largest = 1 if classes.largest is None else classes.layout.repeat(classes.largest)
        dearest = (self._contributions(classes) * largest).sum(axis=0).max() * classes.effect()
        return means + np.hypot(margin, -np.log(alpha) * dearest)

    def gradient(self, confusions: Confusions) -> np.ndarray:
        return self._contributions(confusions.classes)[None]

    def bayes_costs(self, classes: ClassCounts) -> np.ndarray:
        """(T, n_cells): the costs of the best rule, for probabilities calibrated on these rows."""
        costs = self.costs
        if classes.priors is not None:
            costs = self._contributions(classes) * classes.sizes.sum()
        if not costs.any():  # only classes that will not occur have any
            return np.ones(costs.shape)
        return costs / costs.max() if costs.max() < 1e-6 else costs  # float32 would lose them

    def variances(self, confusions: Confusions, *, within_classes: bool = True) -> np.ndarray:
        """(n,): the sampling variance of each mean, with the classes' sizes fixed or not."""
        classes, moments = confusions.classes, confusions.second_moments()
        contributions = self._contributions(classes)
        terms = confusions.errors[:, None]
        if confusions.amounts is not None:
            terms = np.concatenate([terms, confusions.amounts], axis=1)
        # For each class: Σ w c, Σ w² c and Σ w² c², over its rows' weights and contributions.
        sums, weighted, squares = (
            classes.layout.rows(cells).sum(axis=2)
            for cells in (
                np.einsum("itj,tj->ij", terms, contributions),
                np.einsum("itj,tj->ij", moments[:, 0], contributions),
                np.einsum("istj,sj,tj->ij", moments, contributions, contributions),
            )
        )
        means = sums / classes.divisors
        if not within_classes:
            means = sums.sum(axis=1, keepdims=True) / (classes.sizes.sum() or 1)
        deviations = squares - 2 * means * weighted + means**2 * classes.summed_squares
        return deviations.sum(axis=1).clip(min=0) * classes.effect()

    def is_clearly_cheaper(self, targets: Targets, first: np.ndarray, second: np.ndarray) -> bool:
        """Whether the first decisions (N,) beat the second on the same rows by `CLEAR_MARGIN`."""
        classes, y, weights = targets.classes, targets.y, targets.terms[:, 0]
        contributions = classes.layout.matrices(self._contributions(classes))
        gaps = (contributions[:, y, second] - contributions[:, y, first]).T
        savings = (gaps * targets.terms).sum(axis=1)
        means = np.bincount(y, savings, len(classes.sizes)) / classes.divisors
        variance = ((savings - weights * means[y]) ** 2).sum() * classes.effect()
        return bool(savings.sum() > CLEAR_MARGIN * np.sqrt(variance))

    def _contributions(self, classes: ClassCounts) -> np.ndarray:
        """(T, n_cells): what a unit of each term in each cell adds to the mean."""
        return self.costs * classes.layout.repeat(classes.shares / classes.divisors)
