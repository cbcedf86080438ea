"""What `mlr`, `linear`, `mlp` and `rbf` share: a linear output layer over at most one other."""

from collections.abc import Iterator
from math import prod

import numpy as np

from skerry_engine.families.base import SampleWeight, Shapes, State, WeightFamily, has_shapes
from skerry_engine.families.optimise import (
    LossFunction,
    minimise,
    moments,
    output_loss,
    standardised,
)

_BATCH_ROWS = 4096
_SNAPSHOTS = 100
_SNAPSHOT_ITERATIONS = 5000
_SNAPSHOT_WORK = 1e10  # iterations × rows × weights: a few seconds


class Network(WeightFamily):
    """A state holds `weights` (outputs, units), `bias` (outputs,) and any hidden layer's arrays.

    Inside, arrays have a column for each row of data, which makes sums over classes fast.
    """

    def shapes(self, n_features: int, hidden: int) -> Shapes:
        """The state's arrays, in the order that they have in the flat vector."""
        return self.output_shapes(n_features)

    def units(self, state: State, columns: np.ndarray) -> np.ndarray:
        """What the output layer sees, (units, N)."""
        return columns

    def hidden_gradient(
        self, state: State, columns: np.ndarray, units: np.ndarray, slopes: np.ndarray
    ) -> State:
        """The loss's gradient by the hidden layer's arrays, from `slopes`, that by the outputs."""
        return {}

    def small_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        """Where a quasi-Newton fit starts."""
        return 0.1 * self.random_weights(x, hidden, rng)

    def output_shapes(self, n_units: int) -> Shapes:
        n_outputs = self.n_classes or 1
        return {"weights": (n_outputs, n_units), "bias": (n_outputs,)}

    def random_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(sum(map(prod, self.shapes(x.shape[1], hidden).values())))

    def state_of(self, weights: np.ndarray, n_features: int, hidden: int) -> State:
        state, start = {}, 0
        for name, shape in self.shapes(n_features, hidden).items():
            end = start + prod(shape)
            state[name], start = weights[start:end].reshape(shape), end
        return state

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(x), len(state["bias"])))
        for start in range(0, len(x), _BATCH_ROWS):
            batch = slice(start, start + _BATCH_ROWS)
            outputs[batch] = self.units(state, x[batch].T.astype(np.float64)).T @ state["weights"].T
        outputs += state["bias"]
        return outputs if self.n_classes else outputs[:, 0]

    def is_sound(self, state: State, n_features: int) -> bool:
        return has_shapes(state, self.shapes(n_features, state["weights"].shape[1]))

    def complexity(self, state: State) -> dict[str, float]:
        # Without the output's bias, or moving a target's zero would change the norm.
        return {"weight_norm": squared_norm(state["weights"])}

    def snapshots(
        self,
        x: np.ndarray,
        y: np.ndarray,
        hidden: int,
        rng: np.random.Generator,
        sample_weight: SampleWeight = None,
    ) -> Iterator[np.ndarray]:
        start = self.small_weights(x, hidden, rng)
        affordable = int(_SNAPSHOT_WORK / (len(x) * len(start)))
        iterations = min(max(affordable, 30), _SNAPSHOT_ITERATIONS)
        # Ever further apart, as the fit changes fastest at first.
        wanted = set(np.ceil(iterations * np.linspace(0, 1, _SNAPSHOTS) ** 2.5).astype(int))
        steps, path = iter(range(1, iterations + 1)), [start]

        def visit(weights: np.ndarray) -> None:
            if next(steps) in wanted:
                path.append(weights.copy())

        target = self.target(y, sample_weight)
        objective = self.objective(x.astype(np.float64), target, hidden, 0.0, sample_weight)
        end = minimise(objective, start, iterations, tolerance=1e-12, visit=visit)
        if not np.array_equal(end, path[-1]):
            path.append(end)
        return (self.in_units_of(y, weights, x.shape[1], hidden, sample_weight) for weights in path)

    def objective(
        self,
        x: np.ndarray,
        y: np.ndarray,
        hidden: int,
        penalties: np.ndarray | float = 0.0,
        sample_weight: SampleWeight = None,
    ) -> LossFunction:
        """The summed loss plus ½ Σ penalty·weight², worked out in the precision of `x`."""
        columns = np.ascontiguousarray(x.T)

        def objective(weights: np.ndarray) -> tuple[float, np.ndarray]:
            state = self.state_of(weights.astype(x.dtype), len(columns), hidden)
            units = self.units(state, columns)
            outputs = state["weights"] @ units + state["bias"][:, np.newaxis]
            loss, slopes = output_loss(outputs, y, sample_weight)
            parts = {"weights": slopes @ units.T, "bias": slopes.sum(axis=1)}
            parts |= self.hidden_gradient(state, columns, units, slopes)
            gradient = np.concatenate([parts[name].ravel() for name in state])
            pull = penalties * weights
            return loss + 0.5 * float(pull @ weights), gradient + pull

        return objective

    def target(self, y: np.ndarray, sample_weight: SampleWeight = None) -> np.ndarray:
        """What to fit: classes as they are, and numbers standardised."""
        return y if self.n_classes else standardised(y, sample_weight)

    def for_standardised(self, state: State, y: np.ndarray) -> State:
        """A regression's state, with its output weights in standard deviations of the target."""
        return state | {"weights": state["weights"] / (y.std() or 1.0)}

    def in_units_of(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        n_features: int,
        hidden: int,
        sample_weight: SampleWeight = None,
    ) -> np.ndarray:
        """Weights that predict `y`, from weights that predict `target(y)`."""
        if self.n_classes:
            return weights
        weights = weights.copy()
        views = self.state_of(weights, n_features, hidden)
        mean, std = moments(y, sample_weight)
        views["weights"] *= std
        views["bias"][:] = views["bias"] * std + mean
        return weights


def squared_norm(array: np.ndarray) -> float:
    return float(np.vdot(array, array))
