"""Metrics that are one count of a confusion matrix over another."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.bounds import least_ratio
from skerry_engine.metrics.confusion import CellSet, ClassCounts, Confusions

# The cells of a ratio's numerator and of its denominator, each broadcasting to (Q + n_cells,).
Masks = tuple[np.ndarray, np.ndarray | bool]


class Cells(NamedTuple):
    """What a ratio can pick a confusion matrix's cells by. Each array is (Q + n_cells,)."""

    true: np.ndarray
    decision: np.ndarray  # for an action with an answer, that answer
    is_class: np.ndarray  # the decision is a class, and not an action
    is_mistake: np.ndarray  # it is a class, and the wrong one
    chosen: np.ndarray  # the rule's own decision

    def get(self, decision: int) -> np.ndarray:
        """Where a row gets this class in the end, or this action on the way."""
        return (self.decision == decision) | (self.chosen == decision)


class RatioCells(NamedTuple):
    """A ratio's cells in one layout."""

    hits: CellSet
    misses: CellSet
    among: CellSet  # both together


class Ratio(ConfusionMetric):
    """Of the rows in some cells, the share that are in a part of them. NaN if there are none."""

    is_share = True
    reference = 1
    _last_cells: RatioCells | None = None

    @abstractmethod
    def masks(self, cells: Cells) -> Masks:
        """The cells of the numerator, and those of the denominator."""

    def priors(self, classes: ClassCounts) -> np.ndarray | None:
        """(Q,): the shares to reweight the classes to, if any. Within one class they cancel."""
        return None if self.cells(classes).among.classes.sum() == 1 else classes.priors

    def cells(self, classes: ClassCounts) -> RatioCells:
        """They are kept for the last layout, which seldom changes."""
        layout, kept = classes.layout, self._last_cells
        if kept is None or kept.among.layout != layout:
            true, final = layout.true, layout.final
            is_class = final < layout.n_classes
            cells = Cells(true, final, is_class, is_class & (final != true), layout.decision)
            hits, among = (np.broadcast_to(mask, true.shape) for mask in self.masks(cells))
            sets = (CellSet(layout, mask) for mask in (hits, among & ~hits, among))
            kept = self._last_cells = RatioCells(*sets)
        return kept

    def has_quick_bounds(self, confusions: Confusions) -> bool:
        """One binomial count with a fixed number of trials has its bounds in a table."""
        classes = confusions.classes
        is_unweighted = self.priors(classes) is None and classes.squares is None
        return is_unweighted and self.cells(classes).among.is_whole_rows

    def values(self, confusions: Confusions) -> np.ndarray:
        cells, priors = self.cells(confusions.classes), self.priors(confusions.classes)
        with np.errstate(invalid="ignore", divide="ignore"):
            if priors is None:
                return confusions.count(cells.hits) / confusions.count(cells.among)
            hits = _reweighted(confusions, cells.hits, priors)
            if cells.among.is_everything:
                return hits
            return hits / (hits + _reweighted(confusions, cells.misses, priors))

    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        cells, priors = self.cells(confusions.classes), self.priors(confusions.classes)
        if priors is None:
            return confusions.share_bound(cells.hits, cells.among, alpha, upper)
        if cells.among.is_everything:
            return _reweighted_bound(confusions, cells.hits, priors, alpha, upper)[1]
        a, b = (cells.misses, cells.hits) if upper else (cells.hits, cells.misses)
        low = _reweighted_bound(confusions, a, priors, alpha, upper=False)
        high = _reweighted_bound(confusions, b, priors, alpha, upper=True)
        least = np.where(low[0] + high[0] > 0, least_ratio(*low, *high), np.nan)
        return 1 - least if upper else least

    def gradient(self, confusions: Confusions) -> np.ndarray:
        classes, cells = confusions.classes, self.cells(confusions.classes)
        priors, values = self.priors(classes), self.values(confusions)[:, None]
        trials = confusions.count(cells.among)
        if priors is not None:
            trials = _reweighted(confusions, cells.among, priors)
        slopes = (cells.hits.mask - values * cells.among.mask) * self.row_weights(classes)
        with np.errstate(invalid="ignore", divide="ignore"):
            return (classes.layout.relative(slopes) / trials[:, None])[:, None]

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        """A charge on the hits lowers the ratio, and one on the misses raises it, from anywhere."""
        classes, cells = confusions.classes, self.cells(confusions.classes)
        charged = (cells.hits if down else cells.misses).mask * self.row_weights(classes)
        return classes.layout.relative(charged)[None, None]

    def row_weights(self, classes: ClassCounts) -> np.ndarray:
        """(Q + n_cells,): what a row in each cell counts for."""
        priors = self.priors(classes)
        by_class = np.ones(len(classes.sizes)) if priors is None else priors / classes.divisors
        return by_class[classes.layout.true]


def _reweighted(confusions: Confusions, cells: CellSet, priors: np.ndarray) -> np.ndarray:
    """(n,): the share of all rows that would be in the cells, if the classes had these priors."""
    sizes = confusions.classes.sizes
    shares = (
        confusions.count(row) * (priors[k] / sizes[k])
        for k, row in cells.by_class.items()
        if priors[k] > 0
    )
    return sum(shares, np.zeros(len(confusions)))


def _reweighted_bound(
    confusions: Confusions, cells: CellSet, priors: np.ndarray, alpha: float, upper: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The reweighted share (n,), and the tighter of two bounds on it (n,).

    The classes' own margins add in quadrature (MOVER). That is loose for many classes with few
    hits, where it is better to pool their rows as if each had the most extreme weight.
    """
    classes, cells = confusions.classes, cells if priors.all() else cells.of_classes(priors > 0)
    total, variance = np.zeros((2, len(confusions)))
    for k, row in cells.by_class.items():
        share = confusions.count(row) / (classes.sizes[k] or np.nan)
        total += priors[k] * share
        margin = confusions.share_bound(row, row.whole_rows, alpha, upper) - share
        variance += (priors[k] * margin) ** 2
    pooled = np.nan_to_num(confusions.share_bound(cells, cells.whole_rows, alpha, upper))
    pooled *= classes.sizes @ cells.classes
    row_weights = (priors / classes.divisors)[cells.classes].tolist()
    if upper:
        tighter = np.minimum(total + np.sqrt(variance), pooled * max(row_weights, default=0))
    else:
        tighter = np.maximum(total - np.sqrt(variance), pooled * min(row_weights, default=0))
    return total, tighter.clip(0, 1)
