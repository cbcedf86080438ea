"""Where a selection's limits are enforced."""

from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from skerry_engine.decisions.candidates import Candidates, Some
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.classification import Precision, PredictedShare
from skerry_engine.metrics.groups import Gap, InGroup, gap_in, in_group
from skerry_engine.metrics.pairs import CellRate
from skerry_schema.base import Label
from skerry_schema.errors import Refusal
from skerry_schema.selections import Limit, LimitReport, Side

_MOST_CONSTRAINTS = 400
_ROUNDING = 1e-12
# The best of many points that meet a bound has often met it by luck, so such a point is held to
# this much less of the chance of error.
_ADJUSTMENT = 4
_NEAR_POINTS = 2_000  # when nothing is feasible, bounds are worked out for this many


@dataclass(frozen=True, eq=False)
class Constraint:
    """One limit's `min`, `max` or `max_gap`, for one class or group if it is for each."""

    number: int  # of the limit in the request
    metric: Metric
    threshold: float
    side: Side
    label: Label | None = None  # the class, under `each_class`
    waived_for: int | None = None  # it holds for a rule that never gives this class
    is_on_an_action: bool = False  # it counts the rows that get one

    @property
    def group(self) -> int | None:
        return self.metric.group if isinstance(self.metric, InGroup) else None

    @property
    def group_name(self) -> str | None:
        return self.metric.group_name if isinstance(self.metric, InGroup) else None

    def is_waived(self, points: Candidates) -> np.ndarray:
        """(n,)."""
        if self.waived_for is None:
            return np.zeros(len(points), bool)
        return points.rules_out(self.waived_for, self.group)

    @property
    def is_max(self) -> bool:
        return self.side != "min"

    @property
    def limited(self) -> Metric:
        """The metric, whichever group this constraint is for."""
        return self.metric.metric if isinstance(self.metric, InGroup) else self.metric

    @property
    def is_fact(self) -> bool:
        """Whether it is on the model's size, which no rows can change."""
        return self.metric.task is None

    @property
    def always_holds(self) -> bool:
        return self.metric.is_share and self.threshold == self.is_max

    def holds_back(self, way: int) -> bool:
        """Whether it breaks once a regression's predictions rise (1) or fall (−1) far enough."""
        metric = self.limited
        if self.always_holds or isinstance(metric, Gap) or metric.task is None:
            return False
        if metric.side:
            return (metric.side == way) == self.is_max
        return self.is_max and metric.direction == "min"

    def at(self, threshold: float) -> "Constraint":
        return replace(self, threshold=threshold)

    @property
    def is_on_a_share(self) -> bool:
        """Whether it limits a share of the rows."""
        return self.metric.is_share and self.metric.limit_takes_confidence

    @property
    def is_uncertain(self) -> bool:
        """Whether it is held to a confidence bound, as the sampling of rows could break it."""
        return self.metric.limit_takes_confidence and not self.always_holds

    def tested(self, points: Candidates, alpha: float | None) -> np.ndarray:
        """(n,): the figure that is compared with the threshold. With no `alpha`, the estimate."""
        if alpha is None or not self.is_uncertain:
            return points.values(self.metric)
        return points.bounds(self.metric, alpha, upper=self.is_max)

    def violation(self, points: Candidates, alpha: float | None) -> np.ndarray:
        """(n,): how far past the threshold each point is, and 1 where the figure is undefined."""
        past = (self.tested(points, alpha) - self.threshold) * (1 if self.is_max else -1)
        if not self.is_on_a_share:
            past /= abs(self.threshold) or 1
        past = np.where(np.isnan(past), 1, past - _ROUNDING)
        return past if self.waived_for is None else np.where(self.is_waived(points), -1, past)


