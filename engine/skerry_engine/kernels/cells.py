"""The flat layout that confusion counts, rates and costs all share."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class CellLayout:
    """The cells of a Q × A matrix without its diagonal, row by row.

    A row is a true class and a column a decision: one of the Q classes, or an action after them.
    The diagonal needs no storing, as a right answer costs 0 and its count is what the row leaves.
    """

    n_classes: int
    n_actions: int = 0

    @classmethod
    def of_width(cls, n_cells: int) -> "CellLayout":
        """The layout with no actions that has Q(Q − 1) = `n_cells` cells."""
        return cls(math.isqrt(n_cells) + 1)

    @property
    def n_decisions(self) -> int:
        return self.n_classes + self.n_actions

    @property
    def n_cells(self) -> int:
        return self.n_classes * (self.n_decisions - 1)

    @cached_property
    def diagonal(self) -> np.ndarray:
        """(Q, A), true for the right answers."""
        return np.eye(self.n_classes, self.n_decisions, dtype=bool)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Each cell's true class and decision."""
        return [(true, decision) for true, decision in np.argwhere(~self.diagonal).tolist()]

    def flatten(self, matrices: np.ndarray) -> np.ndarray:
        """(…, Q, A) to (…, n_cells)."""
        return matrices[..., ~self.diagonal]

    def matrices(self, cells: np.ndarray) -> np.ndarray:
        """(…, n_cells) to (…, Q, A), with zeros on the diagonal."""
        matrices = np.zeros((*cells.shape[:-1], *self.diagonal.shape), cells.dtype)
        matrices[..., ~self.diagonal] = cells
        return matrices

    def relative(self, matrices: np.ndarray) -> np.ndarray:
        """(…, Q, A) to (…, n_cells): each cell less the diagonal cell of its row."""
        return self.flatten(matrices - matrices[..., self.diagonal][..., None])

    def repeat(self, by_class: np.ndarray) -> np.ndarray:
        """(…, Q) to (…, n_cells): each class's value in all the cells of its row."""
        return np.repeat(by_class, self.n_decisions - 1, axis=-1)

    def rows(self, cells: np.ndarray) -> np.ndarray:
        """(…, n_cells) to (…, Q, A − 1): the cells of each true class."""
        return cells.reshape(*cells.shape[:-1], self.n_classes, self.n_decisions - 1)
