"""Confusion matrices of many operating points at once, and counts over sets of their cells."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.bounds import share_bound


@dataclass(frozen=True)
class ClassCounts:
    """How many rows each class has in one split, and the shares that the classes have in use."""

    layout: CellLayout
    sizes: np.ndarray  # (Q,)
    copies: int = 1  # how many times each row is counted in `sizes`
    priors: np.ndarray | None = None  # (Q,), if the shares in use are not those of these rows

    @cached_property
    def shares(self) -> np.ndarray:
        """(Q,): the priors, or else each class's share of these rows."""
        return self.sizes / self.sizes.sum() if self.priors is None else self.priors

    @cached_property
    def divisors(self) -> np.ndarray:
        """(Q,): the sizes, with 1 for a class that has no rows."""
        return np.where(self.sizes > 0, self.sizes, 1)


class CellSet:
    """Some cells of a confusion matrix, given as a (Q, A) mask."""

    def __init__(self, layout: CellLayout, mask: np.ndarray) -> None:
        self.layout, self.mask = layout, mask
        self.classes = np.asarray(mask.any(axis=1))  # (Q,): those with a cell in the set
        self._diagonal = mask[layout.diagonal]
        # A diagonal cell is its class less the rest of its row, so those cells count negatively.
        signs = layout.relative(mask.astype(np.float32))
        varying = np.flatnonzero(signs)
        self.is_whole_rows = not len(varying)
        self._span = slice(varying.min(initial=len(signs)), varying.max(initial=0) + 1)
        self._signs = signs[self._span]

    def count(self, errors: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """(n,): the rows in these cells, from off-diagonal counts (n, n_cells) and sizes (Q,)."""
        return np.add(errors[:, self._span] @ self._signs, self._diagonal @ sizes, dtype=np.float64)

    def of_classes(self, classes: np.ndarray) -> "CellSet":
        """The cells of this set whose true class is marked in `classes` (Q,)."""
        return CellSet(self.layout, self.mask & classes[:, None])

    @cached_property
    def by_class(self) -> dict[int, "CellSet"]:
        """This set's cells in each row that has any."""
        rows = np.eye(len(self.classes), dtype=bool)
        return {k: self.of_classes(rows[k]) for k in np.flatnonzero(self.classes).tolist()}

    @cached_property
    def whole_rows(self) -> "CellSet":
        """All the cells of the classes that this set touches."""
        return CellSet(self.layout, np.broadcast_to(self.classes[:, None], self.mask.shape))


@dataclass(frozen=True)
class Confusions:
    """The confusion matrices of n operating points on the same rows."""

    classes: ClassCounts
    errors: np.ndarray  # (n, n_cells): the counts off the diagonal

    def __len__(self) -> int:
        return len(self.errors)

    @classmethod
    def concatenate(cls, parts: "list[Confusions]") -> "Confusions":
        return replace(parts[0], errors=np.concatenate([part.errors for part in parts]))

    def take(self, chosen: np.ndarray) -> "Confusions":
        return replace(self, errors=self.errors.take(chosen, axis=0))

    def matrices(self) -> np.ndarray:
        """(n, Q, A), with the true class in rows."""
        layout = self.classes.layout
        matrices = layout.matrices(self.errors.astype(np.float64))
        matrices[:, layout.diagonal] = self.classes.sizes - matrices.sum(axis=2)
        return matrices

    def count(self, cells: CellSet) -> np.ndarray:
        """(n,): each point's rows in these cells."""
        return cells.count(self.errors, self.classes.sizes)

    def share_bound(self, hits: CellSet, among: CellSet, alpha: float, upper: bool) -> np.ndarray:
        """(n,): a bound on the share of the rows in `among` that are also in `hits`."""
        sizes, copies = self.classes.sizes, self.classes.copies
        trials = int(sizes @ among.classes) if among.is_whole_rows else self.count(among)
        return share_bound(self.count(hits), trials, alpha, copies, upper=upper)

    def summed_rates(self) -> np.ndarray:
        """(n,): the sum of all the cells' rates, over the classes that have rows."""
        divisors = self.classes.layout.repeat(self.classes.divisors)
        return np.einsum("ij,j->i", self.errors, 1 / divisors)
