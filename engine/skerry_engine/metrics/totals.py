"""Metrics that are a smooth function of a confusion matrix's diagonal and its margins."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.bounds import REPORTED_ALPHA, estimate
from skerry_engine.metrics.confusion import ClassCounts, Confusions
from skerry_schema.base import Estimate

_STEP = 1e-20
_CELLS_AT_ONCE = 2_000_000


class OfTotals(ConfusionMetric):
    """A score that is 1 at best. Its gradient and its bounds follow from its formula."""

    direction, reference, if_undefined = "max", 0, 0
    is_share = True
    lowest: ClassVar[float] = 0
    counts_actions: ClassVar[bool] = False  # whether an action has a column sum, as a class has

    @abstractmethod
    def terms(self, right: np.ndarray, actual: np.ndarray, decided: np.ndarray) -> list[np.ndarray]:
        """What each decision adds to each of `formula`'s sums, from its own diagonal cell, row sum
        and column sum. Every array is (n, A), and an action has only a column."""

    @abstractmethod
    def formula(self, sums: list[np.ndarray]) -> np.ndarray:
        """The score. This and `terms` are differentiated by complex steps, so they must be plain
        arithmetic."""

    def values(self, confusions: Confusions) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.formula(
                [each.sum(axis=1) for each in self.terms(*self._totals(confusions))]
            )

    def gradient(self, confusions: Confusions) -> np.ndarray:
        classes = confusions.classes
        return classes.layout.relative(_by_cell(classes, *self._slopes(confusions)))[:, None]

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        """Taken a little nearer to no errors, where even a constant rule has a gradient."""
        return super().linear_form(replace(confusions, errors=0.95 * confusions.errors), down=down)

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        """By the delta method, widened for the kind of row that would move it most, if unseen."""
        size = max(1, _CELLS_AT_ONCE // len(confusions.classes.layout.true))
        places = np.array_split(np.arange(len(confusions)), -(-len(confusions) // size))
        parts = map(confusions.take, places) if len(places) > 1 else [confusions]
        margins = np.concatenate([self._margins(part, alpha) for part in parts])
        return (self.values(confusions) + (margins if upper else -margins)).clip(self.lowest, 1)

    def estimate_from(self, confusion: Confusions) -> Estimate:
        value, margin = self.values(confusion)[0], self._margins(confusion, REPORTED_ALPHA)[0]
        low, high = np.clip([value - margin, value + margin], self.lowest, 1)
        return estimate(value, (low, high))

    def _margins(self, confusions: Confusions, alpha: float) -> np.ndarray:
        classes, slopes = confusions.classes, self._slopes(confusions)
        layout, influences = classes.layout, _by_cell(classes, *slopes)
        if classes.priors is not None:  # then the classes' sizes do not vary
            totals = layout.summed(influences * confusions.cells, layout.true, layout.n_classes)
            influences -= (totals / classes.divisors)[:, layout.true]
        variances = (influences**2 * confusions.square_cells()).sum(axis=1)
        heavy, effect = 1 if classes.heavy is None else classes.heavy, classes.effect()
        spans = _spans(slopes[0], slopes[2], layout.n_classes) * classes.shares / classes.divisors
        one_row = (spans * heavy).max(axis=1) * effect
        return np.hypot(ndtri(alpha) * np.sqrt(variances * effect), np.log(alpha) * one_row)

    def _slopes(self, confusions: Confusions) -> list[np.ndarray]:
        """The derivatives (n, A) by each of the three totals, and 0 where they are undefined.

        A decision's terms depend on its own totals alone, so one step serves all decisions.
        """
        totals, slopes = self._totals(confusions), []
        with np.errstate(invalid="ignore", divide="ignore"):
            sums = [each.sum(axis=1, keepdims=True) for each in self.terms(*totals)]
            for at in range(3):
                stepped = [each + 1j * _STEP * (n == at) for n, each in enumerate(totals)]
                pairs = zip(sums, self.terms(*stepped), strict=True)
                change = self.formula([total + 1j * term.imag for total, term in pairs]).imag
                slopes.append(np.where(np.isfinite(change), change, 0) / _STEP)
        is_class = np.arange(totals[0].shape[1]) < confusions.classes.layout.n_classes
        return [each * (is_class | self.counts_actions) for each in slopes]

    def _totals(self, confusions: Confusions) -> list[np.ndarray]:
        right, actual, decided = confusions.totals
        is_class = np.arange(decided.shape[1]) < confusions.classes.layout.n_classes
        return [right, actual, decided * (is_class | self.counts_actions)]


def _by_cell(
    classes: ClassCounts, right: np.ndarray, actual: np.ndarray, decided: np.ndarray
) -> np.ndarray:
    """(n, Q + n_cells): the derivative by each cell's count, from those (n, A) by the totals."""
    true, final = classes.layout.true, classes.layout.final
    slopes = right[:, true] * (true == final) + actual[:, true] + decided[:, final]
    return slopes * (classes.shares / classes.divisors)[true]


def _spans(right: np.ndarray, decided: np.ndarray, n_classes: int) -> np.ndarray:
    """(n, Q): how far a row of each class moves the score between its best and worst decisions."""
    own, ranked = decided[:, :n_classes], np.sort(decided, axis=1)
    lowest = np.where(own == ranked[:, :1], ranked[:, 1:2], ranked[:, :1])  # of the others
    highest = np.where(own == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    own = own + right[:, :n_classes]
    return np.maximum(own, highest) - np.minimum(own, lowest)
