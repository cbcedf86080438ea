"""Whether the parts of a model from a file fit together. Compiled code takes that on trust."""

import math

import numpy as np

from skerry_engine.data.columns import ArrayColumn
from skerry_engine.data.encoder import Encoder, table_of_array
from skerry_engine.decisions.rules import MarginRule, Rule
from skerry_engine.families.base import are_indices
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor

# A file needs few bytes to name these, and they take memory by their product.
_MOST_CLASSES, _MOST_COMBINATIONS = 2_000, 2**24
_ANY_SCORE = 1e-5  # which every type of score can have


def is_sound(predictor: Predictor) -> bool:
    """Checks the shapes, and then predicts a row. Parts that don't fit may also raise anything."""
    n_classes = None if predictor.classes is None else len(predictor.classes)
    x = _encoded_row(predictor.encoder)
    if not predictor.models or (n_classes or 0) > _MOST_CLASSES:
        return False
    if not all(_fit_is_sound(model, x.shape[1], n_classes) for model in predictor.models):
        return False
    outputs = predictor.outputs_of(x)
    if outputs.shape != ((1,) if n_classes is None else (1, n_classes)):
        return False
    rule = predictor.rule
    return bool(np.isfinite(outputs).all()) and (rule is None or _rule_is_sound(rule, outputs))


def _encoded_row(encoder: Encoder) -> np.ndarray:
    """(1, width)."""
    if encoder.scores is not None:
        return encoder.encode([ArrayColumn(n, np.array([_ANY_SCORE])) for n in encoder.features])
    return encoder.transform(table_of_array([[None] * len(encoder.features)], encoder.features))


def _fit_is_sound(model: Fitted, width: int, n_classes: int | None) -> bool:
    columns = np.arange(width) if model.columns is None else model.columns
    return (
        model.family.n_classes == n_classes
        and model.calibration.shape in ((0,), (1 + (n_classes or 0),))
        and columns.ndim == 1
        and are_indices(columns, width)
        and model.family.is_sound(model.state, len(columns))
    )


def _rule_is_sound(rule: Rule, outputs: np.ndarray) -> bool:
    n_classes, groups = outputs.shape[1] if outputs.ndim == 2 else 0, None
    if isinstance(rule, MarginRule) != (n_classes == 0):
        return False
    if rule.grouping:
        if math.prod(len(part) + 1 for part in rule.grouping.parts) > _MOST_COMBINATIONS:
            return False
        groups = rule.grouping.table.ravel()[-1:]  # the unseen one, which is the last
    rule.describe(n_classes, None)  # which pairs its arrays with its groups, amounts and classes
    amounts = np.ones((1, len(rule.amounts))) if rule.amounts else None
    decisions = rule.decide(outputs, amounts, groups)
    if isinstance(rule, MarginRule):
        numbers = [rule.margins, rule.knots, rule.scales, rule.costs.ravel(), rule.steps, decisions]
        is_rising = all((np.diff(each) > 0).all() for each in (rule.knots, rule.ratios))
        return is_rising and bool(np.isfinite(np.concatenate(numbers)).all())
    return are_indices(decisions, n_classes + len(rule.actions))
