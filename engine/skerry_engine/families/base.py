"""What the engine needs to know about one kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

Task = Literal["classification", "regression"]
Params = Mapping[str, float]
# All that a fit learned. Plain arrays, so that it is stored without pickle.
State = dict[str, np.ndarray]
# The log-probability to give a class that had no rows to learn from.
ABSENT = -15.0


@dataclass(frozen=True)
class Hyper:
    """A hyperparameter that the search evolves. `start` is the first value tried."""

    name: str
    description: str
    low: float
    high: float
    start: float
    integer: bool = False
    log: bool = False


class Family(ABC):
    """Fits and applies one kind of model, on standardised features with no missing values."""

    name: ClassVar[str]
    description: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    hypers: ClassVar[tuple[Hyper, ...]] = ()
    # Which of `model_size` and `weight_norm` its `complexity` reports.
    complexities: ClassVar[tuple[str, ...]] = ()

    # Defaults under `standard`, set by what a fit costs.
    generations: ClassVar[int] = 16
    folds: ClassVar[int] = 5
    max_rows: ClassVar[int] = 20_000

    def __init__(self, n_classes: int | None) -> None:
        self.n_classes = n_classes  # None for regression

    @abstractmethod
    def fit(self, params: Params, x: np.ndarray, y: np.ndarray, seed: int) -> State:
        """The same arguments give the same state. `y` may lack some of the classes."""

    @abstractmethod
    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        """Finite float64 log-probabilities up to a constant, (N, Q); or predictions, (N,)."""

    def complexity(self, state: State) -> dict[str, float]:
        return {}

    def bulk(self, params: Params) -> float:
        """Not negative, and lower for a simpler model: settles ties between equal candidates."""
        return 0.0


class WeightFamily(Family):
    """A family whose model is one vector of weights, which the `paper` preset evolves directly."""

    # The paper's number of hidden units, or 0 for a family that has none.
    paper_hidden: ClassVar[int] = 0

    @abstractmethod
    def random_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        """A starting point for evolution, as a flat float64 vector."""

    @abstractmethod
    def state_of(self, weights: np.ndarray, n_features: int, hidden: int) -> State:
        """Cheap: called once a generation."""

    @abstractmethod
    def snapshots(
        self, x: np.ndarray, y: np.ndarray, hidden: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Weights along an unregularised quasi-Newton fit, from small random ones onwards."""
