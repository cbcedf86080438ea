"""Confusion matrices of many operating points at once, and counts over sets of their cells.

With row weights, every count is a sum of weights.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skerry_engine.kernels.cells import FEW_CLASSES, CellLayout
from skerry_engine.metrics.bounds import share_bound, weighted_share_bound

_MOST_SKIPPED = 16  # for each cell that counts. Past that, picking cells beats reading a span


@dataclass(frozen=True)
class ClassCounts:
    """How many rows each class has in one split, and the shares that the classes have in use."""

    layout: CellLayout
    sizes: np.ndarray  # (Q,)
    # (Q + 1,): the design effect within each class, then that of figures which mix classes.
    effects: np.ndarray
    priors: np.ndarray | None = None  # (Q,), if the shares in use are not those of these rows
    squares: np.ndarray | None = None  # (Q,): the sums of squared weights, if rows have weights
    # (T, Q): the largest weight of a row, then its largest weight × amount for each amount.
    largest: np.ndarray | None = None
    heavy: np.ndarray | None = None  # (Q,): the weight of a row that may not have been drawn
    # (Q,): the weight of the rows that score below all of a class's, if a rule is being set.
    below: np.ndarray | None = None

    def effect(self, chosen: np.ndarray | None = None) -> float:
        """The design effect of a figure on the classes marked in (Q,), or on all of them."""
        is_one = chosen is not None and chosen.sum() == 1
        return float(self.effects[:-1] @ chosen if is_one else self.effects[-1])

    @cached_property
    def shares(self) -> np.ndarray:
        """(Q,): the priors, or else each class's share of these rows."""
        return self.sizes / (self.sizes.sum() or 1) if self.priors is None else self.priors

    @cached_property
    def divisors(self) -> np.ndarray:
        """(Q,): the sizes, with 1 for a class that has no rows."""
        return np.where(self.sizes > 0, self.sizes, 1)

    @cached_property
    def summed_squares(self) -> np.ndarray:
        """(Q,): the sums of squared weights, which without weights are the sizes."""
        return self.sizes if self.squares is None else self.squares

    def effective_rows(self, chosen: np.ndarray) -> int:
        """How many independent rows of equal weight the classes marked in (Q,) are worth (Kish)."""
        size, squares = float(self.sizes @ chosen), float(self.summed_squares @ chosen)
        return int(size**2 / (squares or 1) / self.effect(chosen) + 1e-9)


