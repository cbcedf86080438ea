"""Gathers the points that meet the limits, and lets the method pick one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skerry_engine.outcome import Outcome
from skerry_engine.selection import methods, unmet, validating
from skerry_engine.selection.arguments import costs_of, priors_of, weights_of
from skerry_engine.selection.cheapest import CLEAR_MARGIN, Pricing, cheapest
from skerry_engine.selection.front import Front, Points
from skerry_engine.selection.gathering import Gathering
from skerry_engine.selection.limits import Limits
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from skerry_schema.specs import Priority

# Their preference is a cost matrix, or nearly, so solving can improve on the stored members.
_LIKE_COSTS = ("farthest", "weighted_sum", "weighted_product", "knee")
_LEAST_WEIGHT = 1e-3  # of the largest: a mistake that is free would be made for no gain


@dataclass
class Chosen:
    point: Points
    limits: Limits
    explanation: str


class Chooser:
    def __init__(self, outcomes: list[Outcome], selection: Selection) -> None:
        self.selection, self.method = selection, selection.method
        self.fronts = [Front(outcome, priors_of(selection, outcome)) for outcome in outcomes]
        self._gatherings = {front: Gathering(Limits(front, selection)) for front in self.fronts}
        self._weights = weights_of(selection, outcomes[0])
        for priority in selection.priorities:
            outcomes[0].problem.column(priority.objective, "priorities")

    def choose(self) -> Chosen:
        if self.method == "member":
            point, reason = self._given_member(), f"Member {self.selection.member}, as asked"
        elif self.method == "min_cost":
            point, reason = self._min_cost()
        elif self.selection.ensemble > 1:
            point, reason = self._ensemble()
        else:
            point, reason = self._pick(self._pools())
        limits = self._gatherings[point.front].limits
        return Chosen(point, limits, f"{reason}.{self._circumstances(point, limits)}")

    def _unmet(self) -> Refusal:
        gatherings = self._gatherings.values()
        near = [each.limits.nearest(points) for each in gatherings for points in each.tried]
        point = min(near, key=lambda pair: pair[0])[1]
        return unmet.refusal(self._gatherings[point.front].limits, point)

    def _given_member(self) -> Points:
        point = self.fronts[0].members.take([self.selection.member or 0])
        if not self._gatherings[point.front].given(point):
            raise self._unmet()
        return point

    def _min_cost(self) -> tuple[Points, str]:
        winners = [winner for front in self.fronts if (winner := self._cheapest_of(front))]
        if not winners:
            raise self._unmet()
        _, point, is_rival = min(winners, key=lambda winner: winner[0])
        costs = "your costs" if self.selection.costs else "equal costs"
        costs += " and priors" if self.selection.priors else ""
        if is_rival:
            return point, (
                f"A cheaper point under {costs}: on the search rows it beats applying them to "
                f"the best model by more than {CLEAR_MARGIN} standard errors"
            )
        if point.is_stored:
            return point, f"The cheapest member under {costs}"
        return point, f"The best model under {costs}, since no other point is clearly cheaper"

    def _cheapest_of(self, front: Front) -> tuple[float, Points, bool] | None:
        assert front.classes is not None
        gathering = self._gatherings[front]
        pricing = Pricing(costs_of(self.selection, front.classes), front.census)
        solved, stored = gathering.solved(front.shortlist, pricing.textbook), gathering.stored()
        if not solved and not (stored := stored or gathering.last_resort()):
            return None
        point, is_rival = cheapest(pricing, solved, stored)
        return pricing.mean(point.errors)[0], point, is_rival

    def _ensemble(self) -> tuple[Points, str]:
        """Limits on rates are for the average to meet, by its costs, and not for each member."""
        pools = {f: each.limits.within_reach(f.members) for f, each in self._gatherings.items()}
        if not any(pools.values()):
            self._pools()  # refuses
        front = validating.best_validation([pool for pool in pools.values() if pool]).front
        point = validating.ensemble(pools[front], self.selection.ensemble)
        met = self._gatherings[front].given(point)
        if not met and front.classes:
            aim = self._aim(front) if point.rule is None else point.rule
            met = self._gatherings[front].solved(point, aim)
        if not met:
            raise self._unmet()
        size = len(point.sources)
        return met[0].take([0]), f"The average of the best models on validation rows, {size} in all"

    def _pools(self) -> list[Points]:
        if pools := [pool for front in self.fronts for pool in self._pools_of(front)]:
            return pools
        raise self._unmet()

    def _pools_of(self, front: Front) -> list[Points]:
        gathering = self._gatherings[front]
        pools = gathering.stored()
        if front.classes and (not pools or self._may_improve(pools[0])):
            pools += gathering.solved(front.shortlist, self._aim(front))
        return pools or gathering.last_resort()

    def _may_improve(self, members: Points) -> bool:
        """Whether other costs may beat these members, which are those that meet the limits."""
        front = members.front
        if not front.is_roc:
            return self.method == "farthest"
        if self.method not in _LIKE_COSTS or len(members) == len(front.members):
            return False
        return not self._gatherings[front].admits(self._pick([front.members])[0])

    def _aim(self, front: Front) -> np.ndarray:
        """The costs that would suit the method if there were no limits."""
        sizes = front.census.by_cell(front.census.sizes).clip(min=1)
        if front.is_roc:
            return self._weights.clip(min=_LEAST_WEIGHT * self._weights.max()) * sizes.sum() / sizes
        return sizes.mean() / sizes if self.method == "farthest" else np.ones(len(sizes))

    @cached_property
    def _scale(self) -> methods.Scale:
        return (methods.range_of if self.method == "knee" else methods.scale_of)(self.fronts)

    def _pick(self, pools: list[Points]) -> tuple[Points, str]:
        goodness = "goodness, from 0 at an objective's worst on the front to 1 at its best"
        if methods.has_only_shares(self.fronts[0]):
            goodness = "goodness, which is a share to raise, or 1 less a share to lower"
        match self.method:
            case "farthest":
                reason = "The point farthest from guessing: its error rates have the least sum"
                return methods.farthest(pools), reason
            case "weighted_sum":
                point = methods.weighted_sum(pools, self._weights, self._scale)
                return point, f"The largest weighted sum of {goodness}"
            case "weighted_product":
                point = methods.weighted_product(pools, self._weights, self._scale)
                return point, f"The largest weighted product of {goodness}"
            case "lexicographic":
                names = self.fronts[0].outcome.result.objectives
                priorities = self.selection.priorities or [Priority(objective=n) for n in names]
                point = methods.lexicographic(pools, priorities, self._scale)
                return point, f"The best on {priorities[0].objective}, with ties settled in order"
            case "most_dominating":
                return self._most_dominating(pools)
            case "knee":
                reason = "The knee: its objectives, each scaled by its range, have the best sum"
                return methods.knee(pools, self._scale), reason
        return validating.best_validation(pools), "The point that does best on the validation rows"

    def _most_dominating(self, pools: list[Points]) -> tuple[Points, str]:
        samples = [f.problem.minimised(f.outcome.sampled_candidates) for f in self.fronts]
        sample = np.concatenate(samples)
        point, count = methods.most_dominating(pools, sample, self._scale)
        total = sum(front.outcome.result.candidates for front in self.fronts)
        among = f"a uniform sample of {len(sample):,} of " if len(sample) < total else ""
        return (
            point,
            f"It dominates the most of {among}the {total:,} candidates evaluated: {count:,}",
        )

    def _circumstances(self, point: Points, limits: Limits) -> str:
        """The second sentence of an explanation, if there is more to say."""
        clauses = []
        if len(self.fronts) > 1:
            family = point.front.outcome.spec.family
            clauses.append(
                f"is from {family.label or family.name}, the best of {len(self.fronts)} jobs"
            )
        if limits.sides:
            how = "on the search rows"
            if limits.risk is not None:
                how = f"at {unmet.percent(self.selection.confidence)} confidence"
            clauses.append(f"meets the limits {how}")
            if point.costs is not None and not point.blend:
                clauses[-1] += ", with costs adjusted as far as they require"
        return f" It {', and '.join(clauses)}." if clauses else ""
