"""The best point within the limits. Selections, the estimators and a retune all choose here."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skerry_engine.decisions.candidates import Candidates, Observed, losses
from skerry_engine.decisions.constraints import defined
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.feasible import FeasibleSet
from skerry_engine.decisions.methods import SOLVED
from skerry_engine.kernels.cells import FEW_CLASSES
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.classification import BalancedError, ErrorRate
from skerry_engine.metrics.cost import CLEAR_MARGIN, ExpectedCost


@dataclass(frozen=True)
class Solution:
    """A method's choice for a selection or, if nothing is feasible, the nearest point."""

    point: Candidates
    source: FeasibleSet
    aim: Metric | None  # the figure that the choice is priced by
    reason: str | None  # None if the point is not feasible
    subject: str | None = None  # names the point, if no other was asked about

    @property
    def criteria(self) -> Criteria:
        return self.source.criteria

    @property
    def value(self) -> float | None:
        """The aim's value at this point, on the rows that the choice was made on."""
        return None if self.aim is None else defined(self.point.values(self.aim)[0])

    @property
    def feasible_value(self) -> float | None:
        return self.value if self.reason else None


def solve(sources: Sequence[FeasibleSet], start: np.ndarray | None = None) -> Solution:
    """The best point of any source, by the method `min_cost`, `aim` or `farthest`.

    `start` (n_cells,) stands in for a method that needs a front: those costs are kept as far as
    the limits allow.
    """
    found = [_best(source, start) for source in sources]
    if met := [each for each in found if each.reason and each.aim]:
        return min(met, key=lambda each: losses(each.point, each.aim)[0] if each.aim else 0)
    point, source = nearest(sources)
    return Solution(point, source, next(each.aim for each in found if each.source is source), None)


def nearest(sources: Sequence[FeasibleSet]) -> tuple[Candidates, FeasibleSet]:
    """Of all the points that were tried, the one that breaks the limits least, and its source."""
    near = [(*s.criteria.constraints.nearest(points), s) for s in sources for points in s.tried]
    return min(near, key=lambda each: each[0])[1:]


def balanced_costs(criteria: Criteria) -> np.ndarray:
    """(n_cells,): the costs under which every class's error rate counts alike."""
    classes = criteria.targets.classes
    return classes.divisors.mean() / classes.layout.repeat(classes.divisors)


def _best(source: FeasibleSet, start: np.ndarray | None) -> Solution:
    """One source's choice. It has no reason if nothing is feasible."""
    criteria, method = source.criteria, source.criteria.selection.method
    if criteria.classes is None and (criteria.has_margin or not source.offers_members):
        return _with_margin(source)
    if start is not None:
        criteria.require_matrix()
        found = source.solved(start[None])
        reason = f"The costs that the method {method!r} chose, as far as any limits allow"
        point = found[0].best(ExpectedCost(start[None])) if found else source.models
        return Solution(point, source, ErrorRate(), reason if found else None)
    if method == "min_cost":
        return _cheapest(source)
    aim = criteria.aim or BalancedError()
    if criteria.classes is None:
        found = source.stored()
    else:
        costs = criteria.cost.bayes_costs(criteria.targets.classes)
        if not isinstance(aim, ConfusionMetric):
            models = source.members.take(losses(source.members, aim).argsort(kind="stable"))
            found = source.stored() + source.solved(costs, models)
            found = found or source.thresholded(criteria.cost, models)
        else:
            found = _ruled(source, costs if criteria.aim else balanced_costs(criteria)[None], aim)
            # The best member of a whole ROC surface is mostly the luckiest.
            is_wide = source.is_surface and (len(criteria.classes) > 2 or len(source.models) == 1)
            found += [] if found and is_wide else source.stored()
    if not (found := found or source.stored(adjusted=False)):
        return Solution(source.models, source, aim, None)
    point = min((each.best(aim) for each in found), key=lambda each: losses(each, aim)[0])
    best = "lowest" if aim.direction == "min" else "highest"
    return Solution(point, source, aim, f"The {best} value found of {aim.phrase}")


