"""Why no point meets the limits, and what can be had instead."""

from typing import Any

from skerry_engine.decisions.candidates import Candidates
from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.metrics.bounds import rows_needed
from skerry_engine.metrics.predictions import Targets
from skerry_engine.metrics.ratio import Ratio
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal
from skerry_schema.selections import LimitReport

_MOST_NAMED = 5


def limits_unmet(
    criteria: Criteria, targets: Targets, nearest: Candidates, subject: str | None = None
) -> Refusal:
    """The refusal. `subject` names the nearest point, if no other was asked about."""
    constraints = criteria.constraints
    reports = constraints.reports(nearest)
    pairs = zip(constraints.tightest(nearest), reports, strict=True)
    broken = [_broken(constraint, report) for constraint, report in pairs if not report.met]
    scarce = [lack for c in constraints.all if (lack := _too_few_rows(criteria, targets, c))]
    more = f"; and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    at, cure = "", "Loosen the limits."
    if constraints.alpha is not None:
        at = f" at {percent(constraints.confidence)} confidence"
        cure = "Loosen the limits, add rows, or lower `confidence`."
    opening = f"No operating point meets the limits{at}. At the nearest,"
    if subject:
        opening = f"{subject} does not meet the limits{at}:"
    sentences = [f"{opening} {'; '.join(broken[:_MOST_NAMED])}{more}."]
    sentences += [*dict.fromkeys(map(_lack, scarce[:2])), cure]
    context = {"limits": [r.model_dump(mode="json") for r in reports], "too_few_rows": scarce}
    return Refusal("limits_unmet", " ".join(sentences), "limits", context)


def percent(share: float | None) -> str:
    return f"{100 * (share or 0):.10g}%"


def _broken(constraint: Constraint, report: LimitReport) -> str:
    side, name = "at most" if constraint.is_max else "at least", constraint.metric.phrase
    wanted = f"a limit of {side} {constraint.threshold:g}"
    if report.value is None or report.bound is None:
        return f"{name} is undefined, against {wanted}"
    bound = f" and could be {report.bound:.4g}" if report.bound != report.value else ""
    return f"{name} is {report.value:.4g}{bound}, against {wanted}"


def _too_few_rows(
    criteria: Criteria, targets: Targets, constraint: Constraint
) -> dict[str, Any] | None:
    """The lack of rows, if the limit could not be shown to hold even with no row against it."""
    metric, alpha = constraint.metric, criteria.constraints.alpha
    if alpha is None or not (constraint.is_uncertain and constraint.is_on_a_share):
        return None
    label, rows = None, targets.n_rows
    if isinstance(metric, Ratio) and criteria.classes:
        if metric.priors(targets.classes) is not None:
            return None
        # A precision is at its surest when it rests on all the rows of its class.
        cells = metric.cells(targets.classes)
        rests_on = (cells.among if constraint.is_max else cells.hits).classes
        if rests_on.sum() == 1:
            label = criteria.classes.labels[rests_on.argmax()]
            rows = int(targets.classes.sizes @ rests_on) // targets.copies
    threshold = constraint.threshold
    needed = rows_needed(threshold if constraint.is_max else 1 - threshold, alpha)
    if needed is not None and rows >= needed:
        return None
    return {"limit": constraint.number, "class": label, "rows": rows, "needed": needed}


def _lack(lack: dict[str, Any]) -> str:
    if lack["needed"] is None:
        return "No number of rows can show that a share is exactly 0 or 1."
    subject = "The job" if lack["class"] is None else f"The class {text_of(lack['class'])!r}"
    return (
        f"{subject} has too few rows for that confidence: {lack['rows']:,} search rows, where its "
        f"limit needs {lack['needed']:,} even if none of them goes against it."
    )
