"""A chosen operating point, ready to predict from a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.table import Table
from skerry_engine.kernels.bayes_rule import as_probabilities, decide
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.models.fitted import Fitted
from skerry_schema.base import Label
from skerry_schema.errors import Refusal


def averaged(outputs: Sequence[np.ndarray]) -> np.ndarray:
    """An ensemble's outputs: the mean of its models' probabilities or predictions."""
    if len(outputs) == 1:
        return outputs[0]
    mean = sum(outputs, np.zeros(outputs[0].shape)) / len(outputs)
    return as_probabilities(mean) if mean.ndim == 2 else mean


def decisions(probabilities: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
    """(N,): the Bayes rule under costs (n_cells,), or without them the most probable class."""
    return probabilities.argmax(axis=1) if costs is None else decide(probabilities, costs)


@dataclass(frozen=True)
class Predictor:
    """An encoder, one fitted model or an ensemble of them, and the decision rule."""

    encoder: Encoder
    models: list[Fitted]
    classes: Classes | None
    costs: np.ndarray | None  # the off-diagonal cells

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        models: list[Fitted],
        classes: Classes | None,
        costs: np.ndarray | None,
    ) -> "Predictor":
        """A predictor whose encoder keeps only the columns that its models use."""
        subsets = [model.columns for model in models if model.columns is not None]
        if len(subsets) < len(models):
            return cls(encoder, models, classes, costs)
        columns = np.unique(np.concatenate(subsets))
        used = np.unique(encoder.owner[columns]).tolist()
        encoder = Encoder([encoder.features[i] for i in used], [encoder.parts[i] for i in used])
        models = [
            replace(model, columns=np.searchsorted(columns, subset))
            for model, subset in zip(models, subsets, strict=True)
        ]
        return cls(encoder, models, classes, costs)

    @property
    def features(self) -> list[str]:
        return self.encoder.features

    @property
    def cost_matrix(self) -> np.ndarray | None:
        return None if self.classes is None else cost_matrix(self.costs, len(self.classes))

    def predict(self, data: Table | np.ndarray) -> list[Label]:
        outputs = self._outputs(data)
        if self.classes is None:
            return outputs.tolist()
        return [self.classes.labels[k] for k in decisions(outputs, self.costs).tolist()]

    def probabilities(self, data: Table | np.ndarray) -> np.ndarray:
        if self.classes is None:
            detail = "This model predicts numbers, so it has no probabilities. Ask for predictions."
            raise Refusal("invalid_request", detail, "probabilities")
        return self._outputs(data).astype(np.float64)

    def _outputs(self, data: Table | np.ndarray) -> np.ndarray:
        encoder = self.encoder
        x = encoder.transform(data) if isinstance(data, Table) else encoder.from_array(data)
        if not len(x):
            return as_probabilities(np.empty((0, len(self.classes)))) if self.classes else x[:, 0]
        return averaged([model.predict(x) for model in self.models])


def cost_matrix(costs: np.ndarray | None, n_classes: int) -> np.ndarray:
    """Choosing the likeliest class is the rule under which every mistake costs 1."""
    return (
        1 - np.eye(n_classes)
        if costs is None
        else CellLayout(n_classes).matrices(costs.astype(float))
    )