class Constraints:
    """All of a selection's limits, each with the metric that it names, at a joint confidence.

    `metrics` has each limit's by class, or under None if it is not for each class.
    """

    def __init__(
        self,
        limits: list[Limit],
        metrics: list[dict[Label | None, Metric]],
        confidence: float | None,
        groups: list[str],
        n_classes: int,
    ) -> None:
        self.limits, self.confidence = limits, confidence
        by_limit = [
            [_constraints_of(n, limit, *each, groups, n_classes) for each in named.items()]
            for n, (limit, named) in enumerate(zip(limits, metrics, strict=True))
        ]
        self.all = [constraint for by_class in by_limit for own in by_class for constraint in own]
        # Each class has the confidence on its own, so only one of them counts.
        jointly = [constraint for by_class in by_limit for constraint in by_class[0]]
        if len(jointly) > _MOST_CONSTRAINTS:
            detail = (
                f"These limits are {len(jointly):,} bounds, counting one in each group, and the "
                f"most is {_MOST_CONSTRAINTS}. Give fewer limits, or fewer groups."
            )
            raise Refusal("limit_exceeded", detail, "limits")
        # Those that another decision rule could meet, and those that take another model.
        self.on_rule = [c for c in self.all if c.metric.follows_rule]
        self.on_model = [c for c in self.all if not c.metric.follows_rule]
        # Bonferroni's split of the chance of error, so that the limits hold together.
        uncertain = sum(constraint.is_uncertain for constraint in jointly)
        self.alpha = (1 - confidence) / uncertain if confidence and uncertain else None

    def feasible(self, points: Some, *, adjusted: bool = False) -> Some | None:
        """The points that meet every limit, if any. `adjusted` is for a choice among many."""
        return self._meeting(points, self.all, adjusted)

    def feasible_rules(self, points: Some, *, adjusted: bool = False) -> Some | None:
        """The same, for the limits that a decision rule can change."""
        return self._meeting(points, self.on_rule, adjusted)

    def feasible_models(self, points: Some) -> Some | None:
        """The points that meet the limits that no decision rule could change, if any."""
        return _passing(points, self.on_model, self.alpha)

    def nearest(self, points: Some) -> tuple[float, Some]:
        """The least total violation among the points, and the point that has it."""
        if len(points) > _NEAR_POINTS:
            estimated = total_violation(self.all, points, None)
            points = points.take(np.argpartition(estimated, _NEAR_POINTS)[:_NEAR_POINTS])
        totals = total_violation(self.all, points, self.alpha)
        return float(totals.min()), points.at(totals.argmin())

    def tightest(self, point: Candidates) -> list[Constraint]:
        """For each limit, the constraint that the point is nearest to breaking."""
        ranked = sorted(self.all, key=lambda c: c.violation(point, self.alpha)[0])
        worst = {constraint.number: constraint for constraint in ranked}
        return [worst[number] for number in sorted(worst)]

    def reports(self, point: Candidates) -> list[LimitReport]:
        return [
            LimitReport(
                limit=self.limits[constraint.number],
                figure=constraint.limited.phrase,
                group=constraint.group_name,
                label=constraint.label,
                is_fact=constraint.is_fact,
                value=defined(point.values(constraint.metric)[0]),
                bound=defined(constraint.tested(point, self.alpha)[0]),
                met=bool(constraint.violation(point, self.alpha)[0] <= 0),
            )
            for constraint in self.tightest(point)
        ]

    def _meeting(self, points: Some, constraints: list[Constraint], adjusted: bool) -> Some | None:
        alpha = self.alpha and self.alpha / (_ADJUSTMENT if adjusted else 1)
        quick = [c for c in constraints if _has_quick_bounds(c, points)]
        slow = [c for c in constraints if not _has_quick_bounds(c, points)]
        # A point whose estimate fails has a bound that fails too, so slow bounds are computed
        # only for the points that are left.
        left = _passing(_passing(points, quick, alpha), slow, None)
        return left if alpha is None else _passing(left, slow, alpha)


def total_violation(
    constraints: list[Constraint], points: Candidates, alpha: float | None
) -> np.ndarray:
    """(n,): 0 for a point that meets them all."""
    return sum((c.violation(points, alpha).clip(min=0) for c in constraints), np.zeros(len(points)))


def _constraints_of(
    number: int,
    limit: Limit,
    label: Label | None,
    metric: Metric,
    groups: list[str],
    n_classes: int,
) -> list[Constraint]:
    decision = metric.decision if isinstance(metric, CellRate) else metric.given
    is_on_an_action = isinstance(metric, CellRate | PredictedShare) and decision >= n_classes
    waived_for = metric.given if limit.each_class and isinstance(metric, Precision) else None
    constraints = []
    for side in get_args(Side):
        if (threshold := getattr(limit, side)) is None:
            continue
        field, limited = f"limits.{number}.{side}", [metric]
        if side == "max_gap":
            limited = [gap_in(_groupable(metric, groups, field))]
        elif limit.each_group:
            inner = _groupable(metric, groups, f"limits.{number}.each_group")
            limited = [in_group(inner, g, name) for g, name in enumerate(groups)]
        constraints += [
            Constraint(number, each, threshold, side, label, waived_for, is_on_an_action)
            for each in limited
        ]
        if constraints[-1].is_on_a_share and not 0 <= threshold <= 1:
            detail = (
                f"A limit on {metric.phrase} is a share from 0 to 1, as 0.02 for 2%, "
                f"not {threshold:g}."
            )
            raise Refusal("invalid_request", detail, field)
        if isinstance(metric, Gap) and side == "min":
            raise Refusal("invalid_request", "A gap can be limited only from above.", field)
    return constraints


def _groupable(metric: Metric, groups: list[str], field: str) -> Metric:
    option = field.rpartition(".")[2]
    if not groups:
        raise Refusal(
            "invalid_request", f"`{option}` needs groups. Name their column in `by`.", field
        )
    if not metric.follows_rule or isinstance(metric, Gap):
        detail = (
            f"`{option}` is for figures of the confusion matrix, and for a regression's cost and "
            f"signed figures, such as 'under_share'. It is not for {metric.phrase}."
        )
        raise Refusal("unsupported_combination", detail, field)
    return metric


def _has_quick_bounds(constraint: Constraint, points: Candidates) -> bool:
    if isinstance(metric := constraint.metric, ConfusionMetric):
        return metric.has_quick_bounds(points.confusions())
    return not constraint.is_uncertain


def _passing(
    points: Some | None, constraints: list[Constraint], alpha: float | None
) -> Some | None:
    if points is None:
        return None
    kept = np.ones(len(points), bool)
    for constraint in constraints:
        kept &= constraint.violation(points, alpha) <= 0
        if not kept.any():
            return None
        if kept.sum() < len(kept) / 2:  # copying the points costs as much as a few more passes
            points = points.take(np.flatnonzero(kept))
            kept = np.ones(len(points), bool)
    return points if kept.all() else points.take(np.flatnonzero(kept))


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
