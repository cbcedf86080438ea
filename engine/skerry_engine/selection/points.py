"""The three kinds of operating point: a stored member, an ensemble, and a model under new costs."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from skerry_engine.decisions.candidates import Candidates, Counted, Rules, Shifted
from skerry_engine.decisions.feasible import FeasibleSet
from skerry_engine.decisions.rules import Rule
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.selection.front import Front
from skerry_engine.selection.sizes import sizes_of


@dataclass(frozen=True, eq=False)
class Points(Candidates):
    """n operating points on one front or near it."""

    front: Front

    @property
    @abstractmethod
    def members(self) -> np.ndarray:
        """(n,): the member whose model each point uses, or the first of its ensemble."""

    @property
    def ensemble(self) -> list[int] | None:
        """The members whose outputs are averaged, if these points are of an ensemble."""
        return None

    @property
    def sources(self) -> list[int]:
        """The members whose models the first point predicts with."""
        return self.ensemble or [int(self.members[0])]

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().values(metric)
        if self.ensemble:
            return np.full(len(self), metric.score(self._decided()))
        if metric in self.front.further_sizes:
            return sizes_of(self.front.outcome, self.members, metric)
        if metric not in self.front.problem.objectives:
            return np.array([metric.score(self.at(at)._decided()) for at in range(len(self))])
        return self.front.points[self.members, self.front.problem.objectives.index(metric)]

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        """A metric that has no interval is its own bound."""
        if isinstance(metric, ConfusionMetric):
            return super().bounds(metric, alpha, upper=upper)
        bounds = self.values(metric).astype(np.float64)
        for member, first in zip(*np.unique(self.members, return_index=True), strict=True):
            if interval := metric.interval(self.at(first)._decided(), alpha):
                bounds[self.members == member] = interval[upper]
        return bounds

    def objective(self, column: int, *, with_priors: bool = True) -> np.ndarray:
        """(n,): one of the front's objectives, in its natural sign, and 0 where it is undefined."""
        if not isinstance(metric := self.front.problem.objectives[column], ConfusionMetric):
            return self.values(metric)
        confusions = self.confusions()
        if not with_priors:
            confusions = replace(confusions, classes=replace(confusions.classes, priors=None))
        return np.nan_to_num(metric.values(confusions))

    def minimised(self, *, with_priors: bool = True) -> np.ndarray:
        """(n, n_objectives): all of the front's objectives, each to be made small."""
        problem = self.front.problem
        if self.front.objectives_are_rates:
            return problem.minimised(self.confusions().errors)
        columns = [self.objective(i, with_priors=with_priors) for i in range(len(problem.signs))]
        return np.column_stack(columns) * problem.signs

    def validation_loss(self) -> np.ndarray:
        """(n,): what `best_validation` ranks by."""
        return self.front.validation_loss(self.members, None)

    def scored(self) -> Predictions:
        return self.front.predictions(self.sources, "search")

    def _decided(self) -> Predictions:
        """The first point's outputs, on a regression's floor if it has one."""
        scored, floor = self.scored(), self.front.criteria.unmoved
        return (
            replace(scored, outputs=floor.decide(scored.outputs, None, None)) if floor else scored
        )

    def under(self, rules: Rules | Counted | Shifted) -> Any:
        return Solved(self.front, self, rules)

    def has_outputs(self) -> np.ndarray:
        model_index = self.front.outcome.members.model_index
        return np.isin(model_index[self.members], model_index[self.front.shortlist], kind="table")


@dataclass(frozen=True, eq=False)
class Members(Points):
    """Members of the front, as they are stored."""

    indices: np.ndarray

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def members(self) -> np.ndarray:
        return self.indices

    @property
    def costs(self) -> np.ndarray | None:
        costs = self.front.costs_of(self.indices[:1])
        return None if costs is None else costs[None]

    def take(self, chosen: np.ndarray) -> "Members":
        return Members(self.front, self.indices[chosen])

    def confusions(self) -> Confusions:
        return self._confusions

    def objective(self, column: int, *, with_priors: bool = True) -> np.ndarray:
        is_reweighted = with_priors and self.front.criteria.targets.priors is not None
        if self.front.objectives_are_rates or is_reweighted:
            return super().objective(column, with_priors=with_priors)
        return self.front.points[self.indices, column]

    def minimised(self, *, with_priors: bool = True) -> np.ndarray:
        if self.front.objectives_are_rates:
            return self.front.problem.minimised(self.front.points[self.indices])
        return super().minimised(with_priors=with_priors)

    @cached_property
    def _confusions(self) -> Confusions:
        return self.front.confusions_of(self.indices)


@dataclass(frozen=True, eq=False)
class Ensemble(Points):
    """One point: the mean of some members' outputs, under their mean costs if they have any."""

    averaged: list[int]

    def __len__(self) -> int:
        return 1

    @property
    def members(self) -> np.ndarray:
        return np.array(self.averaged[:1])

    @property
    def ensemble(self) -> list[int]:
        return self.averaged

    @property
    def costs(self) -> np.ndarray | None:
        costs = self.front.costs_of(np.array(self.averaged))
        if costs is None:
            return None
        return (costs / costs.sum(axis=1, keepdims=True)).mean(axis=0)[None, None]

    def take(self, chosen: np.ndarray) -> "Ensemble":
        return self

    def confusions(self) -> Confusions:
        return self._confusions

    @cached_property
    def _confusions(self) -> Confusions:
        return self.front.count(self.averaged, self.costs)


@dataclass(frozen=True, eq=False)
class Solved(Points):
    """One member's model, or an ensemble, under rules that the solver has found."""

    model: Points
    rules: Rules | Counted | Shifted

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def members(self) -> np.ndarray:
        return np.full(len(self), self.model.members[0])

    @property
    def ensemble(self) -> list[int] | None:
        return self.model.ensemble

    @property
    def costs(self) -> np.ndarray | None:
        return self.rules.costs

    @property
    def rule(self) -> Rule | None:
        return self.rules.rule

    def rules_out(self, k: int, group: int | None) -> np.ndarray:
        return self.rules.rules_out(k, group)

    def take(self, chosen: np.ndarray) -> "Solved":
        return Solved(self.front, self.model, self.rules.take(chosen))

    def confusions(self) -> Confusions:
        return self.rules.confusions()

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(self.rules, Shifted):
            return self.rules.values(metric)
        return super().values(metric)

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        if isinstance(self.rules, Shifted):
            return self.rules.bounds(metric, alpha, upper=upper)
        return super().bounds(metric, alpha, upper=upper)

    def validation_loss(self) -> np.ndarray:
        if isinstance(self.rules, Shifted):
            return super().validation_loss()
        assert isinstance(self.rules, Rules)  # only they are ranked
        return self.front.validation_loss(self.members, self.rules.all_costs)


def feasible_set(front: Front) -> FeasibleSet[Points]:
    """A front's best models and its stored members, for a method to choose among."""
    models, members = Members(front, front.shortlist), Members(front, np.arange(len(front.points)))
    is_surface = front.objectives_are_rates
    # One model's ROC curve is ordered, so only its last feasible point is ever in question.
    is_crowded = len(front.outcome.members.models) > 1 or len(front.problem.objectives) > 2
    return FeasibleSet(
        front.criteria, models, members, front.offers_members, is_surface, is_surface and is_crowded
    )