class CellSet:
    """Some cells of a confusion matrix, given as a mask (Q + n_cells,) of all cells."""

    def __init__(self, layout: CellLayout, mask: np.ndarray) -> None:
        self.layout, self._packed = layout, np.packbits(mask)
        self.classes = np.zeros(layout.n_classes, bool)  # (Q,): those with a cell in the set
        self.classes[layout.true[mask]] = True
        self._diagonal = mask[: layout.n_classes].copy()
        self.is_everything = bool(mask.all())
        # A diagonal cell is its class less the rest of its row, so those cells count negatively.
        signs = layout.relative(mask.astype(np.int8))
        varying = np.flatnonzero(signs)
        self.is_whole_rows = not len(varying)
        span = slice(varying.min(initial=len(signs)), varying.max(initial=0) + 1)
        is_scattered = span.stop - span.start > _MOST_SKIPPED + _MOST_SKIPPED * len(varying)
        self._span = varying if is_scattered else span
        self._signs = signs[self._span].astype(np.float32)

    @property
    def mask(self) -> np.ndarray:
        return np.unpackbits(self._packed, count=len(self.layout.true)).view(bool)

    def count(self, errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(n,): the rows in these cells, from off-diagonal counts (n, n_cells) and sizes (Q,)."""
        fixed = self._diagonal @ sizes
        counts = np.add(errors[:, self._span] @ self._signs, fixed, dtype=np.float64)
        if sizes.dtype.kind == "f":  # sums of weights cancel only to within rounding
            counts[counts < 1e-9 * fixed] = 0
        return counts

    def of_classes(self, classes: np.ndarray) -> "CellSet":
        """The cells of this set whose true class is marked in `classes` (Q,)."""
        return CellSet(self.layout, self.mask & classes[self.layout.true])

    @cached_property
    def by_class(self) -> dict[int, "CellSet"]:
        """This set's cells in each row that has any."""
        layout, mask, classes = self.layout, self.mask, np.flatnonzero(self.classes).tolist()
        return {k: CellSet(layout, mask & (layout.true == k)) for k in classes}

    @cached_property
    def whole_rows(self) -> "CellSet":
        """All the cells of the classes that this set touches."""
        return CellSet(self.layout, self.classes[self.layout.true])


@dataclass(frozen=True)
class Confusions:
    """The confusion matrices of n operating points on the same rows.

    A row has T terms: its weight, then its weight × amount for each amount that costs depend on.
    """

    classes: ClassCounts
    errors: np.ndarray  # (n, n_cells): the counts off the diagonal
    amounts: np.ndarray | None = None  # (n, T − 1, n_cells): the sums of the other terms
    products: np.ndarray | None = None  # (n, T, T, n_cells): the sums of the terms' products
    groups: "tuple[Confusions, ...]" = ()  # the same points within each group of rows

    def __len__(self) -> int:
        return len(self.errors)

    @classmethod
    def concatenate(cls, parts: "list[Confusions]") -> "Confusions":
        groups = zip(*(part.groups for part in parts), strict=True)
        joined = parts[0]._mapped(lambda name: np.concatenate([getattr(p, name) for p in parts]))
        return replace(joined, groups=tuple(cls.concatenate(list(group)) for group in groups))

    def take(self, chosen: np.ndarray) -> "Confusions":
        taken = self._mapped(lambda name: getattr(self, name).take(chosen, axis=0))
        return replace(taken, groups=tuple(group.take(chosen) for group in self.groups))

    def widened(self, effect: float) -> "Confusions":
        """With that many times the variance in every bound."""
        return replace(self, classes=replace(self.classes, effects=self.classes.effects * effect))

    @cached_property
    def cells(self) -> np.ndarray:
        """(n, Q + n_cells): the counts of all cells."""
        return self._with_diagonal(self.errors, self.classes.sizes)

    def square_cells(self) -> np.ndarray:
        """(n, Q + n_cells): their sums of squared weights."""
        return self._with_diagonal(self.second_moments()[:, 0, 0], self.classes.summed_squares)

    @cached_property
    def totals(self) -> list[np.ndarray]:
        """The final answers' diagonal, row sums and column sums, each (n, A), as shares of the
        rows under any priors."""
        classes, layout = self.classes, self.classes.layout
        shares = self.cells * (classes.shares / classes.divisors)[layout.true]
        if classes.shares @ (classes.sizes == 0):  # priors count a class that has no rows here
            shares[:] = np.nan
        true, final = layout.true, layout.final
        parts = (shares * (true == final), true), (shares, true), (shares, final)
        return [layout.summed(part, into, layout.n_decisions) for part, into in parts]

    def decided(self) -> np.ndarray:
        """(n, A): the rows to which each rule itself gives each decision."""
        layout = self.classes.layout
        return layout.summed(self.cells, layout.decision, layout.n_decisions)

    def matrices(self) -> np.ndarray:
        """(n, Q, A), by the true class and the rule's decision."""
        layout = self.classes.layout
        q, a = layout.n_classes, layout.n_decisions
        return layout.summed(self.cells, layout.true * a + layout.decision, q * a).reshape(-1, q, a)

    def second_moments(self) -> np.ndarray:
        """`products`. Stored counts have none, so their rows count as typical of their class."""
        if self.products is not None:
            return self.products
        typical = self.classes.layout.repeat(self.classes.summed_squares / self.classes.divisors)
        return (self.errors * typical)[:, None, None]

    def count(self, cells: CellSet) -> np.ndarray:
        """(n,): each point's rows in these cells."""
        return cells.count(self.errors, self.classes.sizes)

    def share_bound(self, hits: CellSet, among: CellSet, alpha: float, upper: bool) -> np.ndarray:
        """(n,): a bound on the share of the rows in `among` that are also in `hits`."""
        sizes, effect = self.classes.sizes, self.classes.effect(among.classes)
        if len(sizes) > FEW_CLASSES and hits.classes.sum() == 1 < among.classes.sum():
            # A precision rests on its own class and a few rows of any, not on the worst of many.
            typical = self.classes.effects[:-1] @ sizes / (sizes.sum() or 1)
            effect = min(effect, max(self.classes.effect(hits.classes), typical))
        if (squares := self.classes.squares) is not None:
            cell_squares = self.second_moments()[:, 0, 0]
            part, whole = ((self.count(c), c.count(cell_squares, squares)) for c in (hits, among))
            heavy = self._undrawn_weight(hits.mask if upper else among.mask & ~hits.mask)
            return weighted_share_bound(part, whole, alpha, effect, heavy, upper=upper)
        trials = int(sizes @ among.classes) if among.is_whole_rows else self.count(among)
        return share_bound(self.count(hits), trials, alpha, effect, upper=upper)

    def summed_rates(self) -> np.ndarray:
        """(n,): the sum of all the cells' rates, over the classes that have rows."""
        divisors = self.classes.layout.repeat(self.classes.divisors)
        return np.einsum("ij,j->i", self.errors, 1 / divisors)

    def _undrawn_weight(self, cells: np.ndarray) -> np.ndarray | float:
        """(n,): the weight of a row that could be in the masked cells without having been drawn.

        A rule that gives these decisions to only a part of the rows that score below all of a
        class leaves room for only that part of such a row, if the class is rarer at lower scores.
        """
        classes, layout = self.classes, self.classes.layout
        chosen = np.bincount(layout.true[cells], minlength=layout.n_classes) > 0
        assert classes.heavy is not None
        heavy = float(classes.heavy[chosen].max(initial=0))
        is_right = cells & (layout.final == layout.true)
        if classes.below is None or chosen.sum() != 1 or is_right.any():
            return heavy
        others = ~chosen[layout.true] & np.isin(layout.final, layout.final[cells])
        reached = self.count(CellSet(layout, others)) + self.count(CellSet(layout, cells))
        return heavy * (reached / np.maximum(classes.below @ chosen, reached).clip(min=1e-300))

    def _with_diagonal(self, cells: np.ndarray, totals: np.ndarray) -> np.ndarray:
        cells = cells.astype(np.float64)
        rest = totals - self.classes.layout.row_sums(cells)
        return np.hstack([np.where(rest < 1e-9 * totals, 0, rest), cells])

    def _mapped(self, array_for: Callable[[str], np.ndarray]) -> "Confusions":
        return Confusions(
            self.classes,
            array_for("errors"),
            None if self.amounts is None else array_for("amounts"),
            None if self.products is None else array_for("products"),
        )
