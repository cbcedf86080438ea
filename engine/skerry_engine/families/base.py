"""What the engine needs to know about one kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from inspect import signature
from typing import Any, ClassVar, Literal

import numpy as np

from skerry_schema.errors import Refusal

Task = Literal["classification", "regression"]
Params = Mapping[str, float]
# All that a fit learned. Plain arrays, so that it is stored without pickle.
State = dict[str, np.ndarray]
Shapes = dict[str, tuple[int, ...]]
# (N,): how much each row counts, above 0 and about 1 on average. None if all count alike.
SampleWeight = np.ndarray | None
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


@dataclass(frozen=True)
class Outputs:
    """A model's outputs on some rows. Rows with equal outputs may share one, which saves work."""

    values: np.ndarray
    index: np.ndarray | None = None  # each row's place in `values`, if rows share them

    def by_row(self) -> np.ndarray:
        return self.values if self.index is None else self.values[self.index]

    def class_counts(self, y: np.ndarray, weights: SampleWeight = None) -> np.ndarray:
        """(n, Q): for each of `values`, the number of its rows in each class, or their weight."""
        index = np.arange(len(y)) if self.index is None else self.index
        class_counts = np.bincount(index * self.values.shape[1] + y, weights, self.values.size)
        return class_counts.astype(np.float32).reshape(self.values.shape)


def weight_argument(
    weights: SampleWeight, rows: np.ndarray | slice = slice(None)
) -> dict[str, Any]:
    """The keyword that gives a family these rows' weights. Empty if none: it may not take one."""
    return {} if weights is None else {"sample_weight": weights[rows]}


def has_shapes(state: State, shapes: Shapes) -> bool:
    return all(name in state and state[name].shape == shape for name, shape in shapes.items())


def are_indices(values: np.ndarray, count: int) -> bool:
    """Whether each is a place among `count` things."""
    return values.dtype.kind in "iu" and bool(((values >= 0) & (values < count)).all())


class Family(ABC):
    """Fits and applies one kind of model, on standardised features with no missing values."""

    name: ClassVar[str]
    description: ClassVar[str]
    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    hypers: ClassVar[tuple[Hyper, ...]] = ()
    # Which of `model_size`, `leaves` and `weight_norm` its `complexity` reports.
    complexities: ClassVar[tuple[str, ...]] = ()

    # Defaults under `standard`, set by what a fit costs.
    generations: ClassVar[int] = 16
    paper_generations: ClassVar[int | None] = None  # under `paper`, if they differ
    subsets: ClassVar[int] = 100  # at most, when selecting features; `standard` allows thrice that
    folds: ClassVar[int] = 5
    max_rows: ClassVar[int] = 20_000  # that a search uses
    # Whether the best models are then fitted on every row, or only judged on them.
    fits_all_rows: ClassVar[bool] = False
    # Whether a fit is so slow that a `roc` search drops a model that lags on the first fold.
    races: ClassVar[bool] = False
    # Whether `fit` takes a long table's features as they are held, `Packed`.
    takes_packed: ClassVar[bool] = False

    # Its outputs are probabilities, to be used as they are.
    precalibrated: ClassVar[bool] = False
    # The family to use instead for the task that this one lacks, if there is one.
    counterpart: ClassVar[str | None] = None

    _learning_methods: ClassVar[tuple[str, ...]] = ("fit",)

    @classmethod
    def require(cls, task: Task) -> None:
        """Refuses a task that the family does not do."""
        if task not in cls.tasks:
            cure = f" For that, use `{cls.counterpart}`." if cls.counterpart else ""
            detail = f"Family {cls.name!r} does not do {task}.{cure}"
            raise Refusal("unsupported_combination", detail, "family.name")

    @classmethod
    def row_bytes(cls, n_columns: int, width: int) -> int:
        """About the memory that a fit takes for each row, of `n_columns` encoded as `width`."""
        return 16 * width

    @classmethod
    def takes_weights(cls) -> bool:
        """Whether every method that learns from rows has the parameter `sample_weight`."""
        methods = [getattr(cls, name) for name in cls._learning_methods]
        return all("sample_weight" in signature(method).parameters for method in methods)

    def __init__(self, n_classes: int | None) -> None:
        self.n_classes = n_classes  # None for regression

    @abstractmethod
    def fit(self, params: Params, x: np.ndarray, y: np.ndarray, seed: int) -> State:
        """The same arguments give the same state. `y` may lack some of the classes.

        To take row weights, add the parameter `sample_weight=None`.
        """

    @abstractmethod
    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        """Finite float64 log-probabilities up to a constant, (N, Q); or predictions, (N,)."""

    def for_more_rows(self, params: Params, growth: float) -> Params:
        """The parameters that fit `growth` times a fold's rows as `params` fit the fold."""
        return params

    def is_sound(self, state: State, n_features: int) -> bool:
        """Whether `outputs` can use this state, which comes from a file, on any rows."""
        return True

    def columns_read(self, state: State, n_features: int) -> np.ndarray:
        """The places of the features that its outputs can depend on."""
        return np.arange(n_features)

    def work(self, state: State) -> float:
        """Roughly the multiplications that one row's `outputs` take."""
        return sum(array.size for array in state.values())

    def complexity(self, state: State) -> dict[str, float]:
        return {}

    def bulk(self, params: Params) -> float:
        """Not negative, and lower for a simpler model: settles ties between equal candidates."""
        return 0.0

    def to_onnx(self, state: State, n_features: int) -> bytes | None:
        """A plugin's `outputs` as a serialised ONNX model with one input, `x`, and one output."""
        return None


class MemoryFamily(Family):
    """A family whose fit is just its rows: nothing to store, and leaving rows out is free."""

    # Where the `paper` preset draws its first models from.
    paper_starts: ClassVar[Mapping[str, tuple[float, float]]]
    # Hyperparameters that calibration would undo, so that `standard` leaves them alone.
    absorbed: ClassVar[tuple[str, ...]] = ()

    _learning_methods = ("fit", "bind")

    @abstractmethod
    def bind(
        self,
        x: np.ndarray,
        y: np.ndarray,
        queries: np.ndarray,
        groups: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> Callable[[Params], Outputs]:
        """Outputs on `queries` for any parameters. A query never sees rows of its own group."""


class WeightFamily(Family):
    """A family whose model is one vector of weights, which the `paper` preset evolves directly."""

    # The paper's number of hidden units, or 0 for a family that has none.
    paper_hidden: ClassVar[int] = 0
    # The paper's chance that a weight moves, and the standard deviation of its step.
    paper_mutation: ClassVar[tuple[float, float]] = (0.8, 0.2)

    _learning_methods = ("fit", "snapshots")

    @abstractmethod
    def random_weights(self, x: np.ndarray, hidden: int, rng: np.random.Generator) -> np.ndarray:
        """A starting point for evolution, as a flat float64 vector."""

    @abstractmethod
    def state_of(self, weights: np.ndarray, n_features: int, hidden: int) -> State:
        """The state of a flat vector of weights. It is called every generation."""

    @abstractmethod
    def snapshots(
        self, x: np.ndarray, y: np.ndarray, hidden: int, rng: np.random.Generator
    ) -> Iterator[np.ndarray]:
        """Weights along an unregularised quasi-Newton fit, from small random ones onwards."""
