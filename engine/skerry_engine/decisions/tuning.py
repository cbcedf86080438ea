"""The best decision rule within the limits, for one model's probabilities."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.source import ColumnReader
from skerry_engine.decisions.candidates import Observed, losses
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.description import describe, feasible_solution
from skerry_engine.decisions.price import Solution
from skerry_engine.decisions.solver import Solver
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.classification import BalancedError
from skerry_engine.metrics.pairs import cell_rates
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.rule import DecisionRule
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import RuleReport, Selection

# The methods that need no front, each with the figure that it makes best.
AIMS: dict[str, Callable[[Criteria], Metric | None]] = {
    "min_cost": lambda criteria: criteria.cost,
    "aim": lambda criteria: criteria.aim,
    "farthest": lambda _: BalancedError(),
}


@dataclass(frozen=True)
class ScoredRows:
    """Labelled rows with one model's probabilities for them, and their other columns."""

    predictions: Predictions
    columns: ColumnReader


def tune(
    rows: ScoredRows, classes: Classes, selection: Selection, encoder: Encoder | None = None
) -> tuple[DecisionRule, RuleReport]:
    """The rule, and its report on these rows. The probabilities come from `as_probabilities`."""
    solve = partial(solve_rule, rows, classes)
    solution = feasible_solution(solve, selection)
    criteria, costs = solution.criteria, solution.point.rule
    observed = Observed.of(rows.predictions, criteria.reported, costs)
    rule = criteria.rule(costs)
    assert rule is not None
    return rule, describe(solution, solve, {"search": observed}, encoder)


def solve_rule(rows: ScoredRows, classes: Classes, selection: Selection) -> Solution:
    method = selection.method or ("aim" if selection.aim else "min_cost")
    if method not in AIMS:
        detail = f"The method {method!r} needs a front to choose from. Use one of {quoted(AIMS)}."
        raise Refusal("unsupported_combination", detail, "method")
    selection = selection.model_copy(update={"method": method})
    rates: Sequence[Metric] = cell_rates(classes.texts)
    criteria = Criteria(selection, classes, rows.predictions.targets, rows.columns, rates)
    if not isinstance(aim := AIMS[method](criteria), ConfusionMetric):
        raise Refusal("invalid_request", "The method 'aim' needs `aim`.", "aim")
    solver = Solver(rows.predictions.outputs, criteria)
    costs = criteria.cost.bayes_costs(criteria.targets.classes)
    if method == "farthest":
        costs = aim.linear_form(criteria.targets.confusions(criteria.targets.y), down=True)[0]
    tried = solver.run(
        costs / np.abs(costs).max() if method == "farthest" else costs, criteria.rule_aim
    )
    if (feasible := criteria.constraints.feasible(tried)) is None:
        return Solution(criteria.constraints.nearest(tried)[1], criteria, aim, None)
    best = solver.refine(feasible.at(losses(feasible, aim).argmin()), aim)
    return Solution(best, criteria, aim, best_for(aim), [tried])


def best_for(aim: Metric) -> str:
    """The reason to give for a choice that makes this figure best."""
    return f"The {'lowest' if aim.direction == 'min' else 'highest'} value found of {aim.phrase}"
