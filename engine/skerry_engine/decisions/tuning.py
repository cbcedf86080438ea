"""The cheapest decision rule within the limits, for one model's probabilities."""

from dataclasses import replace

import numpy as np

from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.report import split_report
from skerry_engine.decisions.solver import Solver
from skerry_engine.decisions.unmet import limits_unmet
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_schema.selections import LimitReport, SplitReport


def tune(
    probabilities: np.ndarray, targets: Targets, criteria: Criteria
) -> tuple[np.ndarray, SplitReport, list[LimitReport]]:
    """The rule's costs (n_cells,) for probabilities (N, Q), and how it does on those rows."""
    targets, constraints = replace(targets, priors=criteria.priors(targets.y)), criteria.constraints
    aim = criteria.cost.bayes_costs(targets.classes)[0]
    tried = Solver(probabilities, targets, constraints).run(aim)
    if (feasible := constraints.feasible(tried)) is None:
        raise limits_unmet(criteria, targets, constraints.nearest(tried)[1])
    best = feasible.at(feasible.values(criteria.cost).argmin())
    report = split_report(criteria, targets, best.counted, Predictions(targets, probabilities))
    return best.costs[0], report, constraints.reports(best)
