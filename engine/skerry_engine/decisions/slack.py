"""Limits that do not bind, and the aim that would use up their room."""

import numpy as np

from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.solve import Solution
from skerry_engine.metrics import classification
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.pairs import CellRate, ClassError
from skerry_schema.selections import FigureName, LimitReport

_ROOM = 0.2  # of what a limit allows: with this much left over, it is another limit that binds


def with_slack(reports: list[LimitReport], chosen: Solution, free: Solution) -> list[LimitReport]:
    """The reports with `binds` and `used_up_by`, given the choice `free` that has no limits."""
    constraints, marked = chosen.criteria.constraints, []
    costs_nothing = chosen.value == free.value
    for report, constraint in zip(reports, constraints.tightest(chosen.point), strict=True):
        allowed = constraint.threshold if constraint.is_max else 1 - constraint.threshold
        room = -constraint.violation(chosen.point, constraints.alpha)[0]
        # A limit that stands at a cliff has room too, so room alone proves nothing.
        is_idle = costs_nothing or (
            len(reports) > 1
            and room > _ROOM * (allowed if constraint.is_on_a_share else 1)
            and constraint.metric is constraint.limited
            and constraint.metric.is_share
            and constraint.violation(free.point, None)[0] <= 0
        )
        aim = _opposite_aim(constraint, chosen) if is_idle else None
        marked.append(report.model_copy(update={"binds": not is_idle, "used_up_by": aim}))
    return marked


def slack_sentences(reports: list[LimitReport]) -> list[str]:
    idle = [report for report in reports if report.binds is False]
    if len(idle) > 3:
        return [f"{len(idle)} of the limits do not bind: see each one's `used_up_by`."]
    return [
        f"The limit on {each.figure} does not bind."
        + (
            f" The aim {each.used_up_by.model_dump_json(exclude_none=True)} would use it up."
            if each.used_up_by
            else ""
        )
        for each in idle
    ]


def _opposite_aim(constraint: Constraint, chosen: Solution) -> FigureName | None:
    """A figure that gains as the limited one moves towards its threshold, if the rule moves it."""
    metric, classes = constraint.limited, chosen.criteria.classes
    if classes is None or not isinstance(metric, ConfusionMetric):
        return None
    k = metric.true if isinstance(metric, CellRate) else metric.given
    if k is not None and k >= len(classes):  # the share of an action
        return FigureName(objective="error_rate")
    counts = chosen.point.confusions().matrices()[0][:, : len(classes)]
    name, is_out = "recall", np.isin(np.arange(len(classes)), chosen.criteria.never)
    if isinstance(metric, CellRate) and k != metric.decision < len(classes):
        k = metric.decision
    elif isinstance(metric, CellRate | ClassError | classification.Recall):
        k = np.argmax(np.where(is_out | (np.arange(len(classes)) == k), -1, counts[:, k]))
    elif isinstance(metric, classification.PredictedShare) and not constraint.is_max:
        name = "precision"
    elif k is None:  # a figure of all the classes is traded for the one that is found least
        k = np.argmin(counts.diagonal() / counts.sum(axis=1).clip(min=1e-300) + 2 * is_out)
    return FigureName.model_validate({"objective": name, "class": classes.labels[k]})
