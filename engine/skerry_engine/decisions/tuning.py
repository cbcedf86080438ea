"""The best decision rule within the limits, for one model's outputs."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ColumnReader
from skerry_engine.decisions.candidates import Observed, Tried
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.description import describe
from skerry_engine.decisions.feasible import FeasibleSet
from skerry_engine.decisions.methods import SOLVED
from skerry_engine.decisions.rules.base import Rule, Threshold
from skerry_engine.decisions.solve import Solution, solve
from skerry_engine.decisions.unmet import priced_choice
from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.predictions import Predictions
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import RuleReport, Selection


def tune(
    predictions: Predictions,
    classes: Classes | None,
    columns: ColumnReader,
    selection: Selection,
    objectives: Sequence[Metric] = (),
    threshold: Threshold | None = None,
    start: np.ndarray | None = None,
) -> tuple[Rule | None, RuleReport, Criteria]:
    """The rule, its report with these rows as the search rows, and the criteria that set it.

    `predictions` has probabilities from `as_probabilities` or a regression's numbers, and
    `selection` has its method. `objectives` are reported, and limits may name them.
    `start` is as for `solve`.
    """
    usable = [method for method in SOLVED if classes or method != "farthest"]
    if selection.method not in usable and start is None:
        detail = f"The method {selection.method!r} needs a front. Use one of {quoted(usable)}."
        raise Refusal("unsupported_combination", detail, "method")
    targets = predictions.targets.scored(predictions.outputs)

    def solution_of(selection: Selection) -> Solution:
        criteria = Criteria(selection, classes, targets, columns, objectives)
        model = Tried(Observed.of(predictions, criteria.targets, None))
        return solve([FeasibleSet(criteria, model, model)], start)

    chosen = priced_choice(solution_of, selection)
    criteria = chosen.solution.criteria
    rule = criteria.rule_of(chosen.solution.point)
    observed = Observed.of(predictions, criteria.reported, rule)
    return rule, describe(chosen, {"search": observed}, threshold), criteria
