"""Trees as plain arrays, and the kernel that sums their leaves.

A state holds, over all of its trees:

- `feature`, `threshold` and `children` (splits, 2). A row goes to the second child if its feature
  is above the threshold. A child n ≥ 0 is a split, and n < 0 is row ~n of `leaves`.
- `leaves` (distinct leaves, width).
- `roots`, numbered like children, and `columns`: the first output that each tree adds to.
- `base`, the outputs before any tree.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numba import types

from skerry_engine.families.base import Family, Shapes, State, are_indices, has_shapes
from skerry_engine.kernels.simd import given, kernel

_BLOCK_ROWS = 1024
_WORK_OF_A_TREE = 500  # a walk to a leaf takes about as long as this many multiplications


@dataclass(frozen=True)
class Nodes:
    """One fitted tree, with an entry for each node. Node 0 is the root."""

    is_leaf: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # a row at or below it goes left
    left: np.ndarray
    right: np.ndarray
    values: np.ndarray  # (nodes, width); only those of leaves are used
    column: int = 0


class TreeFamily(Family):
    """A family whose state comes from `state_of_trees`."""

    complexities: ClassVar[tuple[str, ...]] = ("model_size",)

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        sums = np.tile(state["base"], (len(x), 1))
        _add_leaves(
            np.ascontiguousarray(x, np.float32),
            state["roots"],
            state["columns"],
            state["feature"],
            state["threshold"],
            state["children"],
            state["leaves"],
            sums,
        )
        return sums if self.n_classes else sums[:, 0]

    def is_sound(self, state: State, n_features: int) -> bool:
        n_splits, n_trees = state["feature"].size, state["roots"].size
        (n_leaves, width), n_outputs = state["leaves"].shape, self.n_classes or 1
        shapes: Shapes = {"roots": (n_trees,), "columns": (n_trees,), "base": (n_outputs,)}
        shapes |= {"feature": (n_splits,), "threshold": (n_splits,), "children": (n_splits, 2)}
        nodes = np.append(state["roots"], state["children"])
        return (
            has_shapes(state, shapes)
            and are_indices(state["feature"], n_features)
            and are_indices(state["columns"], n_outputs - width + 1)
            and are_indices(~nodes[nodes < 0], n_leaves)
            # With one way to each split, no walk can go round in a circle.
            and np.array_equal(np.sort(nodes[nodes >= 0]), np.arange(n_splits))
        )

    def columns_read(self, state: State, n_features: int) -> np.ndarray:
        return np.unique(state["feature"])

    def work(self, state: State) -> float:
        return _WORK_OF_A_TREE * len(state["roots"])

    def complexity(self, state: State) -> dict[str, float]:
        return {"model_size": 2 * len(state["feature"]) + len(state["roots"])}


def state_of_trees(trees: Sequence[Nodes], base: np.ndarray) -> State:
    """The model whose outputs are `base` plus the leaf that a row reaches in each tree."""
    sizes = [len(tree.is_leaf) for tree in trees]
    starts = np.cumsum([0, *sizes[:-1]])
    is_leaf = np.concatenate([tree.is_leaf for tree in trees]).astype(bool)
    values = np.concatenate([tree.values for tree in trees])
    leaves, leaf_numbers = _distinct_rows(values[is_leaf].astype(np.float32))
    numbers = (np.cumsum(~is_leaf) - 1).astype(np.int32)
    numbers[is_leaf] = ~leaf_numbers
    left = np.concatenate([tree.left for tree in trees])
    right = np.concatenate([tree.right for tree in trees])
    children = np.column_stack([left, right]) + np.repeat(starts, sizes)[:, None]
    return {
        "base": base.astype(np.float64),
        "roots": numbers[starts],
        "columns": np.array([tree.column for tree in trees], np.int32),
        "feature": np.concatenate([tree.feature for tree in trees])[~is_leaf].astype(np.int32),
        "threshold": _rounded_down(np.concatenate([tree.threshold for tree in trees])[~is_leaf]),
        "children": numbers[children[~is_leaf]],
        "leaves": leaves,
    }


def _distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Most leaves of a forest are pure, and so alike. Compared as bytes, for speed."""
    keys = rows.view(f"V{rows.shape[1] * rows.itemsize}")[:, 0]
    _, firsts, numbers = np.unique(keys, return_index=True, return_inverse=True)
    return rows[firsts], numbers


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """As float32, with every float32 feature still on the same side."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


@kernel(
    given(types.float32, 2),
    given(types.int32, 1),
    given(types.int32, 1),
    given(types.int32, 1),
    given(types.float32, 1),
    given(types.int32, 2),
    given(types.float32, 2),
    types.float64[:, ::1],
    boundscheck=True,  # a state can come from a damaged model file
)
def _add_leaves(
    x: np.ndarray,
    roots: np.ndarray,
    columns: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    children: np.ndarray,
    leaves: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Rows go down a tree together, a level at a time: a row's own loop would be mispredicted."""
    nodes, descending = np.empty(_BLOCK_ROWS, np.int32), np.empty(_BLOCK_ROWS, np.uint32)
    for start in range(0, len(x), _BLOCK_ROWS):  # a block of rows and one tree stay in cache
        block, block_sums = x[start : start + _BLOCK_ROWS], sums[start : start + _BLOCK_ROWS]
        for tree in range(len(roots)):
            for row in range(len(block)):
                nodes[row], descending[row] = roots[tree], row
            count = len(block) if roots[tree] >= 0 else 0
            while count:
                kept = 0
                for row in descending[:count]:
                    node = np.uint32(nodes[row])
                    is_right = block[row, np.uint32(feature[node])] > threshold[node]
                    child = nodes[row] = children[node, np.uint32(is_right)]
                    descending[np.uint32(kept)] = row
                    kept += child >= 0
                count = kept
            for row in range(len(block)):
                for k in range(leaves.shape[1]):
                    block_sums[row, columns[tree] + k] += leaves[~nodes[row], k]
