"""Which columns matter most: permutation importance, on rows that the model was not fitted on."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skerry_engine.auditing.criteria import kept_criteria
from skerry_engine.auditing.rows import LabelledRows
from skerry_engine.decisions.candidates import Observed
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.models.predictor import Predictor

_MOST_REPEATS = 5
_FEWEST_ROWS, _MOST_ROWS = 100, 2_000
_BUDGET = 250_000  # rows predicted in all, which the fewest rows of a wide table may pass
_WORK_BUDGET = 5e10  # likewise, in the `work` of those rows: a few seconds
_MOST_WORK = 4 * _WORK_BUDGET  # for one shuffle of the fewest rows
_LEAST_PROBABILITY = 1e-6  # so that one confident mistake does not decide the order
_Z_95 = 1.96


@dataclass(frozen=True)
class Importance:
    """What shuffling a column among the rows does."""

    columns: list[str]  # one, or all of a `scores` model's, which mean nothing apart
    loss: float  # the rise in log loss, or in a regression's mean absolute error
    margin: float  # of its 95% interval, over the rows
    changed: float | None  # the share of decisions that change; None for a regression


class Effort(NamedTuple):
    rows: int
    repeats: int  # of each column's shuffle


def permutation_importance(
    predictor: Predictor, rows: LabelledRows
) -> tuple[list[Importance], Effort] | None:
    """The columns, those of the rule too, most important first; None if that takes too long."""
    rng, encoder, rule = np.random.default_rng(0), predictor.encoder, predictor.rule
    units = [encoder.features] if encoder.scores else [[name] for name in encoder.features]
    units += [[name] for name in predictor.features if name not in encoder.features]
    work = sum(model.family.work(model.state) for model in predictor.models)
    if (effort := affordable_effort(len(rows.x), len(units), work)) is None:
        return None
    sample = rng.permutation(len(rows.x))[: effort.rows]
    whole = kept_criteria(predictor, rows)[0].reported
    x, targets = rows.x[sample], whole.take(sample)

    def observe(x: np.ndarray, targets: Targets) -> Observed:
        predictions = Predictions(targets, predictor.outputs_of(x))
        return Observed.of(predictions, targets, rule)

    before = observe(x, targets)
    found = []
    for unit in units:
        orders = (rng.permutation(len(x)) for _ in range(effort.repeats))
        after = [observe(*_shuffled(predictor, unit, x, targets, order)) for order in orders]
        found.append(_importance(unit, before, after))
    return sorted(found, key=lambda each: (-each.loss, -(each.changed or 0))), effort


def affordable_effort(n_rows: int, n_units: int, work: float) -> Effort | None:
    """For a model that takes `work` for a row. Rows are given up first, and then repeats."""
    fewest = min(n_rows, _FEWEST_ROWS)
    if fewest * n_units * work > _MOST_WORK:
        return None
    by_work = int(_WORK_BUDGET / max(work, 1)) // n_units
    rows = max(fewest, min(n_rows, _MOST_ROWS, min(_BUDGET // n_units, by_work) // _MOST_REPEATS))
    return Effort(rows, max(1, min(_MOST_REPEATS, by_work // rows)))


def _shuffled(
    predictor: Predictor, unit: list[str], x: np.ndarray, targets: Targets, order: np.ndarray
) -> tuple[np.ndarray, Targets]:
    """With these columns in that order, wherever the models and the rule read them."""
    encoder, rule, moved = predictor.encoder, predictor.rule, targets.take(order)
    x = np.where(np.isin(encoder.features, unit)[encoder.owner], x[order], x)
    if rule and targets.amounts is not None and moved.amounts is not None:
        amounts = np.where(np.isin(rule.amounts, unit), moved.amounts, targets.amounts)
        targets = replace(targets, amounts=amounts)
    if rule and rule.grouping and set(rule.grouping.columns) & set(unit):
        targets = replace(targets, groups=moved.groups)
    return x, targets


def _importance(unit: list[str], before: Observed, after: list[Observed]) -> Importance:
    shares = before.targets.terms[:, 0] / before.targets.terms[:, 0].sum()
    rises = np.mean([_losses(each) - _losses(before) for each in after], axis=0)
    rise, changed = shares @ rises, None
    if before.decisions is not None:
        changed = float(np.mean([shares @ (each.decisions != before.decisions) for each in after]))
    margin = _Z_95 * np.linalg.norm(shares * (rises - rise))
    return Importance(unit, float(rise), float(margin), changed)


def _losses(observed: Observed) -> np.ndarray:
    """(N,)."""
    predictions = observed.predictions
    assert predictions is not None
    if observed.decisions is None:
        return predictions.errors
    of_truth = np.take_along_axis(predictions.outputs, predictions.y[:, None], axis=1)[:, 0]
    return -np.log(of_truth.astype(np.float64).clip(min=_LEAST_PROBABILITY))
