"""The expected cost of a row, under the user's costs and the classes' shares in use."""

import numpy as np
from scipy.special import ndtri

from skerry_engine.kernels.cells import CellLayout, ListedCells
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
        if (self.by_cell(classes.layout) @ absent).any() or not classes.sizes.any():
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
        whole = CellLayout(classes.layout.n_classes, classes.layout.n_actions)
        rows = (
            classes.shares / classes.divisors * (1 if classes.largest is None else classes.largest)
        )
        dearest = classes.effect() * max(
            (self.by_cell(each) * each.repeat(rows)).sum(axis=0).max()
            for each in {whole, classes.layout}
        )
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
            classes.layout.row_sums(cells)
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
        ours, theirs = (self.of(classes.layout, y, d, targets.final(d)) for d in (first, second))
        savings = ((theirs - ours).T * targets.terms).sum(axis=1)
        savings *= (classes.shares / classes.divisors)[y]
        means = np.bincount(y, savings, len(classes.sizes)) / classes.divisors
        variance = ((savings - weights * means[y]) ** 2).sum() * classes.effect()
        return bool(savings.sum() > CLEAR_MARGIN * np.sqrt(variance))

    def of(
        self, layout: CellLayout, true: np.ndarray, decision: np.ndarray, final: np.ndarray
    ) -> np.ndarray:
        """(T, n): the costs of n cells. An action with an answer adds that answer's to its own."""
        whole = CellLayout(layout.n_classes, layout.n_actions)

        def of_matrix(decision: np.ndarray) -> np.ndarray:
            places = whole.find(true, decision, decision) - layout.n_classes
            return self.costs[:, places.clip(min=0)] * (places >= 0)

        return of_matrix(decision) + of_matrix(final) * (final != decision)

    def by_cell(self, layout: CellLayout) -> np.ndarray:
        """(T, n_cells): the costs in the cells of this layout."""
        if not isinstance(layout, ListedCells):
            return self.costs
        return self.of(layout, layout.true, layout.decision, layout.final)[:, layout.n_classes :]

    def _contributions(self, classes: ClassCounts) -> np.ndarray:
        """(T, n_cells): what a unit of each term in each cell adds to the mean."""
        layout = classes.layout
        return self.by_cell(layout) * layout.repeat(classes.shares / classes.divisors)
