"""A chosen operating point, ready to predict from a table's columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ColumnReader
from skerry_engine.data.encoder import Encoder, table_of_array
from skerry_engine.decisions.rules import CostMatrixRule, Rule
from skerry_engine.decisions.tuning import tune
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.narrowing import narrowed
from skerry_schema.base import Label
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice, Selection

if TYPE_CHECKING:
    from skerry_engine.data.table import Table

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
    rule: Rule | None  # None predicts a number as it is, or the most probable class
    choice: Choice | None = None  # its selection and its figures; format version 1 has none
    labelling: Labelling | None = None  # nor this

    @classmethod
    def of(
        cls,
        encoder: Encoder,
        models: list[Fitted],
        classes: Classes | None,
        rule: Rule | None,
        choice: Choice | None = None,
    ) -> Predictor:
        """A predictor whose encoder keeps only the columns that its models read."""
        return cls(*narrowed(encoder, models), classes, rule, choice)

    @property
    def features(self) -> list[str]:
        """The columns that the models read, then any more that the rule reads."""
        return list(dict.fromkeys(self.encoder.features + (self.rule.columns if self.rule else [])))

    @property
    def applied_rule(self) -> Rule | None:
        """The rule, which is spelt out for a classifier that gives its most probable class."""
        return self.rule or (
            CostMatrixRule.most_probable(len(self.classes)) if self.classes else None
        )

    @property
    def cost_matrix(self) -> np.ndarray | None:
        """(Q, A), if the rule is one matrix."""
        if self.classes is None:
            return None
        rule = self.rule or CostMatrixRule.most_probable(len(self.classes))
        matrix = rule.describe(len(self.classes), None).get("cost_matrix")
        return None if matrix is None else np.array(matrix)

    def tuned(
        self,
        predictions: Predictions,
        columns: ColumnReader,
        selection: Selection,
        objectives: Sequence[Metric],
    ) -> Predictor:
        """The same fit, with a rule that is set on these of its outputs, and that report."""
        assert self.labelling is not None
        reading = self.encoder.threshold, self.labelling.starting_costs
        rule, report, criteria = tune(
            predictions, self.classes, columns, selection, objectives, *reading
        )
        choice = Choice(
            **dict(report),
            family=self.models[0].family.name,
            member=None,
            ensemble=self.choice and self.choice.ensemble,
            parameters=self.choice.parameters if self.choice else {},
            features=replace(self, rule=rule).features,
            job_features=self.choice and self.choice.job_features,
        )
        labelling = replace(self.labelling, grouping=criteria.grouping, priors=criteria.priors)
        labelling = replace(labelling, has_negatives=not (self.classes or criteria.unmoved))
        return replace(self, rule=rule, choice=choice, labelling=labelling)

    def predict(self, data: Table | np.ndarray) -> list[Label]:
        return self.predict_with_warnings(data)[0]

    def predict_with_warnings(self, data: Table | np.ndarray) -> tuple[list[Label], list[str]]:
        """A class, an action or a number for each row, and what was odd about the rows."""
        table = self._table(data)
        x, warnings = self.encoder.read(table)
        if not len(x):
            return [], warnings
        decisions, rule_warnings = self.decide(x, table.column)
        if self.classes is None:
            return decisions.tolist(), warnings + rule_warnings
        labels = [*self.classes.labels, *(self.rule.actions if self.rule else ())]
        return [labels[k] for k in decisions.tolist()], warnings + rule_warnings

    def decide(self, x: np.ndarray, columns: ColumnReader) -> tuple[np.ndarray, list[str]]:
        """The decisions or numbers (N,) for encoded rows (N, width), and the rule's warnings."""
        if self.rule is None and self.classes is None:
            return self.outputs_of(x), []
        if self.rule is None:
            return np.concatenate([batch.argmax(axis=1) for batch in self._batches(x)]), []
        return self.rule.decide_rows(self._batches(x), columns)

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
        return table_of_array(data, self.features) if isinstance(data, np.ndarray | list) else data
