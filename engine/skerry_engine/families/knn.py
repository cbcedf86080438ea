"""Probabilistic nearest neighbours: p(q | x) ∝ exp(β · class q's share of the k nearest)."""

from collections.abc import Callable
from functools import lru_cache
from types import MappingProxyType

import numpy as np

from skerry_engine.families.base import (
    Hyper,
    MemoryFamily,
    Outputs,
    Params,
    SampleWeight,
    State,
    are_indices,
    has_shapes,
    weight_argument,
)
from skerry_engine.families.neighbours import nearest

MAX_K = 100
_DEPTHS = (16, 48, MAX_K + 1)  # neighbours are found only as deep as the search has gone
_CACHED_VOTES = 20_000_000  # cells


class Knn(MemoryFamily):
    name = "knn"
    description = "Nearest neighbours, each with an equal vote."
    hypers = (
        Hyper("k", "How many neighbours vote.", 1, MAX_K, 10, integer=True, log=True),
        Hyper("beta", "How sharply votes become probabilities.", 0, 100, 5),
    )
    paper_starts = MappingProxyType({"k": (1, 29), "beta": (0, 10)})
    absorbed = ("beta",)
    generations = 120
    subsets = 800
    max_rows = 30_000

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        state = {"x": x, "y": y, "k": np.array(params["k"]), "beta": np.array(params["beta"])}
        return state | weight_argument(sample_weight)

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        params = {name: float(state[name]) for name in ("k", "beta")}
        weights = weight_argument(state.get("sample_weight"))
        return self.bind(state["x"], state["y"], x, **weights)(params).by_row()

    def is_sound(self, state: State, n_features: int) -> bool:
        y = state["y"]
        return (
            has_shapes(state, {"x": (y.size, n_features), "y": (y.size,), "k": (), "beta": ()})
            and state.get("sample_weight", y).shape == y.shape
            and bool(1 <= state["k"] <= MAX_K)
            and (self.n_classes is None or are_indices(y, self.n_classes))
        )

    def bulk(self, params: Params) -> float:
        return 1 / params["k"]  # more neighbours make a smoother model

    def bind(
        self,
        x: np.ndarray,
        y: np.ndarray,
        queries: np.ndarray,
        groups: tuple[np.ndarray, np.ndarray] | None = None,
        sample_weight: SampleWeight = None,
    ) -> Callable[[Params], Outputs]:
        rows, distances = np.empty((0, 0), np.int32), np.empty((0, 0))

        @lru_cache(max(2, _CACHED_VOTES // (len(queries) * (self.n_classes or 1) + 1)))
        def votes(k: int) -> Outputs:
            nonlocal rows, distances
            if rows.shape[1] <= k:
                depth = next(depth for depth in _DEPTHS if depth > k)
                rows, distances = nearest(x, queries, depth, groups)
            weights = self._weights(distances[:, : k + 1])
            if sample_weight is not None:
                weights = weights * sample_weight[rows[:, :k]]
            return self._average(y[rows[:, :k]], weights)

        def outputs(params: Params) -> Outputs:
            shares = votes(int(params["k"]))
            scale = params["beta"] if self.n_classes else 1
            return Outputs(scale * shares.values, shares.index)

        return outputs

    def _weights(self, distances: np.ndarray) -> np.ndarray:
        """The votes of the first k neighbours, from the distances to k + 1 of them."""
        return np.isfinite(distances[:, :-1]).astype(np.float64)

    def _average(self, labels: np.ndarray, weights: np.ndarray) -> Outputs:
        if self.n_classes is None:
            totals = weights.sum(axis=1).clip(min=1e-300)
            return Outputs((labels * weights).sum(axis=1) / totals)
        cells = np.arange(len(labels))[:, None] * self.n_classes + labels
        votes = np.bincount(cells.ravel(), weights.ravel(), len(labels) * self.n_classes)
        votes = votes.reshape(-1, self.n_classes)
        return _shared(votes / votes.sum(axis=1, keepdims=True).clip(min=1e-300))


class KnnTricube(Knn):
    name = "knn_tricube"
    description = "Nearest neighbours, the nearer with the larger vote."

    def _weights(self, distances: np.ndarray) -> np.ndarray:
        """(1 − u³)³, u being a neighbour's distance over that of neighbour k + 1."""
        exists = np.isfinite(distances[:, :-1])
        u = np.where(exists, distances[:, :-1], 0) / (distances[:, -1:].astype(np.float64) + 1e-12)
        closeness = 1 - u * u * u
        return exists * (closeness * closeness * closeness + 1e-9)


def _shared(shares: np.ndarray) -> Outputs:
    """Many rows get the same votes, and each distinct vote need be decided only once."""
    as_bytes = shares.view(f"V{shares.shape[1] * shares.itemsize}").ravel()
    _, first, index = np.unique(as_bytes, return_index=True, return_inverse=True)
    return Outputs(shares[first], index)
