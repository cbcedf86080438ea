"""A selection's method and arguments, checked against the job."""

from typing import get_args

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.decisions import off_diagonal
from skerry_engine.outcome import Outcome
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import Method, Selection

# The methods that take each argument. The first is the one that the argument implies.
_TAKEN_BY: dict[str, tuple[Method, ...]] = {
    "costs": ("min_cost",),
    "weights": ("weighted_sum", "weighted_product"),
    "priorities": ("lexicographic",),
    "member": ("member",),
    "ensemble": ("best_validation",),
}


def with_method(selection: Selection, outcomes: list[Outcome]) -> Selection:
    """The selection with its method filled in, if every job can answer it."""
    blank = Selection()
    given = [name for name in _TAKEN_BY if getattr(selection, name) != getattr(blank, name)]
    method = selection.method or (_TAKEN_BY[given[0]][0] if given else _default(outcomes))
    for name in given:
        if method not in _TAKEN_BY[name]:
            owners = " or ".join(map(repr, _TAKEN_BY[name]))
            detail = f"`{name}` goes with the method {owners}, not {method!r}. Leave one out."
            raise Refusal("invalid_request", detail, name)
    if obstacle := _obstacle(method, outcomes):
        usable = [other for other in get_args(Method) if not _obstacle(other, outcomes)]
        detail = f"The method {method!r} {obstacle}. Use one of {quoted(usable)}."
        raise Refusal("unsupported_combination", detail, "method")
    if method == "member":
        _check_member(selection.member, len(outcomes[0].members))
    return selection.model_copy(update={"method": method})


def _default(outcomes: list[Outcome]) -> Method:
    kind = outcomes[0].spec.problem.kind
    if kind == "roc":
        return "farthest"
    if not _obstacle("best_validation", outcomes):
        return "best_validation"
    return "knee" if kind == "tradeoff" else "weighted_sum"


def _obstacle(method: Method, outcomes: list[Outcome]) -> str | None:
    first = outcomes[0]
    if method in ("min_cost", "farthest") and first.dataset.classes is None:
        return "needs classes, and this job predicts numbers"
    if method == "most_dominating" and first.spec.problem.kind == "separability":
        return "counts dominated points, and a `separability` job compares whole curves"
    if method == "member" and len(outcomes) > 1:
        return "needs a single job, since each job numbers its own members"
    if method == "best_validation" and any("validation" not in o.splits for o in outcomes):
        if first.dataset.validation is not None:
            return "needs validation figures, and a job that is cancelled has none"
        return "needs a job with `data.validation_fraction` or `data.validation_dataset`"
    return None


def _check_member(member: int | None, size: int) -> None:
    if member is None or member >= size:
        fault = "The method 'member' needs `member`" if member is None else f"No member {member}"
        raise Refusal("invalid_request", f"{fault}. Give one from 0 to {size - 1}.", "member")


def need_classes(classes: Classes | None, field: str) -> Classes:
    if classes is None:
        detail = f"`{field}` names classes, and this job predicts numbers. Leave it out."
        raise Refusal("unsupported_combination", detail, field)
    return classes


def priors_of(selection: Selection, outcome: Outcome) -> np.ndarray | None:
    """Classes that are not named share what is left as they share the search rows."""
    if not selection.priors:
        return None
    classes = need_classes(outcome.dataset.classes, "priors")
    priors = np.full(len(classes), np.nan)
    for label, share in selection.priors.items():
        priors[classes.index(label, "priors")] = share
    total, unnamed = np.nansum(priors), np.isnan(priors)
    if unnamed.any():
        if total > 1 + 1e-9:
            missing = quoted(classes.texts[k] for k in np.flatnonzero(unnamed))
            detail = f"`priors` add up to {total:g} without {missing}. Name every class, or give "
            raise Refusal("invalid_request", detail + "shares of 1.", "priors")
        sizes = np.bincount(outcome.dataset.search.y, minlength=len(classes))[unnamed]
        priors[unnamed] = max(0, 1 - total) * sizes / sizes.sum()
    if not priors.any():
        raise Refusal("invalid_request", "`priors` are all 0. Give some class a share.", "priors")
    return priors / priors.sum()


def costs_of(selection: Selection, classes: Classes) -> np.ndarray:
    """The cost of each mistake, row by row."""
    matrix = 1 - np.eye(len(classes))
    for true, row in selection.costs.items():
        k = classes.index(true, "costs")
        for predicted, cost in row.items():
            matrix[k, classes.index(predicted, "costs")] = cost
        if matrix[k, k]:
            detail = (
                f"`costs` gives calling {true!r} by its own name the cost {matrix[k, k]:g}. "
                "A right answer costs 0: subtract that from each cost of this class."
            )
            raise Refusal("invalid_request", detail, "costs")
    if not matrix.any():
        raise Refusal("invalid_request", "`costs` are all 0. Give some mistake a cost.", "costs")
    return off_diagonal(matrix)


def weights_of(selection: Selection, outcome: Outcome) -> np.ndarray:
    """Shares of 1. Once any weight is given, an objective that is not named has none."""
    problem = outcome.problem
    weights = np.full(len(problem.objectives), 0.0 if selection.weights else 1.0)
    for name, weight in selection.weights.items():
        weights[problem.column(name, "weights")] = weight
    if not weights.any():
        detail = "`weights` are all 0. Give some objective a weight."
        raise Refusal("invalid_request", detail, "weights")
    return weights / weights.sum()