def _with_margin(source: FeasibleSet) -> Solution:
    """A regression's best model for the aim, under the best margin."""
    criteria, models = source.criteria, source.models
    aim = criteria.aim or criteria.margin_aim
    if not aim.follows_rule:
        models = models.take(losses(models, aim).argsort(kind="stable"))
    # A method that needs a front has chosen the model, which moves only if the limits make it.
    found = [] if criteria.selection.method in SOLVED else source.among(models)
    if not (found := found or source.shifted(models)):
        return Solution(models, source, aim, None)
    return Solution(
        found[0], source, aim, f"The best model, with a margin that is set for {aim.phrase}"
    )


def _ruled(source: FeasibleSet, costs: np.ndarray, aim: ConfusionMetric) -> list[Candidates]:
    """The feasible cost matrices near `costs` (T, n_cells), and then the feasible threshold rules.

    Thresholds are what people write by hand to share rows with an action, so those are always
    tried. With a dozen classes or more they also meet a limit for each class far better.
    """
    criteria, limits = source.criteria, source.criteria.constraints.on_rule
    is_by_class = len(limits) > FEW_CLASSES and any(c.label is not None for c in limits)
    has_many = len(criteria.decision_names.classes) > FEW_CLASSES
    if is_by_class and has_many and (found := source.thresholded(aim)):
        return found
    found = source.solved(costs, aim=aim)
    if (not found or (criteria.actions and limits)) and not (is_by_class and has_many):
        found += source.thresholded(aim)
    return found


def _cheapest(source: FeasibleSet) -> Solution:
    """The Bayes rule on the best model, unless another point is clearly cheaper.

    The cheapest of many points on the search rows is mostly the luckiest, and on new rows it often
    does worse than the user's own matrix on the best calibrated model.
    """
    criteria, cost, selection = source.criteria, source.criteria.cost, source.criteria.selection
    solved = _ruled(source, cost.bayes_costs(criteria.targets.classes), cost)
    is_one_model = source.is_surface and len(source.models) == 1  # as the estimators have
    stored = [] if solved and is_one_model else source.stored()
    if not solved and not (stored := stored or source.stored(adjusted=False)):
        return Solution(source.models, source, cost, None)
    baseline, *others = (points.best(cost) for points in solved + stored)
    for members in stored if solved else []:
        if len(
            at_hand := np.flatnonzero(members.has_outputs())
        ):  # these can be tested more sharply
            others.append(members.take(at_hand).best(cost))
    costs = "your costs" if selection.costs or selection.actions else "equal costs"
    costs += " and priors" if selection.priors else ""
    for other in sorted(others, key=lambda other: other.values(cost)[0]):
        if _is_clearly_cheaper(criteria, other, baseline):
            reason = (
                f"A cheaper point under {costs}: on the search rows it beats applying them to "
                f"the best model by more than {CLEAR_MARGIN} standard errors"
            )
            return Solution(other, source, cost, reason)
    within = " within the limits" if selection.limits else ""
    reason = f"The best model under {costs}, since no other point{within} is clearly cheaper"
    return Solution(
        baseline, source, cost, reason if solved else f"The cheapest member under {costs}"
    )


def _is_clearly_cheaper(criteria: Criteria, other: Candidates, baseline: Candidates) -> bool:
    cost, targets, pair = criteria.cost, criteria.targets, (other, baseline)
    if (saving := (baseline.values(cost) - other.values(cost))[0]) <= 0:
        return False
    if other.has_outputs()[0]:
        first, second = (
            Observed.of(p.scored(), targets, criteria.rule_of(p)).decisions for p in pair
        )
        assert first is not None and second is not None
        return cost.is_clearly_cheaper(targets, first, second)
    variance = sum(cost.variances(point.confusions())[0] for point in pair)
    return bool(saving > CLEAR_MARGIN * np.sqrt(variance))
