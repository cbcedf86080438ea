"""The trees of `families/ensemble.py`, as a graph."""

from typing import Any

import numpy as np

from skerry_engine.export.graph import ML, Tensor
from skerry_engine.families.base import State


def sum_of_leaves(state: State, x: Tensor) -> Tensor:
    """Float64 (n_rows, n_outputs), from float32 features (n_rows, width).

    The operator's own sums are float32, so it is asked only which leaf each tree reaches.
    """
    if "sets" in state:
        has_level = (x > 0).astype(np.float32)
        x = x.graph.concatenate([x, has_level @ state["sets"].T])
    reached = x.apply("TreeEnsembleRegressor", domain=ML, **_attributes(state))
    leaves = x.graph.constant(state["leaves"]).take(reached.astype(np.int64))
    outputs = state["columns"][:, np.newaxis] + np.arange(state["leaves"].shape[1])
    adds_to = np.eye(len(state["base"]))[outputs.ravel()]
    return leaves.apply("Flatten").astype(np.float64) @ adds_to + state["base"]


def _attributes(state: State) -> dict[str, Any]:
    """Trees whose target is their own number, and whose weights are rows of `leaves`."""
    children = state["children"].tolist()
    nodes = []  # tree, number in that tree, number in the state, number of the first child
    for tree, root in enumerate(state["roots"].tolist()):
        queue = [root]
        for number, node in enumerate(queue):
            nodes.append((tree, number, node, len(queue)))
            if node >= 0:
                queue += children[node]
    trees, numbers, stored, first_child = np.array(nodes).T
    is_leaf = stored < 0

    def of_splits(values: np.ndarray) -> list[Any]:
        return np.append(values, 0)[np.where(is_leaf, -1, stored)].tolist()

    return {
        "n_targets": len(state["roots"]),
        "nodes_treeids": trees.tolist(),
        "nodes_nodeids": numbers.tolist(),
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ").tolist(),
        "nodes_featureids": of_splits(state["feature"]),
        "nodes_values": of_splits(state["threshold"]),
        "nodes_truenodeids": np.where(is_leaf, 0, first_child).tolist(),
        "nodes_falsenodeids": np.where(is_leaf, 0, first_child + 1).tolist(),
        "target_treeids": trees[is_leaf].tolist(),
        "target_nodeids": numbers[is_leaf].tolist(),
        "target_ids": trees[is_leaf].tolist(),
        "target_weights": (~stored[is_leaf]).astype(float).tolist(),
    }
