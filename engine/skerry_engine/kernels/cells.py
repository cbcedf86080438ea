"""The flat layout that confusion counts, rates and costs all share."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

FEW_CLASSES = 12  # with more, a matrix is too wide to read
MOST_IN_A_MATRIX = 50  # classes. With more, nothing is kept for each pair of them


@dataclass(frozen=True)
class CellLayout:
    """The cells of a Q × A matrix without its diagonal, row by row.

    A row is a true class and a column a decision: one of the Q classes, or an action after them.
    The diagonal needs no storing, as a right answer costs 0 and its count is what the row leaves.
    An array over *all* cells has the Q of the diagonal first, and then the others.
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
    def true(self) -> np.ndarray:
        """(Q + n_cells,): the true class of all cells."""
        return np.append(np.arange(self.n_classes), np.nonzero(~self.diagonal)[0])

    @cached_property
    def decision(self) -> np.ndarray:
        """(Q + n_cells,): the rule's decision in all cells."""
        return np.append(np.arange(self.n_classes), np.nonzero(~self.diagonal)[1])

    @property
    def final(self) -> np.ndarray:
        """(Q + n_cells,): the class that the decision leads to, or else the decision."""
        return self.decision

    def find(self, true: np.ndarray, decision: np.ndarray, final: np.ndarray) -> np.ndarray:
        """The places of these cells among all cells. The arguments broadcast together."""
        off = self.n_classes + true * (self.n_decisions - 1) + decision - (decision > true)
        return np.where(decision == true, true, off)

    def summed(self, cells: np.ndarray, into: np.ndarray, width: int) -> np.ndarray:
        """(n, width): the values (n, C), added up by each one's place `into` (C,)."""
        places = (np.arange(len(cells))[:, None] * width + into).ravel()
        return np.bincount(places, cells.ravel(), len(cells) * width).reshape(-1, width)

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

    def relative(self, cells: np.ndarray) -> np.ndarray:
        """(…, Q + n_cells) to (…, n_cells): each cell less the diagonal cell of its row."""
        return cells[..., self.n_classes :] - self.repeat(cells[..., : self.n_classes])

    def repeat(self, by_class: np.ndarray) -> np.ndarray:
        """(…, Q) to (…, n_cells): each class's value in all the cells of its row."""
        return np.repeat(by_class, self.n_decisions - 1, axis=-1)

    def rows(self, cells: np.ndarray) -> np.ndarray:
        """(…, n_cells) to (…, Q, A − 1): the cells of each true class."""
        return cells.reshape(*cells.shape[:-1], self.n_classes, self.n_decisions - 1)

    def row_sums(self, cells: np.ndarray) -> np.ndarray:
        """(…, n_cells) to (…, Q)."""
        return self.rows(cells).sum(axis=-1)


class ListedCells(CellLayout):
    """Only the cells that some rows can fall in, so that their number grows with the rows.

    A cell here also has a `final` class, which for an action with an answer is that answer.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__

    def __init__(self, whole: CellLayout, *cells: np.ndarray) -> None:
        """`cells` are the arguments of `find`. Every class needs one off the diagonal."""
        super().__init__(whole.n_classes, whole.n_actions)
        keys = np.unique(self._keys(*cells))
        true, decision, final = np.unravel_index(keys, self._shape)
        self._listed, diagonal = keys[decision != true], np.arange(self.n_classes)
        self.true, self.decision, self._final = (
            np.append(diagonal, each[decision != true]) for each in (true, decision, final)
        )
        self._lengths = np.bincount(self.true) - 1

    @property
    def n_cells(self) -> int:
        return len(self._listed)

    @property
    def final(self) -> np.ndarray:
        return self._final

    def find(self, true: np.ndarray, decision: np.ndarray, final: np.ndarray) -> np.ndarray:
        off = self.n_classes + np.searchsorted(self._listed, self._keys(true, decision, final))
        return np.where(decision == true, true, off)

    def repeat(self, by_class: np.ndarray) -> np.ndarray:
        return np.repeat(by_class, self._lengths, axis=-1)

    def row_sums(self, cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, self._lengths.cumsum() - self._lengths, axis=-1)

    @property
    def _shape(self) -> tuple[int, int, int]:
        return self.n_classes, self.n_decisions, self.n_decisions

    def _keys(self, *cells: np.ndarray) -> np.ndarray:
        return np.asarray(np.ravel_multi_index(cells, self._shape))
