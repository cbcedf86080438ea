"""`aim`: the best value of one figure within the limits."""

from skerry_engine.decisions.candidates import losses
from skerry_engine.decisions.tuning import best_for
from skerry_engine.metrics import Metric
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.selection.feasible import FeasibleSet
from skerry_engine.selection.front import Front
from skerry_engine.selection.method import Method
from skerry_engine.selection.points import Points
from skerry_schema.errors import Refusal


class Aim(Method):
    """Makes the figure that the user names best."""

    arguments = ("aim", "costs", "actions")

    def aim(self, front: Front) -> Metric:
        if front.criteria.aim is None:
            raise Refusal("invalid_request", "The method 'aim' needs `aim`.", "aim")
        return front.criteria.aim

    def choose(self) -> tuple[Points, str] | None:
        pools = [pool for feasible in self.feasible_sets for pool in self._pools(feasible)]
        if not pools:
            return None
        best = (pool.at(losses(pool, self.aim(pool.front)).argmin()) for pool in pools)
        point = min(best, key=lambda each: losses(each, self.aim(each.front))[0])
        return point, best_for(self.aim(point.front))

    def _pools(self, feasible: FeasibleSet) -> list[Points]:
        """The best of a whole ROC surface is mostly the luckiest, so its members come last."""
        front, aim = feasible.front, self.aim(feasible.front)
        if not front.classes:
            return feasible.stored()
        costs = front.criteria.cost.bayes_costs(front.criteria.targets.classes)
        if not isinstance(aim, ConfusionMetric):
            models = feasible.members.take(losses(feasible.members, aim).argsort(kind="stable"))
            return feasible.stored() + feasible.solved(costs, models)
        pools = feasible.solved(costs, refine_for=aim)
        is_surface = front.objectives_are_rates and len(front.classes) > 2
        pools += [] if pools and is_surface else feasible.stored()
        return pools or feasible.stored_unadjusted()
