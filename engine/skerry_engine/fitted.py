"""One trained model: from encoded features to probabilities or predictions."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.calibration import softmax
from skerry_engine.decisions import as_probabilities
from skerry_engine.families.base import Family, State
from skerry_engine.families.registry import family_class
from skerry_engine.formats.container import Document


def finished(family: Family, outputs: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    """A family's raw outputs as what is predicted: probabilities, or a regression's values."""
    if family.n_classes is None:
        return outputs
    return as_probabilities(outputs if family.precalibrated else softmax(outputs, calibration))


def only(columns: np.ndarray | None, x: np.ndarray) -> np.ndarray:
    return x if columns is None else x.take(columns, axis=1)


@dataclass(frozen=True)
class Fitted:
    family: Family
    state: State
    calibration: np.ndarray
    columns: np.ndarray | None  # the encoded columns that it uses, if not all

    def predict(self, x: np.ndarray) -> np.ndarray:
        outputs = self.family.outputs(self.state, only(self.columns, x))
        return finished(self.family, outputs, self.calibration)

    def to_tree(self) -> Document:
        return vars(self) | {"family": self.family.name, "n_classes": self.family.n_classes}

    @classmethod
    def from_tree(cls, tree: Document) -> "Fitted":
        family = family_class(tree["family"])(tree["n_classes"])
        return cls(family, tree["state"], tree["calibration"], tree["columns"])
