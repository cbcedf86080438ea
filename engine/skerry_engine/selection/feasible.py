"""The points of one front that meet the limits, stored or solved for."""

import numpy as np

from skerry_engine.decisions.solver import WORK_BUDGET, Solver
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
        return self.among(self.members, adjusted=True)

    def stored_unadjusted(self) -> list[Points]:
        """The members that meet only the plain bounds: for when nothing else is feasible."""
        return self.among(self.members) if self.front.is_crowded and self.constraints.alpha else []

    def contains(self, member: Points) -> bool:
        return bool(self.constraints.feasible(member, adjusted=self.front.is_crowded))

    def solved(self, aim: np.ndarray, models: Points | None = None) -> list[Points]:
        """The feasible rules near the costs `aim`, for each of the best models, the best first."""
        front, constraints = self.front, self.constraints
        usable = constraints.feasible_models(models or Members(front, front.shortlist))
        found: list[Points] = []
        work = successes = 0
        for model in map(usable.at, range(min(len(usable), _MOST_MODELS))) if usable else ():
            probabilities = front.outputs(model.sources, "search")
            solver = Solver(probabilities, front.targets["search"], constraints)
            found += self.among(Solved(front, model, solver.run(aim)), adjusted=bool(found))
            work, successes = work + solver.work, successes + solver.has_succeeded
            if work >= WORK_BUDGET or (constraints.all and successes == front.enough_models):
                break
        return found
