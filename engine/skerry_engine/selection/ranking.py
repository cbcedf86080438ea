"""The methods that rank the feasible points by the front's objectives."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import ClassVar

import numpy as np
from scipy.special import ndtr

from skerry_engine.archive.index import Index
from skerry_engine.decisions.feasible import FeasibleSet
from skerry_engine.decisions.solve import balanced_costs
from skerry_engine.metrics import Metric
from skerry_engine.metrics.classification import BalancedError
from skerry_engine.problems.preferences import Step, lexicographic_winner, objective_weights
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.front import Front
from skerry_engine.selection.method import Method
from skerry_engine.selection.points import Points
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from skerry_schema.specs import Priority

# Sets of feasible points, from one front or from several.
Pools = Sequence[Points]

_LEAST_GOODNESS = 1e-9  # so that weights still tell apart the points that are worst at something
_TIE = 1e-6  # rates are summed in float32


class RankingMethod(Method):
    """Gathers the feasible points of every job, and takes the best of them by some score."""

    # Its preference among rates is a cost matrix, or nearly, so solving can improve on members.
    is_like_costs: ClassVar[bool] = False

    def __init__(self, selection: Selection, feasible_sets: list[FeasibleSet[Points]]) -> None:
        super().__init__(selection, feasible_sets)
        weights = objective_weights(self.problem, selection.weights, "weights")
        if not weights.any():
            detail = "`weights` are all 0. Give some objective a weight."
            raise Refusal("invalid_request", detail, "weights")
        self.weights = weights / weights.sum()

    @abstractmethod
    def best(self, pools: Pools) -> tuple[Points, str]:
        """The best of the points, and the reason."""

    def choose(self) -> tuple[Points, str] | None:
        pools = [pool for feasible in self.feasible_sets for pool in self._pools(feasible)]
        return self.best(pools) if pools else None

    def unconstrained_costs(self, front: Front) -> np.ndarray:
        """(n_cells,): the costs that would suit the method if there were no limits."""
        return front.costs_for(self.weights)

    def may_gain_by_solving(self, feasible: FeasibleSet[Points], n_feasible: int) -> bool:
        """Whether to solve for other costs too. That can pay if the limits rule out the member
        that the method would otherwise choose."""
        if not (self.is_like_costs and feasible.is_surface):
            return False
        if n_feasible == len(feasible.members):
            return False
        best = self.best([feasible.members])[0]
        return not feasible.criteria.constraints.feasible(best, adjusted=feasible.is_crowded)

    def _pools(self, feasible: FeasibleSet[Points]) -> list[Points]:
        if feasible.criteria.has_margin:  # the method picks a model, and a margin meets the limits
            models = feasible.criteria.constraints.feasible_models(feasible.members)
            model = self.best([models or feasible.members])[0]
            return feasible.among(model) or feasible.shifted(model) or feasible.shifted()
        front, pools = feasible.members.front, feasible.stored()
        if front.classes and (not pools or self.may_gain_by_solving(feasible, len(pools[0]))):
            pools += feasible.solved(self.unconstrained_costs(front)[None])
        return pools or feasible.stored(adjusted=False)

    @property
    def scales_by_range(self) -> bool:
        """Shares are on one scale already. Among other objectives, each is scaled by its range."""
        return not all(metric.is_share for metric in self.problem.objectives)

    def normalised(self, points: Points) -> np.ndarray:
        """(n, n_objectives): from 0 at an objective's best to 1 at its worst."""
        values, (ideal, span) = points.minimised(), self._ideal_and_span
        values -= ideal
        values /= span
        return values

    def normalised_sum(self, points: Points) -> np.ndarray:
        return np.einsum("ij->i", self.normalised(points), dtype=np.float64)

    @cached_property
    def _ideal_and_span(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.scales_by_range:
            signs = self.problem.signs
            return np.minimum(signs, 0).astype(np.float32), np.ones(len(signs), np.float32)
        minimised = [feasible.members.minimised() for feasible in self.feasible_sets]
        ideal = np.min([values.min(axis=0) for values in minimised], axis=0)
        span = np.max([values.max(axis=0) for values in minimised], axis=0) - ideal
        return ideal, np.where(span > 0, span, np.inf)  # with no range, every point is the best


class Farthest(RankingMethod):
    """The point farthest from the random-allocation simplex."""

    is_like_costs = True

    def aim(self, front: Front) -> Metric:
        return BalancedError()

    def best(self, pools: Pools) -> tuple[Points, str]:
        sums = np.concatenate([pool.confusions().summed_rates() for pool in pools])
        reason = "The point farthest from guessing: its error rates have the least sum"
        return _at(pools, int(sums.argmin())), reason

    def unconstrained_costs(self, front: Front) -> np.ndarray:
        if front.objectives_are_rates:
            return super().unconstrained_costs(front)
        return balanced_costs(front.criteria)

    def may_gain_by_solving(self, feasible: FeasibleSet[Points], n_feasible: int) -> bool:
        """Members that predict the most probable class were not chosen for their rates at all."""
        is_of_rates = feasible.is_surface
        return not is_of_rates or super().may_gain_by_solving(feasible, n_feasible)


class WeightedSum(RankingMethod):
    """The largest Σ weight · goodness."""

    is_like_costs = True
    combination = "sum"

    def best(self, pools: Pools) -> tuple[Points, str]:
        scores = [np.einsum("ij,j->i", self._losses(pool), self.weights) for pool in pools]
        goodness = "which is a share to raise, or 1 less a share to lower"
        if self.scales_by_range:
            goodness = "from 0 at an objective's worst on the front to 1 at its best"
        reason = f"The largest weighted {self.combination} of goodness, {goodness}"
        return least(pools, scores, self.normalised_sum), reason

    def _losses(self, points: Points) -> np.ndarray:
        return self.normalised(points)


class WeightedProduct(WeightedSum):
    """The largest Π goodness ^ weight."""

    combination = "product"

    def _losses(self, points: Points) -> np.ndarray:
        values = self.normalised(points)
        np.subtract(1, values, out=values).clip(min=_LEAST_GOODNESS, out=values)
        return np.negative(np.log(values, out=values), out=values)


class Knee(RankingMethod):
    """With two objectives, the point farthest from the chord between the two ends."""

    is_like_costs = scales_by_range = True

    def best(self, pools: Pools) -> tuple[Points, str]:
        scores = [self.normalised_sum(pool) for pool in pools]
        point = least(pools, scores, lambda tied: self.normalised(tied).max(axis=1))
        return point, "The knee: its objectives, each scaled by its range, have the best sum"


class MostDominating(RankingMethod):
    """The point that dominates the most of a uniform sample of the search's candidates."""

    @classmethod
    def obstacle(cls, outcomes: list[Outcome]) -> str | None:
        if outcomes[0].problem.compares_objectives:
            return None
        kind = outcomes[0].spec.problem.kind
        return f"counts dominated points, and a `{kind}` job compares whole curves"

    def best(self, pools: Pools) -> tuple[Points, str]:
        outcomes = [feasible.members.front.outcome for feasible in self.feasible_sets]
        sample = np.concatenate([o.problem.minimised(o.sampled_candidates) for o in outcomes])
        flip = -1 / self.problem.units
        index = Index.over(sample * flip)
        # The candidates were scored without priors.
        counts = [
            index.count_below(p.minimised(with_priors=False) * flip, strictly=True) for p in pools
        ]
        point = least(pools, [-count for count in counts], self.normalised_sum)
        most, total = max(c.max() for c in counts), sum(o.result.candidates for o in outcomes)
        among = f"a uniform sample of {len(sample):,} of " if len(sample) < total else ""
        return (
            point,
            f"It dominates the most of {among}the {total:,} candidates evaluated: {most:,}",
        )


class Lexicographic(RankingMethod):
    """The best on the first objective, with ties passed on to the next."""

    def __init__(self, selection: Selection, feasible_sets: list[FeasibleSet[Points]]) -> None:
        super().__init__(selection, feasible_sets)
        in_order = [Priority(objective=metric.full_name) for metric in self.problem.objectives]
        self._priorities = selection.priorities or in_order
        self._columns = [self.problem.column(p.objective, "priorities") for p in self._priorities]

    def aim(self, front: Front) -> Metric:
        return front.problem.objectives[self._columns[0]]

    def best(self, pools: Pools) -> tuple[Points, str]:
        distinct = list(dict.fromkeys(self._columns))
        minimised = np.empty((sum(map(len, pools)), len(distinct) + 1), order="F")
        for place, column in enumerate(distinct):
            values = np.concatenate([pool.objective(column) for pool in pools])
            minimised[:, place] = values * self.problem.signs[column]
        minimised[:, -1] = np.concatenate([self.normalised_sum(pool) for pool in pools])

        def tolerance(priority: Priority, column: int, best: float) -> float:
            if not priority.standard_errors:
                return priority.tolerance
            leader = _at(pools, int(np.argmax(minimised[:, distinct.index(column)] == best)))
            margin = priority.standard_errors * _standard_error(leader, column)
            return max(priority.tolerance, margin)

        steps: list[Step] = [
            (distinct.index(column), partial(tolerance, priority, column))
            for priority, column in zip(self._priorities, self._columns, strict=True)
        ]
        point = _at(pools, lexicographic_winner(minimised, [*steps, (-1, lambda _: np.inf)]))
        return point, f"The best on {self._priorities[0].objective}, with ties settled in order"


def least(
    pools: Pools, scores: Sequence[np.ndarray], tie_break: Callable[[Points], np.ndarray]
) -> Points:
    """The point with the least score, and of several, the least `tie_break`."""
    best = min(float(score.min()) for score in scores)
    near = [np.flatnonzero(score <= best + _TIE * abs(best)) for score in scores]
    tied = [pool.take(chosen) for pool, chosen in zip(pools, near, strict=True) if len(chosen)]
    return _at(tied, int(np.concatenate([tie_break(pool) for pool in tied]).argmin()))


def _at(pools: Pools, index: int) -> Points:
    """The point at an index that runs on through the pools."""
    starts = np.cumsum([0, *map(len, pools)])
    pool = int(np.searchsorted(starts, index, side="right")) - 1
    return pools[pool].at(index - starts[pool])


def _standard_error(point: Points, column: int) -> float:
    """The way to the one-sigma bound on the worse side. Unlike √(p(1−p)/n), it is not 0 at 0."""
    metric = point.front.problem.objectives[column]
    bound = point.bounds(metric, float(ndtr(-1)), upper=metric.direction == "min")
    return float(np.nan_to_num(abs(bound[0] - point.objective(column)[0])))
