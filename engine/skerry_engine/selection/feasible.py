"""The points of one front that meet the limits, stored or solved for."""

import numpy as np

from skerry_engine.decisions.candidates import Rules, losses
from skerry_engine.decisions.solver import WORK_BUDGET, Solver
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.selection.front import Front
from skerry_engine.selection.points import Members, Points, Solved

_MOST_MODELS = 12


class FeasibleSet:
    """Finds feasible points, as a list of non-empty sets, and remembers all that it has tried.

    On a crowded front only the best model is held to the plain bounds. Other points are held to
    adjusted ones, since the best of many that meet a bound has often met it by luck.
    """

    def __init__(self, front: Front) -> None:
        self.front, self.constraints = front, front.criteria.constraints
        self.members = Members.all(front)
        self.tried: list[Points] = []

    def among(self, points: Points, *, adjusted: bool = False) -> list[Points]:
        """Those of the given points that are feasible."""
        if points not in self.tried:
            self.tried.append(points)
        feasible = self.constraints.feasible(points, adjusted=adjusted and self.front.is_crowded)
        return [feasible] if feasible else []

    def stored(self) -> list[Points]:
        """The feasible members."""
        return self.among(self.members, adjusted=True) if self.front.offers_members else []

    def stored_unadjusted(self) -> list[Points]:
        """The members that meet only the plain bounds: for when nothing else is feasible."""
        may_differ = self.front.offers_members and self.front.is_crowded and self.constraints.alpha
        return self.among(self.members) if may_differ else []

    def contains(self, member: Points) -> bool:
        return bool(self.constraints.feasible(member, adjusted=self.front.is_crowded))

    def solved(
        self,
        costs: np.ndarray,
        models: Points | None = None,
        refine_for: ConfusionMetric | None = None,
    ) -> list[Points]:
        """The feasible rules near the costs (T, n_cells), for each of the best models in turn."""
        front, constraints = self.front, self.constraints
        models = models or Members(front, front.shortlist)
        # If no model can meet the limits, the nearest is still solved for, as the offer to make.
        usable = constraints.feasible_models(models) or (
            None if front.offers_members else models.at(0)
        )
        found: list[Points] = []
        work = successes = 0
        for model in map(usable.at, range(min(len(usable), _MOST_MODELS))) if usable else ():
            solver = Solver(front.outputs(model.sources, "search"), front.criteria)
            tried = solver.run(costs, front.criteria.rule_aim)
            met = constraints.feasible_rules(tried)
            if met and refine_for and not solver.is_plain:
                best = solver.refine(met.at(losses(met, refine_for).argmin()), refine_for)
                tried = Rules.concatenate([tried, best])
            found += self.among(Solved(front, model, tried), adjusted=bool(found))
            work, successes = work + solver.work, successes + bool(met)
            is_enough = successes == front.enough_models and (
                constraints.all or not solver.is_plain
            )
            if work >= WORK_BUDGET or is_enough:
                break
        return found
