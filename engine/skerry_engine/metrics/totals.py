"""Metrics that are a smooth function of a confusion matrix's diagonal and its margins."""

from abc import abstractmethod
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.confusion import Confusions

_STEP = 1e-20
_CELLS_AT_ONCE = 2_000_000


class OfTotals(ConfusionMetric):
    """A score that is 1 at best. Its gradient and its bounds follow from its formula."""

    direction, reference, if_undefined = "max", 0, 0
    is_share = True
    lowest: ClassVar[float] = 0

    @abstractmethod
    def formula(self, right: np.ndarray, actual: np.ndarray, decided: np.ndarray) -> np.ndarray:
        """From the diagonal (…, Q), the row sums (…, Q) and the column sums (…, A).

        It is differentiated by complex steps, so it must be plain arithmetic.
        """

    def values(self, confusions: Confusions) -> np.ndarray:
        return self._at(self._totals(confusions), confusions.classes.layout.n_classes)

    def gradient(self, confusions: Confusions) -> np.ndarray:
        return confusions.classes.layout.relative(self._influences(confusions))[:, None]

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        """Taken a little nearer to no errors, where even a constant rule has a gradient."""
        return super().linear_form(replace(confusions, errors=0.95 * confusions.errors), down=down)

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        """By the delta method, widened for the kind of row that would move it most, if unseen."""
        size = max(1, _CELLS_AT_ONCE // (3 * confusions.classes.layout.n_decisions) ** 2)
        parts = np.array_split(np.arange(len(confusions)), -(-len(confusions) // size))
        margins = np.concatenate([self._margins(confusions.take(part), alpha) for part in parts])
        return (self.values(confusions) + (margins if upper else -margins)).clip(self.lowest, 1)

    def _margins(self, confusions: Confusions, alpha: float) -> np.ndarray:
        classes, influences = confusions.classes, self._influences(confusions)
        if classes.priors is not None:  # then the classes' sizes do not vary
            totals = (influences * confusions.matrices()).sum(axis=2)
            influences -= (totals / classes.divisors)[:, :, None]
        variances = (influences**2 * confusions.square_matrices()).sum(axis=(1, 2))
        heavy, effect = 1 if classes.heavy is None else classes.heavy, classes.effect()
        one_row = (np.ptp(influences, axis=2) * heavy).max(axis=1) * effect
        return np.hypot(ndtri(alpha) * np.sqrt(variances * effect), np.log(alpha) * one_row)

    def _influences(self, confusions: Confusions) -> np.ndarray:
        """(n, Q, A): the derivative by each cell's count, and 0 where it is undefined."""
        classes, totals = confusions.classes, self._totals(confusions)
        q, diagonal = classes.layout.n_classes, classes.layout.diagonal
        stepped = totals[:, None, :] + 1j * _STEP * np.eye(totals.shape[1])
        by_total = np.nan_to_num(self._at(stepped, q).imag, posinf=0, neginf=0) / _STEP
        right, actual, decided = np.split(by_total, [q, 2 * q], axis=1)
        slopes = right[:, :, None] * diagonal + actual[:, :, None] + decided[:, None, :]
        return slopes * (classes.shares / classes.divisors)[:, None]

    def _totals(self, confusions: Confusions) -> np.ndarray:
        """(n, 2Q + A): the formula's arguments, as shares of the rows under any priors."""
        classes = confusions.classes
        shares = confusions.matrices() * (classes.shares / classes.divisors)[:, None]
        if classes.shares @ (classes.sizes == 0):  # priors count a class that has no rows here
            shares[:] = np.nan
        right = shares[:, classes.layout.diagonal]
        return np.hstack([right, shares.sum(axis=2), shares.sum(axis=1)])

    def _at(self, totals: np.ndarray, n_classes: int) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self.formula(*np.split(totals, [n_classes, 2 * n_classes], axis=-1))
