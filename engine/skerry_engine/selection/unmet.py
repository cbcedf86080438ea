"""Why no point meets the limits, and what can be had instead."""

from typing import Any

from skerry_engine.selection.bounds import rows_needed
from skerry_engine.selection.front import Points
from skerry_engine.selection.limits import Limits, Side
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal
from skerry_schema.selections import LimitReport

_MOST_NAMED = 5


def refusal(limits: Limits, nearest: Points) -> Refusal:
    selection, reports = limits.selection, limits.reports(nearest)
    pairs = zip(limits.worst_sides(nearest), reports, strict=True)
    broken = [_broken(side, report) for side, report in pairs if not report.met]
    scarce = [lack for side in limits.sides if (lack := _too_few_rows(limits, side))]
    more = f"; and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    at = "" if limits.risk is None else f" at {percent(selection.confidence)} confidence"
    opening = f"No operating point meets the limits{at}. At the nearest,"
    if selection.method == "member":
        opening = f"Member {selection.member} does not meet the limits{at}:"
    elif nearest.blend:
        opening = f"The ensemble does not meet the limits{at}:"
    cure = (
        "Loosen the limits."
        if limits.risk is None
        else "Loosen the limits, add rows, or lower `confidence`."
    )
    sentences = [f"{opening} {'; '.join(broken[:_MOST_NAMED])}{more}."]
    sentences += [*dict.fromkeys(map(_lack, scarce[:2])), cure]
    context = {"limits": [r.model_dump(mode="json") for r in reports], "too_few_rows": scarce}
    return Refusal("limits_unmet", " ".join(sentences), "limits", context)


def percent(share: float | None) -> str:
    return f"{100 * (share or 0):.10g}%"


def _broken(side: Side, report: LimitReport) -> str:
    wanted = f"a limit of {'at most' if side.is_max else 'at least'} {side.edge:g}"
    if report.value is None or report.bound is None:
        return f"{side.gauge.name} is undefined, against {wanted}"
    bound = f" and could be {report.bound:.4g}" if report.bound != report.value else ""
    return f"{side.gauge.name} is {report.value:.4g}{bound}, against {wanted}"


def _too_few_rows(limits: Limits, side: Side) -> dict[str, Any] | None:
    """Whether the limit could not be shown to hold even if no row went against it."""
    front, rate = limits.front, side.gauge.rate
    if limits.risk is None or not side.is_uncertain or (rate and rate.mix is not None):
        return None
    label, rows = None, len(front.problem.targets("search"))
    if rate and front.classes:
        # A precision is at its surest when it rests on all the rows of its class.
        rests_on = (rate.among if side.is_max else rate.hits).any(axis=1)
        if rests_on.sum() == 1:
            label, rows = front.classes.labels[rests_on.argmax()], front.census.sizes @ rests_on
    needed = rows_needed(side.edge if side.is_max else 1 - side.edge, limits.risk)
    if needed is not None and rows // front.copies >= needed:
        return None
    return {
        "limit": side.number,
        "class": label,
        "rows": int(rows) // front.copies,
        "needed": needed,
    }


def _lack(lack: dict[str, Any]) -> str:
    if lack["needed"] is None:
        return "No number of rows can show that a share is exactly 0 or 1."
    subject = "The job" if lack["class"] is None else f"The class {text_of(lack['class'])!r}"
    return (
        f"{subject} has too few rows for that confidence: {lack['rows']:,} search rows, where its "
        f"limit needs {lack['needed']:,} even if none of them goes against it."
    )
