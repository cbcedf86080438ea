"""The points of one job, or of one model, that meet the limits."""

from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from skerry_engine.decisions.candidates import Rules, Some
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.margins.search import search_margins
from skerry_engine.decisions.solver import WORK_BUDGET, Solver
from skerry_engine.decisions.thresholds.search import ThresholdSearch
from skerry_engine.metrics.base import ConfusionMetric

_MOST_MODELS = 12


@dataclass(eq=False)
class FeasibleSet(Generic[Some]):
    """Finds feasible points, as a list of non-empty sets, and remembers all that it has tried.

    Among many unordered points, only the best model is held to the plain bounds. The others are
    held to adjusted ones, since the best of many that meet a bound has often met it by luck.
    """

    criteria: Criteria
    models: Some  # a point for each model that rules can be solved for, the best first
    members: Some  # the points that a search has stored; with no search, the model itself
    offers_members: bool = False  # they are rules of the kind that the selection asks for
    is_surface: bool = False  # they are its models under sampled costs, and not models
    is_crowded: bool = False
    tried: list[Some] = field(default_factory=list)

    def among(self, points: Some, *, adjusted: bool = False) -> list[Some]:
        """Those of the given points that are feasible."""
        if not any(points is each for each in self.tried):
            self.tried.append(points)
        feasible = self.criteria.constraints.feasible(points, adjusted=adjusted and self.is_crowded)
        return [feasible] if feasible else []

    def stored(self, *, adjusted: bool = True) -> list[Some]:
        """The feasible members. Unadjusted, they are for when nothing else is feasible."""
        return self.among(self.members, adjusted=adjusted) if self.offers_members else []

    def solved(
        self, costs: np.ndarray, models: Some | None = None, aim: ConfusionMetric | None = None
    ) -> list[Some]:
        """The feasible rules near the costs (T, n_cells), for each of the best models in turn.

        Given an `aim`, the best of them is refined for it.
        """
        constraints, models = self.criteria.constraints, models or self.models
        if self.criteria.against_matrix:
            return []
        # If no model can meet the limits, the nearest is still solved for, as the offer to make.
        usable = constraints.feasible_models(models) or (
            None if self.offers_members else models.at(0)
        )
        found: list[Some] = []
        work = successes = 0
        for model in map(usable.at, range(min(len(usable), _MOST_MODELS))) if usable else ():
            solver = Solver(model.scored(), self.criteria)
            tried = solver.run(costs, self.criteria.rule_aim)
            met = constraints.feasible_rules(tried)
            # A surface of several models has plain rules for them already.
            if met and aim and not (solver.is_plain and len(self.models) > 1):
                tried = Rules.concatenate([tried, solver.refine(met.best(aim), aim)])
            found += self.among(model.under(tried), adjusted=bool(found))
            work, successes = work + solver.work, successes + bool(met)
            # The best models of a surface are much alike.
            is_enough = (
                self.is_surface and successes == 3 and (constraints.all or not solver.is_plain)
            )
            if work >= WORK_BUDGET or is_enough:
                break
        return found

    def thresholded(self, aim: ConfusionMetric, models: Some | None = None) -> list[Some]:
        """The feasible threshold rules for the aim, on the best model."""
        models = models or self.models
        model = (self.criteria.constraints.feasible_models(models) or models).at(0)
        found = ThresholdSearch(model.scored(), self.criteria, aim).run()
        return [met for rules in found for met in self.among(model.under(rules))]

    def shifted(self, models: Some | None = None) -> list[Some]:
        """The best feasible margin, on the first of a regression's models that has any.

        The best of many models under one bound would often be the one that met it by luck.
        """
        models = models or self.models
        usable = self.criteria.constraints.feasible_models(models) or models.at(0)
        for model in map(usable.at, range(min(len(usable), _MOST_MODELS))):
            if found := self.among(model.under(search_margins(model.scored(), self.criteria))):
                return [found[0].at(0)]
        return []
