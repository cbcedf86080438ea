"""`best_validation`: the best point on the validation rows, or an ensemble of the best."""

import numpy as np

from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.points import Ensemble, Points
from skerry_engine.selection.ranking import Pools, RankingMethod, least
from skerry_schema.errors import Refusal


class BestValidation(RankingMethod):
    """The least loss on the validation rows."""

    @classmethod
    def obstacle(cls, outcomes: list[Outcome]) -> str | None:
        if all("validation" in outcome.splits for outcome in outcomes):
            return None
        if outcomes[0].dataset.validation is not None:
            return "needs validation figures, and a job that is cancelled has none"
        return "needs a job with `data.validation_fraction` or `data.validation_dataset`"

    @property
    def subject(self) -> str | None:
        """An ensemble is formed only of models that meet the limits on models."""
        tried = (points for feasible in self.feasible_sets for points in feasible.tried)
        return "The ensemble" if any(points.ensemble for points in tried) else None

    def choose(self) -> tuple[Points, str] | None:
        return self._ensemble() if self.selection.ensemble > 1 else super().choose()

    def best(self, pools: Pools) -> tuple[Points, str]:
        losses = [pool.validation_loss() for pool in pools]
        if not any(np.isfinite(loss).any() for loss in losses):
            detail = (
                "The validation rows lack the classes that it is judged on. Use another method."
            )
            raise Refusal("unsupported_combination", detail, "method")
        point = least(pools, losses, lambda tied: tied.members)  # the simplest comes first
        return point, "The point that does best on the validation rows"

    def _ensemble(self) -> tuple[Points, str] | None:
        """Limits on rates are for the average to meet, by its costs, and not for each member."""
        pools = {
            feasible: pool
            for feasible in self.feasible_sets
            if (pool := feasible.criteria.constraints.feasible_models(feasible.members))
        }
        if not pools:
            return super().choose()  # which finds none either
        front = self.best(list(pools.values()))[0].front
        feasible = next(each for each in pools if each.members.front is front)
        point = Ensemble(front, _best_of_each_model(pools[feasible])[: self.selection.ensemble])
        met = feasible.among(point)
        if not met and front.classes:
            costs = self.unconstrained_costs(front)[None] if point.costs is None else point.costs[0]
            met = feasible.solved(costs, point)
        elif not met and feasible.criteria.has_margin:
            met = feasible.shifted(point)
        if not met:
            return None
        size = len(point.sources)
        return met[0].at(0), f"The average of the best models on validation rows, {size} in all"


def _best_of_each_model(pool: Points) -> list[int]:
    """Members, best first. Only the models on the shortlist have outputs that can be averaged."""
    model_index = pool.front.outcome.members.model_index
    is_listed = pool.has_outputs()
    ranked = pool.members[is_listed][np.argsort(pool.validation_loss()[is_listed], kind="stable")]
    return ranked[np.sort(np.unique(model_index[ranked], return_index=True)[1])].tolist()
