"""A network of Gaussian radial basis functions."""

import math
import warnings

import numpy as np

from skerry_engine.families.base import Hyper, Params, SampleWeight, Shapes, State
from skerry_engine.families.distances import gaussian, spread, squared_distances
from skerry_engine.families.network import Network
from skerry_engine.families.optimise import fit_output_layer
from skerry_engine.families.threads import one_thread

_LOG_WIDTH_LIMIT = 20  # evolved and unregularised widths must not overflow


class Rbf(Network):
    name = "rbf"
    description = "Neural network with one hidden layer of Gaussian units."
    hypers = (
        Hyper("hidden", "Hidden units, at most.", 1, 400, 200, integer=True, log=True),
        Hyper("width", "A unit's width, over the spread of the rows.", 0.15, 4, 0.8, log=True),
        Hyper("penalty", "Weight decay.", 1e-5, 3, 0.005, log=True),
    )
    complexities = ("model_size", "weight_norm")
    max_rows = 10_000
    paper_hidden = 10
    paper_mutation = (0.1, math.sqrt(0.2))

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        centres = self._centres(x, y, int(params["hidden"]), seed, sample_weight)
        log_widths = np.full(len(centres), np.log(params["width"] * spread(x, sample_weight)))
        layer = {"centres": centres, "log_widths": log_widths}
        with one_thread("sklearn.cluster"):
            units = self.units(layer, x.T.astype(np.float64))
        return layer | fit_output_layer(
            units.T, y, self.n_classes, params["penalty"], sample_weight
        )

    def _centres(
        self, x: np.ndarray, y: np.ndarray, hidden: int, seed: int, sample_weight: SampleWeight
    ) -> np.ndarray:
        """By k-means, with rows weighted so that a rare class gets its share of the units."""
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        row_weights = sample_weight
        if self.n_classes:
            own = 1 if sample_weight is None else sample_weight
            row_weights = own / np.bincount(y, sample_weight)[y]
        means = KMeans(min(hidden, len(x)), n_init=1, max_iter=10, random_state=seed)
        # It warns when there are fewer distinct rows than centres; the repeats are dropped.
        quiet = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
        with quiet, one_thread("sklearn.cluster"):
            means.fit(x, sample_weight=row_weights)
        return np.unique(means.cluster_centers_, axis=0).astype(np.float64)

    def shapes(self, n_features: int, hidden: int) -> Shapes:
        layer: Shapes = {"centres": (hidden, n_features), "log_widths": (hidden,)}
        return layer | self.output_shapes(hidden)

    def units(self, state: State, columns: np.ndarray) -> np.ndarray:
        return gaussian(state["centres"], columns, 0.5 * precisions(state))

    def hidden_gradient(
        self, state: State, columns: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> State:
        pulls = (state["weights"].T @ slopes) * units * precisions(state)
        return {
            "centres": pulls @ columns.T - pulls.sum(axis=1, keepdims=True) * state["centres"],
            "log_widths": (pulls * squared_distances(state["centres"], columns)).sum(axis=1),
        }

    def random_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        """Units start on rows: elsewhere, with many features, none of them would respond."""
        weights = super().random_weights(x, hidden, rng)
        views = self.state_of(weights, x.shape[1], hidden)
        views["centres"][:] = x[rng.choice(len(x), hidden, replace=hidden > len(x))]
        views["log_widths"][:] = np.log(0.7 * spread(x))
        return weights

    def small_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        weights = self.random_weights(x, hidden, rng)
        views = self.state_of(weights, x.shape[1], hidden)
        views["weights"] *= 0.1 / np.sqrt(hidden)
        views["bias"][:] = 0
        return weights

    def complexity(self, state: State) -> dict[str, float]:
        return super().complexity(state) | {"model_size": len(state["centres"])}

    def bulk(self, params: Params) -> float:
        return params["hidden"]


def precisions(state: State) -> np.ndarray:
    """One over each unit's squared width, as a column."""
    return np.exp(-2 * state["log_widths"].clip(-_LOG_WIDTH_LIMIT, _LOG_WIDTH_LIMIT))[:, np.newaxis]
