"""`min_cost`: the Bayes rule, unless another point is clearly cheaper.

The cheapest of many points on the search rows is mostly the luckiest, and on new rows it often
does worse than the user's own matrix on the best calibrated model.
"""

from typing import NamedTuple

import numpy as np

from skerry_engine.decisions.candidates import decide_rows
from skerry_engine.metrics import Metric
from skerry_engine.metrics.cost import CLEAR_MARGIN
from skerry_engine.selection.feasible import FeasibleSet
from skerry_engine.selection.front import Front
from skerry_engine.selection.method import Method
from skerry_engine.selection.points import Members, Points


class _Cheapest(NamedTuple):
    """One job's choice."""

    point: Points
    beats_bayes_rule: bool


class MinCost(Method):
    """The least expected cost of a row."""

    arguments = ("costs", "actions")
    needs_classes = True

    def aim(self, front: Front) -> Metric:
        return front.criteria.cost

    def choose(self) -> tuple[Points, str] | None:
        winners = [winner for each in self.feasible_sets if (winner := _cheapest(each))]
        if not winners:
            return None
        point, beats_bayes_rule = min(winners, key=lambda winner: _costs(winner.point)[0])
        costs = "your costs" if self.selection.costs or self.selection.actions else "equal costs"
        costs += " and priors" if self.selection.priors else ""
        if beats_bayes_rule:
            return point, (
                f"A cheaper point under {costs}: on the search rows it beats applying them to "
                f"the best model by more than {CLEAR_MARGIN} standard errors"
            )
        if isinstance(point, Members):
            return point, f"The cheapest member under {costs}"
        return point, f"The best model under {costs}, since no other point is clearly cheaper"


def _cheapest(feasible: FeasibleSet) -> _Cheapest | None:
    criteria = feasible.front.criteria
    costs = criteria.cost.bayes_costs(criteria.targets.classes)
    solved = feasible.solved(costs, refine_for=criteria.cost)
    stored = feasible.stored()
    if not solved and not (stored := stored or feasible.stored_unadjusted()):
        return None
    baseline, *others = (points.at(_costs(points).argmin()) for points in solved + stored)
    for members in stored if solved else []:
        if (has_outputs := _has_outputs(members)).any():  # these can be tested more sharply
            others.append(members.at(np.where(has_outputs, _costs(members), np.inf).argmin()))
    others.sort(key=lambda other: _costs(other)[0])
    winner = next((other for other in others if _is_clearly_cheaper(other, baseline)), None)
    return _Cheapest(winner or baseline, winner is not None)


def _costs(points: Points) -> np.ndarray:
    return points.values(points.front.criteria.cost)


def _has_outputs(points: Points) -> np.ndarray:
    """(n,): whether each point's model is on the shortlist, whose outputs are at hand."""
    model_index = points.front.outcome.members.model_index
    return np.isin(model_index[points.members], model_index[points.front.shortlist], kind="table")


def _decisions(point: Points) -> np.ndarray:
    outputs, costs = point.front.outputs(point.sources, "search"), point.rule
    if costs is None:
        return outputs.argmax(axis=1)
    return decide_rows(outputs, point.front.criteria.targets, costs[None])[:, 0]


def _is_clearly_cheaper(other: Points, baseline: Points) -> bool:
    if (saving := (_costs(baseline) - _costs(other))[0]) <= 0:
        return False
    front, pair = other.front, (other, baseline)
    cost, targets = front.criteria.cost, front.criteria.targets
    if _has_outputs(other)[0]:
        first, second = map(_decisions, pair)
        return cost.is_clearly_cheaper(targets, first, second)
    variance = sum(cost.variances(point.confusions())[0] for point in pair)
    return bool(saving > CLEAR_MARGIN * np.sqrt(variance))
