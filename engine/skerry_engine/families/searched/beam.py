"""A beam search over trees of one size after another.

Each of the best few trees grows by a leaf in its best few ways. Every split of a grown tree is
then chosen again, given the subtrees below it, so an early split comes to serve the later ones.
"""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.families.searched import moves
from skerry_engine.families.searched.bins import Binned
from skerry_engine.families.searched.loss import Loss

_WAYS = 3  # in which each tree of the beam grows
_PASSES = 4  # over a tree's splits, at most
_FREE_LEVELS = 8  # a set of so few levels fits noise no better than a threshold does
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Shape:
    """A tree over bins, as `moves.py` describes it, with where its rows go."""

    column: np.ndarray
    first: np.ndarray
    sides: np.ndarray
    leaf: np.ndarray  # (N,): each row's node
    loss: float = np.inf
    slopes: np.ndarray | None = None


class Beam:
    """The best trees found for some rows. A size is searched once, when it is first asked for."""

    def __init__(self, binned: Binned, loss: Loss, leaf_rows: int, width: int) -> None:
        self.binned, self.loss, self.leaf_rows, self.width = binned, loss, leaf_rows, width
        self._columns = binned.n_bins, binned.is_category
        self._form = loss.n_targets, loss.by_charge
        # What a split on each column must gain, since a set of many levels can fit anything.
        self._prices = loss.noise * binned.is_category * (binned.n_bins - _FREE_LEVELS).clip(min=0)
        sides, leaf = np.zeros((1, moves.BINS), np.uint8), np.zeros(len(binned.bins), np.int64)
        self._trees = [self._scored(Shape(np.array([-1]), np.array([0]), sides, leaf), 0)]
        self._best = [self._trees[0]]
        self._splits: dict[bytes, list[tuple[float, int, np.ndarray]]] = {}
        self._lock = threading.Lock()

    def best(self, leaves: int) -> Shape:
        """The tree with the least loss among those with at most this many leaves."""
        with self._lock:
            while len(self._best) < leaves and self._trees:
                self._grow()
            return min(self._best[:leaves], key=lambda tree: tree.loss)

    def _grow(self) -> None:
        ways = -(-_WAYS * self.width // len(self._trees))
        grown = (each for tree in self._trees for each in self._grown(tree, ways))
        distinct = {round(tree.loss, 6): tree for tree in grown}
        distinct = {round(tree.loss, 6): tree for tree in map(self._polished, distinct.values())}
        self._trees = [distinct[loss] for loss in sorted(distinct)[: self.width]]
        self._best += self._trees[:1]

    def _grown(self, tree: Shape, ways: int) -> Iterator[Shape]:
        """The tree with one more leaf, in the ways that gain most at once."""
        leaves = np.flatnonzero(tree.column < 0).tolist()
        found = [(*split, node) for node in leaves for split in self._splits_of(tree.leaf == node)]
        for _, at, sides, node in sorted(found, key=lambda split: -split[0])[:ways]:
            size = len(tree.column)
            new = Shape(
                np.append(tree.column, [-1, -1]),
                np.append(tree.first, [0, 0]),
                np.vstack([tree.sides, np.zeros((2, moves.BINS), np.uint8)]),
                np.where(
                    tree.leaf == node, sides[self.binned.bins[:, at]] + np.int64(size), tree.leaf
                ),
            )
            new.column[node], new.first[node], new.sides[node] = at, size, sides
            yield self._scored(new, self.leaf_rows)

    def _splits_of(self, is_in: np.ndarray) -> list[tuple[float, int, np.ndarray]]:
        """A leaf's best splits, as gain, column and sides. Trees share most of their leaves."""
        if (key := np.packbits(is_in).tobytes()) not in self._splits:
            rows = self.binned.bins, self.loss.terms, np.flatnonzero(is_in)
            gains, sides = moves.best_splits(*rows, *self._columns, self.leaf_rows, *self._form)
            gains -= self._prices
            best = np.argsort(-gains, kind="stable")[: _WAYS * self.width].tolist()
            self._splits[key] = [
                (gains[at], at, sides[at].copy()) for at in best if gains[at] > _ROUNDING
            ]
        return self._splits[key]

    def _polished(self, tree: Shape) -> Shape:
        """Goes round the splits, and chooses each again, until none gains by it."""
        splits, settled = np.flatnonzero(tree.column >= 0).tolist(), 0
        for node in splits * _PASSES:
            changed = self._chosen_again(tree, node)
            tree, settled = (
                (changed, 0) if changed.loss < tree.loss - _ROUNDING else (tree, settled + 1)
            )
            if settled == len(splits):
                break
        return tree

    def _chosen_again(self, tree: Shape, node: int) -> Shape:
        """With the split that is best at this node, if the leaves below it stay as they are."""
        bins, shape = self.binned.bins, (tree.leaf, tree.column, tree.first, tree.sides)
        rows, reached, savings = moves.alternatives(
            bins, self.loss.terms, *shape, tree.slopes, node
        )
        at, sides = moves.best_sides(savings, *self._columns, self._prices)
        leaves = np.where(sides[bins[rows, at]], reached[:, 1], reached[:, 0])
        if np.array_equal(leaves, tree.leaf[rows]):
            return tree
        new = Shape(tree.column.copy(), tree.first, tree.sides.copy(), tree.leaf.copy())
        new.column[node], new.sides[node], new.leaf[rows] = at, sides, leaves
        return self._scored(new, self.leaf_rows)

    def _scored(self, tree: Shape, leaf_rows: int) -> Shape:
        """With its loss, which is infinite if a leaf has too few rows."""
        loss, counts, slopes = moves.tally(
            self.loss.terms, tree.leaf, len(tree.column), *self._form
        )
        is_leaf = tree.column < 0
        loss += self._prices[tree.column[~is_leaf]].sum()
        return replace(
            tree, loss=np.inf if counts[is_leaf].min() < leaf_rows else loss, slopes=slopes
        )
