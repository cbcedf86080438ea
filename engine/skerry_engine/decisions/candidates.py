"""Sets of operating points, as the constraints see them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

import numpy as np

from skerry_engine.decisions.rules import MarginRule, Rule, ThresholdRule
from skerry_engine.kernels.bayes_rule import decide_many
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.bounds import Interval
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.groups import InGroup
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_schema.base import Estimate


class Candidates(ABC):
    """n operating points on the rows that the choice is made on."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, chosen: np.ndarray) -> Self:
        """The points at these positions, of which there is at least one."""

    @abstractmethod
    def confusions(self) -> Confusions: ...

    @property
    def costs(self) -> np.ndarray | None:
        """The first point's costs (G, T, n_cells), unless it predicts a number or by argmax."""
        return None

    @property
    def rule(self) -> Rule | None:
        """The first point's rule, if that is not given by `costs`."""
        return None

    def rules_out(self, k: int, group: int | None) -> np.ndarray:
        """(n,): whether each point's rule can never give class k, in that group or else in any."""
        return np.zeros(len(self), bool)

    def scored(self) -> Predictions:
        """The outputs of the first point's model on these rows."""
        raise NotImplementedError

    def under(self, rules: "Rules | Counted | Shifted") -> Self:
        """The first point's model under these rules."""
        raise NotImplementedError

    def has_outputs(self) -> np.ndarray:
        """(n,): whether each point's `scored` is at hand, with no need to fit its model again."""
        return np.ones(len(self), bool)

    def values(self, metric: Metric) -> np.ndarray:
        """(n,) estimates. Subclasses that know their models add the other kinds of metric."""
        assert isinstance(metric, ConfusionMetric)
        return metric.values(self.confusions())

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        """(n,) one-sided confidence bounds."""
        assert isinstance(metric, ConfusionMetric)
        return metric.bounds(self.confusions(), alpha, upper=upper)

    def at(self, position: int | np.integer) -> Self:
        return self.take(np.array([position]))

    def best(self, aim: Metric) -> Self:
        return self.at(losses(self, aim).argmin())


Some = TypeVar("Some", bound=Candidates)


@dataclass(frozen=True)
class Rules(Candidates):
    """n decision rules on one model's probabilities, with what each of them gives."""

    all_costs: np.ndarray  # (n, G, T, n_cells), as in `CostMatrixRule`
    counted: Confusions

    @classmethod
    def concatenate(cls, parts: "list[Rules]") -> "Rules":
        costs = np.concatenate([part.all_costs for part in parts])
        return cls(costs, Confusions.concatenate([part.counted for part in parts]))

    def __len__(self) -> int:
        return len(self.all_costs)

    @property
    def costs(self) -> np.ndarray:
        return self.all_costs[0]

    def take(self, chosen: np.ndarray) -> "Rules":
        return Rules(self.all_costs[chosen], self.counted.take(chosen))

    def confusions(self) -> Confusions:
        return self.counted


@dataclass(frozen=True)
class Counted(Candidates):
    """n threshold rules on one model's probabilities, with what each of them gives."""

    shared: ThresholdRule  # what they have in common: all but the thresholds
    thresholds: np.ndarray  # (n, 1 or G + 1, Q)
    counted: Confusions

    def __len__(self) -> int:
        return len(self.thresholds)

    @property
    def rule(self) -> ThresholdRule:
        return replace(self.shared, thresholds=self.thresholds[0])

    def rules_out(self, k: int, group: int | None) -> np.ndarray:
        is_out = np.isinf(self.thresholds[:, :, k])
        if group is not None and self.shared.grouping:
            return is_out[:, group]
        return np.all(is_out, axis=1)

    def take(self, chosen: np.ndarray) -> "Counted":
        return Counted(self.shared, self.thresholds[chosen], self.counted.take(chosen))

    def confusions(self) -> Confusions:
        return self.counted


@dataclass(frozen=True)
class Observed(Candidates):
    """One operating point on the rows of any split."""

    targets: Targets
    confusion: Confusions | None  # None for a regression
    predictions: Predictions | None = None  # only metrics of the outputs need them
    decisions: np.ndarray | None = None  # (N,)
    applied: Rule | None = None

    @classmethod
    def of(cls, predictions: Predictions, targets: Targets, rule: Rule | None) -> "Observed":
        """A model under a rule, on targets that have the amounts and the groups which it reads."""
        predictions = replace(predictions, targets=targets)
        if targets.layout is None:
            if rule:
                moved = rule.decide(predictions.outputs, targets.amounts, targets.groups)
                predictions = replace(predictions, outputs=moved)
            return cls(targets, None, predictions, applied=rule)

        def decide(outputs: np.ndarray, rows: Targets) -> np.ndarray:
            return (
                rule.decide(outputs, rows.amounts, rows.groups) if rule else outputs.argmax(axis=1)
            )

        decisions, refit = decide(predictions.outputs, targets), predictions.refit
        again = (refit, decide(refit.outputs, targets.take(refit.rows))) if refit else None
        return cls(targets, targets.confusions(decisions, again), predictions, decisions, rule)

    def __len__(self) -> int:
        return 1

    def rules_out(self, k: int, group: int | None) -> np.ndarray:
        if not isinstance(self.applied, ThresholdRule):
            return super().rules_out(k, group)
        alone = Counted(self.applied, self.applied.thresholds[None], self.confusions())
        return alone.rules_out(k, group)

    def take(self, chosen: np.ndarray) -> "Observed":
        return self

    def confusions(self) -> Confusions:
        assert self.confusion is not None
        return self.confusion

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().values(metric)
        return np.array([self.estimate(metric).value], np.float64)

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        """NaN for a metric that has no interval."""
        if isinstance(metric, ConfusionMetric):
            return super().bounds(metric, alpha, upper=upper)
        interval = self.predictions and metric.interval(self.predictions, alpha)
        return np.array([interval[upper] if interval else np.nan])

    def estimate(self, metric: Metric) -> Estimate:
        if isinstance(metric, ConfusionMetric):
            return metric.estimate_from(self.confusions())
        assert self.predictions is not None
        return metric.estimate(self.predictions) if len(self.targets.y) else Estimate.exact(None)

    def of_group(self, group: int) -> "Observed":
        assert self.predictions is not None
        predictions, chosen = self.predictions.of_group(group), self.targets.groups == group
        confusion = self.confusion.groups[group] if self.confusion else None
        decisions = None if self.decisions is None else self.decisions[chosen]
        return Observed(predictions.targets, confusion, predictions, decisions)


