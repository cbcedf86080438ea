"""What a metric is computed from: the true targets of some rows, and a model's outputs on them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skerry_engine.indicators.envelopes import Strips
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.confusion import ClassCounts, Confusions


@dataclass(frozen=True)
class Targets:
    """The truth about the N rows of one split."""

    y: np.ndarray  # (N,): class indices, or a regression's values
    layout: CellLayout | None  # None for regression
    copies: int = 1  # how many times each independent row appears, with different noise
    priors: np.ndarray | None = None  # (Q,): the classes' shares in use, if they differ

    @property
    def n_rows(self) -> int:
        """The number of independent rows."""
        return len(self.y) // self.copies

    @cached_property
    def classes(self) -> ClassCounts:
        assert self.layout is not None
        sizes = np.bincount(self.y, minlength=self.layout.n_classes)
        return ClassCounts(self.layout, sizes, self.copies, self.priors)

    def confusions(self, decisions: np.ndarray) -> Confusions:
        """The one confusion matrix of these decisions (N,)."""
        layout = self.classes.layout
        counts = np.bincount(self.y * layout.n_decisions + decisions, None, layout.diagonal.size)
        errors = layout.flatten(counts.reshape(1, *layout.diagonal.shape))
        return Confusions(self.classes, errors.astype(np.float32))


@dataclass
class Predictions:
    """One model on one split."""

    targets: Targets
    outputs: np.ndarray  # (N, Q) probabilities, or (N,) predictions of a regression
    # The price of each column that the model uses.
    prices: np.ndarray = field(default_factory=lambda: np.empty(0))
    # Its `model_size` and `weight_norm`. A function, since they may take a fit to find.
    complexity: Callable[[], Mapping[str, float]] = dict

    @property
    def y(self) -> np.ndarray:
        return self.targets.y

    @cached_property
    def errors(self) -> np.ndarray:
        """(N,): a regression's absolute errors."""
        return np.abs(self.outputs - self.y)

    @cached_property
    def confusions(self) -> Confusions:
        """The confusion matrix of predicting the most probable class."""
        return self.targets.confusions(self.outputs.argmax(axis=1))

    @cached_property
    def pair_aucs(self) -> np.ndarray:
        """(n_cells,): for each pair of classes, the AUC of the first one's probability."""
        sizes = self.targets.classes.sizes
        strips, one_hot = Strips(sizes), np.eye(len(sizes), dtype=np.float32)[self.y]
        return strips.areas(strips.heights(self.outputs, one_hot))
