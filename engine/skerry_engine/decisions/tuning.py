"""The best decision rule within the limits, for one model's probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.source import ColumnReader
from skerry_engine.decisions.candidates import Observed, Rules, losses
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.description import describe, feasible_solution
from skerry_engine.decisions.price import Solution
from skerry_engine.decisions.solver import Solver
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.classification import BalancedError, ErrorRate
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.rule import DecisionRule
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import Method, RuleReport, Selection

# The methods that need no front, with their arguments. Arguments imply the first that takes them.
_ARGUMENTS: dict[Method, set[str]] = {
    "farthest": set(),
    "min_cost": {"costs", "actions"},
    "aim": {"aim", "costs", "actions"},
}
# The arguments of the other methods, each with the method that it implies.
FRONT_ARGUMENTS: dict[str, Method] = {
    "weights": "weighted_sum",
    "priorities": "lexicographic",
    "member": "member",
    "ensemble": "best_validation",
}


@dataclass(frozen=True)
class ScoredRows:
    """Labelled rows with one model's probabilities for them, and their other columns."""

    predictions: Predictions  # with probabilities from `as_probabilities`
    columns: ColumnReader
    objectives: Sequence[Metric]  # to report, and for limits to name


@dataclass(frozen=True)
class Tuned:
    """A decision rule, its figures, and the criteria that it was set by."""

    rule: DecisionRule
    report: RuleReport  # with the rows that it was tuned on as the search rows
    criteria: Criteria


def tune(
    rows: ScoredRows,
    classes: Classes,
    selection: Selection,
    encoder: Encoder | None = None,
    start: np.ndarray | None = None,
) -> Tuned:
    """`start` (n_cells,) stands in for a method that needs a front: its costs are kept as far as
    the limits allow. `encoder` turns costs into a threshold on a score."""
    selection = selection.model_copy(update={"method": method_of(selection)})
    _check_method(selection, start is not None)
    solve = partial(_solve, rows, classes, start)
    solution = feasible_solution(solve, selection)
    criteria, costs = solution.criteria, solution.point.rule
    observed = Observed.of(rows.predictions, criteria.reported, costs)
    rule = criteria.rule(costs)
    assert rule is not None
    return Tuned(rule, describe(solution, solve, {"search": observed}, encoder), criteria)


def method_of(selection: Selection) -> Method:
    """The method that is named, or else the one that the arguments imply."""
    given = _given(selection)
    implied = [method for name, method in FRONT_ARGUMENTS.items() if name in given]
    implied += [method for method, arguments in _ARGUMENTS.items() if given <= arguments]
    return selection.method or implied[0]


def needs_front(method: Method) -> bool:
    return method not in _ARGUMENTS


def best_for(aim: Metric) -> str:
    """The reason to give for a choice that makes this figure best."""
    return f"The {'lowest' if aim.direction == 'min' else 'highest'} value found of {aim.phrase}"


def _given(selection: Selection) -> set[str]:
    blank, names = Selection(), {*FRONT_ARGUMENTS, *_ARGUMENTS["aim"]}
    return {name for name in names if getattr(selection, name) != getattr(blank, name)}


def _check_method(selection: Selection, has_start: bool) -> None:
    method = method_of(selection)
    if needs_front(method) and not has_start:
        detail = (
            f"The method {method!r} needs a front to choose from. Use one of {quoted(_ARGUMENTS)}."
        )
        raise Refusal("unsupported_combination", detail, "method")
    for name in sorted(_given(selection) - _ARGUMENTS.get(method, set(FRONT_ARGUMENTS))):
        detail = f"`{name}` does not go with the method {method!r}. Leave one out."
        raise Refusal("invalid_request", detail, name)
    if method == "aim" and selection.aim is None:
        raise Refusal("invalid_request", "The method 'aim' needs `aim`.", "aim")


@dataclass(frozen=True)
class _RulesOfModel(Rules):
    """Rules that also know the figures that no rule moves, such as the model's log loss."""

    model: Observed

    def take(self, chosen: np.ndarray) -> "_RulesOfModel":
        return _RulesOfModel(self.costs[chosen], self.counted.take(chosen), self.model)

    def values(self, metric: Metric) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().values(metric)
        return self.model.values(metric).repeat(len(self))

    def bounds(self, metric: Metric, alpha: float, *, upper: bool) -> np.ndarray:
        if isinstance(metric, ConfusionMetric):
            return super().bounds(metric, alpha, upper=upper)
        return self.model.bounds(metric, alpha, upper=upper).repeat(len(self))


def _solve(
    rows: ScoredRows, classes: Classes, start: np.ndarray | None, selection: Selection
) -> Solution:
    predictions = rows.predictions
    criteria = Criteria(selection, classes, predictions.targets, rows.columns, rows.objectives)
    constraints, solver = criteria.constraints, Solver(predictions.outputs, criteria)
    model = Observed(criteria.targets, None, predictions)
    costs, aim = _costs_and_aim(criteria, start)
    rules = solver.run(costs, criteria.rule_aim)
    tried = _RulesOfModel(rules.costs, rules.counted, model)
    priced_by = aim if start is None else ErrorRate()
    if (feasible := constraints.feasible(tried)) is None:
        return Solution(constraints.nearest(tried)[1], criteria, priced_by, None)
    best: Rules = feasible.at(losses(feasible, aim).argmin())
    reason = f"The costs that the method {selection.method!r} chose, as far as any limits allow"
    if start is None:
        best, reason = solver.refine(best, aim), best_for(aim)
    point = _RulesOfModel(best.costs, best.counted, model)
    return Solution(point, criteria, priced_by, reason, [tried])


def _costs_and_aim(
    criteria: Criteria, start: np.ndarray | None
) -> tuple[np.ndarray, ConfusionMetric]:
    """The costs (T, n_cells) to start from, and the figure that picks among feasible rules."""
    classes = criteria.targets.classes
    if start is not None:
        return start[None], ExpectedCost(start[None])
    if criteria.selection.method == "farthest":
        return classes.divisors.mean() / classes.layout.repeat(classes.divisors)[
            None
        ], BalancedError()
    return criteria.cost.bayes_costs(classes), criteria.rule_aim or criteria.cost
