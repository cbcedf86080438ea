"""Shares of a confusion matrix, for many operating points at once.

A point is given by its `errors`: the off-diagonal counts, row by row.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skerry_engine.decisions import as_matrix, off_diagonal
from skerry_engine.selection.bounds import least_ratio, share_bound

OF_A_CLASS = ("precision", "recall", "predicted_share")
OF_ALL_CLASSES = ("error_rate", "balanced_error")


def regrets(matrix: np.ndarray) -> np.ndarray:
    """For each mistake, its cell less the cell of the right answer."""
    return off_diagonal(matrix - np.diag(matrix)[:, None])


@dataclass(frozen=True)
class Census:
    """The classes of one split."""

    sizes: np.ndarray
    copies: int  # how many times each row is counted in `sizes`
    priors: np.ndarray | None

    @cached_property
    def mix(self) -> np.ndarray:
        """The classes' shares in use."""
        return self.sizes / self.sizes.sum() if self.priors is None else self.priors

    def by_cell(self, by_class: np.ndarray) -> np.ndarray:
        return np.repeat(by_class, len(self.sizes) - 1)

    def summed_rates(self, errors: np.ndarray) -> np.ndarray:
        """Over the classes that have rows."""
        return np.einsum("ij,j->i", errors, 1 / self.by_cell(self.sizes).clip(min=1))

    def errors(self, y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        q = len(self.sizes)
        counts = np.bincount(y * q + predicted, minlength=q * q)
        return off_diagonal(counts.reshape(q, q)).astype(np.float32)

    def confusion(self, errors: np.ndarray) -> np.ndarray:
        matrix = as_matrix(errors.astype(np.int64), len(self.sizes))
        return matrix + np.diag(self.sizes - matrix.sum(axis=1))

    def cell(self, true: int, predicted: int | None) -> "Rate":
        """One cell's share of its class or, without `predicted`, the class's error."""
        row = self._line(true)[:, None] & np.ones(len(self.sizes), bool)
        columns = ~self._line(true) if predicted is None else self._line(predicted)
        return Rate(self, row & columns, row)

    def named(self, name: str, label: int = 0) -> "Rate":
        q = len(self.sizes)
        everything, right = np.ones((q, q), bool), np.eye(q, dtype=bool)
        called = everything & self._line(label)
        match name:
            case "recall":
                return self.cell(label, label)
            case "precision":
                return Rate(self, called & right, called, self.priors)
            case "predicted_share":
                return Rate(self, called, everything, self.priors)
            case "balanced_error":
                return Rate(self, ~right, everything, np.full(q, 1 / q))
        return Rate(self, ~right, everything, self.priors)

    def _line(self, label: int) -> np.ndarray:
        return np.arange(len(self.sizes)) == label


@dataclass(frozen=True)
class Rate:
    """Of the rows in the cells `among`, the share in the cells `hits`. NaN if there are none."""

    census: Census
    hits: np.ndarray
    among: np.ndarray
    mix: np.ndarray | None = None  # reweights the classes

    @property
    def has_fixed_trials(self) -> bool:
        """Then it is one binomial count, and its bounds come from a table."""
        return self.mix is None and not len(self._among.varying)

    def value(self, errors: np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            if self.mix is None:
                return self._hits.of(errors) / self._trials(errors)
            hits = self._mixed(errors, self.hits)
            return hits if self.among.all() else hits / (hits + self._mixed(errors, self._misses))

    def bound(self, errors: np.ndarray, risk: float, *, upper: bool) -> np.ndarray:
        if self.mix is None:
            hits, trials = self._hits.of(errors), self._trials(errors)
            return share_bound(hits, trials, risk, self.census.copies, upper=upper)
        if self.among.all():
            return self._mixed_bound(errors, self.hits, risk, upper)[1]
        a, b = (self._misses, self.hits) if upper else (self.hits, self._misses)
        low, high = (
            self._mixed_bound(errors, *side) for side in ((a, risk, False), (b, risk, True))
        )
        least = np.where(low[0] + high[0] > 0, least_ratio(*low, *high), np.nan)
        return 1 - least if upper else least

    def pressure(self, *, down: bool) -> np.ndarray:
        """The change in each mistake's cost that moves this rate down, or else up."""
        cells = self.hits if down else self._misses
        weights = np.ones(len(cells)) if self.mix is None else self.mix / self.census.sizes.clip(1)
        change = regrets(cells * weights[:, None])
        return change / (np.abs(change).max() or 1)

    @cached_property
    def _misses(self) -> np.ndarray:
        return self.among & ~self.hits

    @cached_property
    def _hits(self) -> "_Count":
        return _Count(self.hits, self.census.sizes)

    @cached_property
    def _among(self) -> "_Count":
        return _Count(self.among, self.census.sizes)

    def _trials(self, errors: np.ndarray) -> np.ndarray | int:
        return self._among.fixed if self.has_fixed_trials else self._among.of(errors)

    def _by_class(
        self, errors: np.ndarray, cells: np.ndarray
    ) -> list[tuple[float, np.ndarray, int]]:
        """For each class that counts: its weight, its rows in those cells, and all its rows."""
        assert self.mix is not None
        sizes, q = self.census.sizes, len(cells)
        signs = regrets(cells.astype(np.float32)).reshape(q, q - 1)
        by_class = errors.reshape(len(errors), q, q - 1)
        return [
            (self.mix[k], by_class[:, k] @ signs[k] + float(cells[k, k] * sizes[k]), int(sizes[k]))
            for k in np.flatnonzero(cells.any(axis=1) & (self.mix > 0))
        ]

    def _mixed(self, errors: np.ndarray, cells: np.ndarray) -> np.ndarray:
        shares = (
            counts * (weight / size) for weight, counts, size in self._by_class(errors, cells)
        )
        return sum(shares, np.zeros(len(errors)))

    def _mixed_bound(
        self, errors: np.ndarray, cells: np.ndarray, risk: float, upper: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The weighted share, and the tighter of two bounds on it.

        The classes' own margins add in quadrature (MOVER). That is loose for many classes with few
        hits, where it is better to pool their rows as if each had the most extreme weight.
        """
        classes, copies = self._by_class(errors, cells), self.census.copies
        total, spread, hits = np.zeros((3, len(errors)))
        for weight, counts, size in classes:
            share = counts.astype(np.float64) / (size or np.nan)
            total += weight * share
            spread += (weight * (share_bound(counts, size, risk, copies, upper=upper) - share)) ** 2
            hits += counts
        rows, of_a_row = sum(size for *_, size in classes), [w / (n or 1) for w, _, n in classes]
        pooled = rows * np.nan_to_num(share_bound(hits, rows, risk, copies, upper=upper))
        if upper:
            tighter = np.minimum(total + np.sqrt(spread), pooled * max(of_a_row, default=0))
        else:
            tighter = np.maximum(total - np.sqrt(spread), pooled * min(of_a_row, default=0))
        return total, tighter.clip(0, 1)


class _Count:
    """The rows in some cells. A diagonal cell is its class less its errors."""

    def __init__(self, cells: np.ndarray, sizes: np.ndarray) -> None:
        self.fixed = int(np.diag(cells) @ sizes)
        signs = regrets(cells.astype(np.float32))
        self.varying = np.flatnonzero(signs)
        self._span = slice(self.varying.min(initial=len(signs)), self.varying.max(initial=0) + 1)
        self._signs = signs[self._span]

    def of(self, errors: np.ndarray) -> np.ndarray:
        return np.add(errors[:, self._span] @ self._signs, self.fixed, dtype=np.float64)
