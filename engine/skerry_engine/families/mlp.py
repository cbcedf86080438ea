"""A perceptron with one hidden layer."""

import numpy as np

from skerry_engine.families.base import Hyper, Params, SampleWeight, Shapes, State
from skerry_engine.families.network import Network, squared_norm
from skerry_engine.families.optimise import BIAS_PENALTY, minimise

_WORK = 4e9  # iterations × rows × weights of one fit


class Mlp(Network):
    name = "mlp"
    description = "Neural network with one hidden layer of tanh units."
    hypers = (
        Hyper("hidden", "Hidden units.", 1, 96, 48, integer=True, log=True),
        Hyper("penalty", "Weight decay.", 0.03, 30, 1.5, log=True),
    )
    complexities = ("model_size", "weight_norm")
    generations = 20
    fits_all_rows = True
    paper_hidden = 5

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        n_features, hidden = x.shape[1], int(params["hidden"])
        start = self.small_weights(x, hidden, np.random.default_rng(seed))
        penalties = np.full(len(start), float(params["penalty"]))
        self.state_of(penalties, n_features, hidden)["bias"][:] = BIAS_PENALTY
        target = self.target(y, sample_weight)
        objective = self.objective(x.astype(np.float32), target, hidden, penalties, sample_weight)
        iterations = min(max(int(_WORK / (len(x) * len(start))), 100), 400)
        weights = minimise(objective, start, iterations, tolerance=1e-6)
        weights = self.in_units_of(y, weights, n_features, hidden, sample_weight)
        return self.state_of(weights, n_features, hidden)

    def shapes(self, n_features: int, hidden: int) -> Shapes:
        layer: Shapes = {"hidden_weights": (hidden, n_features), "hidden_bias": (hidden,)}
        return layer | self.output_shapes(hidden)

    def units(self, state: State, columns: np.ndarray) -> np.ndarray:
        sums = np.dot(state["hidden_weights"], columns)
        sums += state["hidden_bias"][:, np.newaxis]
        return np.tanh(sums, out=sums)

    def hidden_gradient(
        self, state: State, columns: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> State:
        by_sums = np.dot(state["weights"].T, slopes)
        by_sums *= 1 - units * units
        return {"hidden_weights": by_sums @ columns.T, "hidden_bias": by_sums.sum(axis=1)}

    def small_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        return self.random_weights(x, hidden, rng) / np.sqrt(x.shape[1] + hidden)

    def complexity(self, state: State) -> dict[str, float]:
        norm = sum(squared_norm(array) for name, array in state.items() if name != "bias")
        return {"model_size": len(state["hidden_bias"]), "weight_norm": norm}

    def bulk(self, params: Params) -> float:
        return params["hidden"]
