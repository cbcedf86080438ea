"""`min_cost`: the textbook rule, unless another point is clearly cheaper.

The cheapest of many points on the search rows is mostly the luckiest, and on new rows it often
does worse than the user's own matrix on the best calibrated model.
"""

import numpy as np

from skerry_engine.decisions import as_matrix
from skerry_engine.predictor import decisions
from skerry_engine.selection.front import Points
from skerry_engine.selection.rates import Census

CLEAR_MARGIN = 3  # standard errors


class Pricing:
    """The expected cost of a row, under the user's costs and the classes' shares in use."""

    def __init__(self, costs: np.ndarray, census: Census) -> None:
        self.costs, self.census = costs, census
        self._weights = census.mix / census.sizes.clip(min=1)  # of one row, by class
        self._prices = costs * census.by_cell(self._weights)

    @property
    def textbook(self) -> np.ndarray:
        """The costs that are best for probabilities calibrated on these rows."""
        costs = self.costs if self.census.priors is None else self._prices * self.census.sizes.sum()
        if not costs.any():  # only classes that will not occur have any
            return np.ones(len(costs))
        return costs / costs.max() if costs.max() < 1e-6 else costs  # float32 would lose them

    def mean(self, errors: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", errors, self._prices)

    def variance(self, errors: np.ndarray) -> float:
        """Of one point's mean."""
        q = len(self.census.sizes)
        sums, squares = ((errors * self._prices**n).reshape(q, -1).sum(axis=1) for n in (1, 2))
        return self._variance(sums, squares)

    def paired_variance(self, y: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
        """Of the difference between the means of two sets of decisions on the same rows."""
        q = len(self.census.sizes)
        prices = as_matrix(self._prices, q)
        gaps = prices[y, first] - prices[y, second]
        return self._variance(np.bincount(y, gaps, q), np.bincount(y, gaps**2, q))

    def _variance(self, sums: np.ndarray, squares: np.ndarray) -> float:
        within_classes = squares - sums**2 / self.census.sizes.clip(min=1)
        return max(0.0, float(within_classes.sum())) * self.census.copies


def cheapest(pricing: Pricing, solved: list[Points], stored: list[Points]) -> tuple[Points, bool]:
    """Of points that all meet the limits. Also whether it displaced the textbook rule.

    `solved` has the points of each model that the costs were tried on, the best model first.
    """
    textbook, *rivals = (_least(pricing, points) for points in solved + stored)
    for members in stored if solved else []:
        if (is_listed := _has_outputs(members)).any():  # these can be tested more sharply
            costs = np.where(is_listed, pricing.mean(members.errors), np.inf)
            rivals.append(members.take([int(costs.argmin())]))
    rivals.sort(key=lambda rival: pricing.mean(rival.errors)[0])
    winner = next(
        (rival for rival in rivals if _is_clearly_cheaper(pricing, rival, textbook)), None
    )
    return winner or textbook, winner is not None


def _least(pricing: Pricing, points: Points) -> Points:
    return points.take([int(pricing.mean(points.errors).argmin())])


def _has_outputs(points: Points) -> np.ndarray:
    front, owners = points.front, points.front.outcome.members.owners
    is_listed = np.zeros(len(front.outcome.members.models), bool)
    is_listed[owners[front.shortlist.members]] = True
    return is_listed[owners[points.members]]


def _is_clearly_cheaper(pricing: Pricing, rival: Points, textbook: Points) -> bool:
    saving = (pricing.mean(textbook.errors) - pricing.mean(rival.errors))[0]
    if saving <= 0:
        return False
    if _has_outputs(rival)[0]:
        first, second = (decisions(p.outputs("search"), p.rule) for p in (rival, textbook))
        variance = pricing.paired_variance(rival.front.problem.targets("search"), first, second)
    else:
        variance = pricing.variance(rival.errors[0]) + pricing.variance(textbook.errors[0])
    return bool(saving > CLEAR_MARGIN * np.sqrt(variance))
