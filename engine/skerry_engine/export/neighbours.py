"""The families of `families/knn.py`, as graphs."""

import numpy as np

from skerry_engine.export.graph import Tensor
from skerry_engine.families.base import State


def votes(state: State, x: Tensor, n_classes: int | None, *, tricube: bool) -> Tensor:
    """Float64 (n_rows, n_outputs), from float32 features (n_rows, width)."""
    graph, stored = x.graph, state["x"]
    k = min(int(state["k"]), len(stored))
    # A row at infinity stands in for neighbour k + 1, where there is none.
    rows = np.vstack([stored, np.full(stored.shape[1], np.inf)]).astype(np.float32)
    labels = state["y"][:, np.newaxis] if n_classes is None else np.eye(n_classes)[state["y"]]
    row_weights = state.get("sample_weight", np.ones(len(stored)))

    def average(query: Tensor) -> Tensor:
        gaps = query.expand_dims(1) - np.ascontiguousarray(rows.T)
        squares = (gaps * gaps).sum_in_order(0)
        # TopK gives a tie to the earlier row, as the kernel does.
        squares, nearest = graph.ops(
            "TopK", squares, [k + 1], dtypes=[np.float32, np.int64], largest=0
        )
        voters = nearest.take(np.arange(k))
        weights = graph.constant(row_weights, np.float64).take(voters)
        if tricube:
            # Some runtimes only approximate a root in float32.
            distances = squares.astype(np.float64).apply("Sqrt").astype(np.float32)
            weights = _tricube(distances.astype(np.float64), k) * weights
        found = graph.constant(labels, np.float64).take(voters) * weights.expand_dims(1)
        return found.sum_in_order(0) / weights.sum_in_order(0)

    shares = graph.map_rows(average, x, labels.shape[1])
    return shares if n_classes is None else shares * state["beta"]


def _tricube(distances: Tensor, k: int) -> Tensor:
    u = distances.take(np.arange(k)) / (distances.take(k) + 1e-12)
    closeness = 1 - u * u * u
    return closeness * closeness * closeness + 1e-9
