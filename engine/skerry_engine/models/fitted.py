"""One trained model: from encoded features to probabilities or predictions."""

from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from skerry_engine.data.packed import Features, Packed, by_blocks
from skerry_engine.families.base import Family, State
from skerry_engine.kernels.bayes_rule import as_probabilities

_Features = TypeVar("_Features", np.ndarray, Packed, Features)


def postprocess(family: Family, outputs: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """A family's raw outputs as what is predicted: probabilities, or a regression's values."""
    if family.n_classes is None:
        return outputs
    if family.precalibrated:
        return as_probabilities(outputs)
    from skerry_engine.kernels.calibration import softmax  # compiled, and of no use to scores

    return as_probabilities(softmax(outputs, calibration))


def select_columns(x: _Features, columns: np.ndarray | None) -> _Features:
    return x if columns is None else x.take(columns, axis=1)


@dataclass(frozen=True)
class Fitted:
    """A family's fit, with its calibration."""

    family: Family
    state: State
    calibration: np.ndarray
    columns: np.ndarray | None  # the encoded columns that it uses, if not all

    def predict(self, x: Features) -> np.ndarray:
        """(N, Q) probabilities or (N,) predictions, from encoded features (N, width)."""
        return postprocess(self.family, self.raw_outputs(x), self.calibration)

    def raw_outputs(self, x: Features) -> np.ndarray:
        """The same before calibration."""
        return by_blocks(partial(self.family.outputs, self.state), select_columns(x, self.columns))