@dataclass(frozen=True, eq=False)
class _Shift:
    """A regression model under one rule, with the figures that have been worked out for it."""

    model: Predictions
    rule: MarginRule
    known: dict[tuple[Metric, float | None], Interval] = field(default_factory=dict)

    def figure(self, metric: Metric, alpha: float | None) -> Interval:
        """The two bounds or, with no `alpha`, the value twice. NaN for what is undefined."""
        if (metric, alpha) not in self.known:
            model, inner, groups = self.model, metric, self.model.targets.groups
            if isinstance(metric, InGroup):  # the other groups' rows need not be decided
                model, inner, groups = (
                    model.of_group(metric.group),
                    metric.metric,
                    np.array([metric.group]),
                )
            moved = self.rule.decide(model.outputs, model.targets.amounts, groups)
            decided = replace(model, outputs=moved)
            self.known[metric, None] = (inner.score(decided),) * 2
            if alpha is not None:
                self.known[metric, alpha] = inner.interval(decided, alpha) or (np.nan, np.nan)
        return self.known[metric, alpha]


@dataclass(frozen=True)
class Shifted(Candidates):
    """n margin rules on one model's predictions. Their outputs are not kept, as n can be large."""

    shifts: list[_Shift]

    @classmethod
    def of(cls, model: Predictions, rule: MarginRule) -> "Shifted":
        return cls([_Shift(model, rule)])

    @classmethod
    def concatenate(cls, parts: "list[Shifted]") -> "Shifted":
        return cls([shift for part in parts for shift in part.shifts])

    def __len__(self) -> int:
        return len(self.shifts)

    @property
    def rule(self) -> MarginRule:
        return self.shifts[0].rule

    def take(self, chosen: np.ndarray) -> "Shifted":
        return Shifted([self.shifts[at] for at in chosen])

    def confusions(self) -> Confusions:
        raise NotImplementedError

    def values(self, metric: Metric) -> np.ndarray:
        return np.array([shift.figure(metric, None)[0] for shift in self.shifts], np.float64)

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        return np.array([shift.figure(metric, alpha)[upper] for shift in self.shifts], np.float64)


@dataclass(frozen=True, eq=False)
class Tried(Candidates):
    """A model with no front: as it is, or under some rules."""

    model: Observed
    rules: Rules | Counted | Shifted | None = None

    def __len__(self) -> int:
        return len(self.rules or self.model)

    @property
    def costs(self) -> np.ndarray | None:
        return (self.rules or self.model).costs

    @property
    def rule(self) -> Rule | None:
        return (self.rules or self.model).rule

    def rules_out(self, k: int, group: int | None) -> np.ndarray:
        return (self.rules or self.model).rules_out(k, group)

    def take(self, chosen: np.ndarray) -> "Tried":
        return Tried(self.model, self.rules and self.rules.take(chosen))

    def confusions(self) -> Confusions:
        return (self.rules or self.model).confusions()

    def scored(self) -> Predictions:
        assert self.model.predictions is not None
        return self.model.predictions

    def under(self, rules: Rules | Counted | Shifted) -> "Tried":
        return Tried(self.model, rules)

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().values(metric)
        if isinstance(self.rules, Shifted):
            return self.rules.values(metric)
        return self.model.values(metric).repeat(len(self))

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().bounds(metric, alpha, upper=upper)
        if isinstance(self.rules, Shifted):
            return self.rules.bounds(metric, alpha, upper=upper)
        return self.model.bounds(metric, alpha, upper=upper).repeat(len(self))


def decide_rows(
    probabilities: np.ndarray, targets: Targets, costs: np.ndarray | None
) -> np.ndarray:
    """(N, n): the decisions on these rows under n rules' costs (n, G, T, n_cells). With no costs,
    the most probable class."""
    if costs is None:
        return probabilities.argmax(axis=1)[:, None]
    return decide_many(probabilities, costs, targets.amounts, targets.groups)


def losses(points: Candidates, metric: Metric) -> np.ndarray:
    """(n,): the metric with the sign that is minimised, and infinite where it is undefined."""
    values = points.values(metric) * (1 if metric.direction == "min" else -1)
    return np.where(np.isnan(values), np.inf, values)
