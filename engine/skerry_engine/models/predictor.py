"""A chosen operating point, ready to predict from a table's columns."""

from collections.abc import Iterator, Sequence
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
        x, warnings = self.encoder.transform(table), self.encoder.warnings(table)
        if self.classes is None or not len(x):
            return self.outputs_of(x).tolist(), warnings
        if self.rule is None:
            likeliest = np.concatenate([batch.argmax(axis=1) for batch in self._batches(x)])
            return [self.classes.labels[k] for k in likeliest.tolist()], warnings
        decisions, rule_warnings = self.rule.decide(self._batches(x), table)
        labels = [*self.classes.labels, *self.rule.actions]
        return [labels[k] for k in decisions.tolist()], warnings + rule_warnings

    def probabilities(self, data: Table | np.ndarray) -> np.ndarray:
        """(N, Q)."""
        return np.concatenate(list(self.probability_batches(self._table(data))), dtype=np.float64)

    def probability_batches(self, table: Table) -> Iterator[np.ndarray]:
        """The probabilities (n, Q) of consecutive rows, each batch worked out when it is wanted."""
        if self.classes is None:
            detail = "This model predicts numbers, so it has no probabilities. Ask for predictions."
            raise Refusal("invalid_request", detail, "probabilities")
        return self._batches(self.encoder.transform(table))

    def outputs_of(self, x: np.ndarray) -> np.ndarray:
        """(N, Q) probabilities in the rule's precision, or a regression's predictions (N,).

        `x` holds encoded features (N, width).
        """
        return np.concatenate(list(self._batches(x)))

    def _batches(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """At least one, so that no rows give outputs of the right shape."""
        if not len(x):
            yield as_probabilities(np.empty((0, len(self.classes)))) if self.classes else x[:, 0]
        step = _BATCH_CELLS // (len(self.classes) if self.classes else 1)
        for start in range(0, len(x), step):
            yield averaged([model.predict(x[start : start + step]) for model in self.models])

    def _table(self, data: Table | np.ndarray) -> Table:
        return data if isinstance(data, Table) else table_of_array(data, self.features)
