"""A chosen operating point, ready to predict from a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder, table_of_array
from skerry_engine.data.table import Table
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.rule import DecisionRule, rule_matrices
from skerry_schema.base import Label
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice

_BATCH_CELLS = 2_000_000  # of outputs at a time, since working them out takes ten times the memory


def averaged(outputs: Sequence[np.ndarray]) -> np.ndarray:
    """An ensemble's outputs: the mean of its models' probabilities or predictions."""
    if len(outputs) == 1:
        return outputs[0]
    mean = sum(outputs, np.zeros(outputs[0].shape)) / len(outputs)
    return as_probabilities(mean) if mean.ndim == 2 else mean


@dataclass(frozen=True)
class Predictor:
    """An encoder, one fitted model or an ensemble of them, and the decision rule."""

    encoder: Encoder
    models: list[Fitted]
    classes: Classes | None
    rule: DecisionRule | None  # None predicts a number, or the most probable class
    choice: Choice | None = None  # its selection and its figures; format version 1 has none
    labelling: Labelling | None = None  # nor this

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        models: list[Fitted],
        classes: Classes | None,
        rule: DecisionRule | None,
        choice: Choice | None = None,
    ) -> "Predictor":
        """A predictor whose encoder keeps only the columns that its models use."""
        subsets = [model.columns for model in models if model.columns is not None]
        if len(subsets) < len(models):
            return cls(encoder, models, classes, rule, choice)
        columns = np.unique(np.concatenate(subsets))
        used = np.unique(encoder.owner[columns]).tolist()
        encoder = Encoder([encoder.features[i] for i in used], [encoder.parts[i] for i in used])
        models = [
            replace(model, columns=np.searchsorted(columns, subset))
            for model, subset in zip(models, subsets, strict=True)
        ]
        return cls(encoder, models, classes, rule, choice)

    @property
    def features(self) -> list[str]:
        """The columns that the models read, then any more that the rule reads."""
        return list(dict.fromkeys(self.encoder.features + (self.rule.columns if self.rule else [])))

    @property
    def cost_matrix(self) -> np.ndarray | None:
        """(Q, A), if the rule is one matrix."""
        if self.classes is None or (self.rule and self.rule.columns):
            return None
        return rule_matrices(self.rule, len(self.classes))[0, 0]

    def predict(self, data: Table | np.ndarray) -> list[Label]:
        return self.predict_with_warnings(data)[0]

    def predict_with_warnings(self, data: Table | np.ndarray) -> tuple[list[Label], list[str]]:
        """A class, an action or a number for each row, and what was odd about the rows."""
        table = self._table(data)
        outputs, warnings = self.outputs(table), self.encoder.warnings(table)
        if self.classes is None or not len(outputs):
            return outputs.tolist(), warnings
        if self.rule is None:
            return [self.classes.labels[k] for k in outputs.argmax(axis=1).tolist()], warnings
        decisions, rule_warnings = self.rule.decide(outputs, table)
        labels = [*self.classes.labels, *self.rule.actions]
        return [labels[k] for k in decisions.tolist()], warnings + rule_warnings

    def probabilities(self, data: Table | np.ndarray) -> np.ndarray:
        if self.classes is None:
            detail = "This model predicts numbers, so it has no probabilities. Ask for predictions."
            raise Refusal("invalid_request", detail, "probabilities")
        return self.outputs(self._table(data)).astype(np.float64)

    def outputs(self, table: Table) -> np.ndarray:
        """(N, Q) probabilities in the rule's precision, or a regression's predictions (N,)."""
        return self.outputs_of(self.encoder.transform(table))

    def outputs_of(self, x: np.ndarray) -> np.ndarray:
        """The same, from encoded features (N, width)."""
        if not len(x):
            return as_probabilities(np.empty((0, len(self.classes)))) if self.classes else x[:, 0]
        step = _BATCH_CELLS // (len(self.classes) if self.classes else 1)
        batches = (x[start : start + step] for start in range(0, len(x), step))
        return np.concatenate(
            [averaged([m.predict(rows) for m in self.models]) for rows in batches]
        )

    def _table(self, data: Table | np.ndarray) -> Table:
        return data if isinstance(data, Table) else table_of_array(data, self.features)
