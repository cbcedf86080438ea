"""`best_validation`, and the ensemble of the members that do best on the validation rows."""

import numpy as np

from skerry_engine.decisions import count_errors
from skerry_engine.families.base import Outputs
from skerry_engine.predictor import averaged, decisions
from skerry_engine.selection.figures import Figures
from skerry_engine.selection.front import Blend, Points
from skerry_engine.selection.methods import Pools, least
from skerry_schema.errors import Refusal


def best_validation(pools: Pools) -> Points:
    scores = [_merit(pool) for pool in pools]
    if not any(np.isfinite(score).any() for score in scores):
        detail = "The validation rows lack the classes that it is judged on. Use another method."
        raise Refusal("unsupported_combination", detail, "method")
    return least(pools, scores, lambda tied: tied.members)  # a `tradeoff` starts at the simplest


def _merit(points: Points) -> np.ndarray:
    front = points.front
    if not front.is_roc:
        return np.nan_to_num(front.merit("validation")[points.members], nan=np.inf)
    census = front.census_of("validation")
    if points.costs is None:
        return census.summed_rates(front.outcome.figures("validation"))[points.members]
    outputs = points.outputs("validation")
    tallies = Outputs(outputs).tallies(front.problem.targets("validation"))
    return census.summed_rates(count_errors(outputs, tallies, points.costs))


def ensemble(members: Points, size: int) -> Points:
    """The mean of the best members' outputs, under the mean of their costs if they have any."""
    front = members.front
    chosen = _best_of_each_model(members)[:size].tolist()
    outputs = averaged([front.search_outputs(member) for member in chosen])
    if front.is_roc:
        settings = front.outcome.members.settings[chosen].astype(np.float64)
        costs, figures = (settings / settings.sum(axis=1, keepdims=True)).mean(axis=0), np.empty(0)
    else:
        costs, figures = None, Figures(front, chosen, outputs, "search").values()
    errors = None
    if front.classes:
        errors = front.census.errors(front.problem.targets("search"), decisions(outputs, costs))[
            None
        ]
    rules = None if costs is None else costs[None]
    return Points(front, np.array(chosen[:1]), rules, errors, Blend(chosen, figures))


def _best_of_each_model(members: Points) -> np.ndarray:
    """Best first. Of a `roc` front, only shortlisted models have outputs that can be averaged."""
    front, owners = members.front, members.front.outcome.members.owners
    is_listed = np.isin(owners[members.members], owners[front.shortlist.members])
    ranked = members.members[is_listed][np.argsort(_merit(members)[is_listed], kind="stable")]
    return ranked[np.sort(np.unique(owners[ranked], return_index=True)[1])]
