"""Why no point meets the limits, and what can be had instead."""

from typing import Any

import numpy as np

from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.price import Priced, Solve, by_group, priced
from skerry_engine.decisions.solve import Solution
from skerry_engine.metrics.bounds import rows_needed
from skerry_engine.metrics.groups import Gap, InGroup
from skerry_engine.metrics.pairs import PairAuc
from skerry_engine.metrics.predictions import Targets
from skerry_engine.metrics.ratio import Ratio
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import LimitReport, Price, Selection

_MOST_NAMED = 5


def priced_choice(solve: Solve, selection: Selection) -> Priced:
    """What `solve` chooses, with its price. If nothing meets the limits, it is refused with the
    nearest point."""
    chosen = priced(solve(selection), solve)
    if chosen.solution.reason is not None:
        return chosen
    nearest, price = chosen.solution, chosen.price
    criteria, constraints = nearest.criteria, nearest.criteria.constraints
    reports = constraints.reports(nearest.point)
    pairs = zip(constraints.tightest(nearest.point), reports, strict=True)
    broken = [_broken(constraint, report) for constraint, report in pairs if not report.met]
    scarce = [lack for each in constraints.all for lack in _too_few_rows(criteria, each)]
    more = f"; and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    at, cure = "", "Loosen the limits."
    if constraints.alpha is not None:
        at = f" at {percent(constraints.confidence)} confidence"
        cure = "Loosen the limits, add rows, or lower `confidence`."
    opening = f"No operating point meets the limits{at}. At the nearest,"
    if nearest.subject:
        opening = f"{nearest.subject} does not meet the limits{at}:"
    selection = criteria.selection
    may_help = criteria.reads_groups and not (selection.rule_by_group or scarce or nearest.subject)
    if helps := may_help and by_group(selection, solve).reason is not None:
        cure = (
            "A rule that reads the group would meet them: set `rule_by_group`, if deciding by "
            "group is lawful in your use. Otherwise, loosen the limits."
        )
    sentences = [f"{opening} {'; '.join(broken[:_MOST_NAMED])}{more}.", *_offer(nearest, price)]
    sentences += [*dict.fromkeys(map(_lack, scarce[:2])), cure]
    context = {
        "limits": [report.model_dump(mode="json") for report in reports],
        "too_few_rows": scarce,
        "price": price and price.model_dump(mode="json"),
        "never_predicts": never_predicted(nearest),
        "met_with_rule_by_group": bool(helps),
    }
    raise Refusal("limits_unmet", " ".join(sentences), "limits", context)


def percent(share: float | None) -> str:
    return f"{100 * (share or 0):.10g}%"


def never_predicted(solution: Solution) -> list[str]:
    """The classes that the point gives to none of the rows that it was chosen on."""
    if (classes := solution.criteria.classes) is None:
        return []
    totals = solution.point.confusions().decided()[0, : len(classes)]
    return [classes.texts[k] for k in np.flatnonzero(totals == 0)]


def _offer(nearest: Solution, price: Price | None) -> list[str]:
    sentences = []
    if nearest.aim and price and None not in (price.with_limits, price.without_limits):
        sentences.append(
            f"There, {nearest.aim.phrase} is {price.with_limits:.4g}, against "
            f"{price.without_limits:.4g} with no limits."
        )
    if never := never_predicted(nearest):
        sentences.append(f"That point never predicts {quoted(never)}.")
    return sentences


def _broken(constraint: Constraint, report: LimitReport) -> str:
    side, name = "at most" if constraint.is_max else "at least", constraint.metric.phrase
    wanted = f"a limit of {side} {constraint.threshold:g}"
    if report.value is None or report.bound is None:
        return f"{name} is undefined, against {wanted}"
    bound = f" and could be {report.bound:.4g}" if report.bound != report.value else ""
    return f"{name} is {report.value:.4g}{bound}, against {wanted}"


def _too_few_rows(criteria: Criteria, constraint: Constraint) -> list[dict[str, Any]]:
    """Where the limit could not be shown to hold even with no row against it."""
    metric, alpha, targets = constraint.metric, criteria.constraints.alpha, criteria.targets
    if alpha is None or not (constraint.is_uncertain and constraint.is_on_a_share):
        return []
    groups = (
        list(zip(criteria.grouping.names, targets.by_group, strict=False))
        if criteria.grouping
        else []
    )
    scopes: list[tuple[str | None, Targets]] = [(None, targets)]
    if isinstance(metric, Gap):
        scopes, alpha = [*groups], alpha / (len(groups) * (len(groups) - 1) / 2)
    elif isinstance(metric, InGroup):
        scopes = [groups[metric.group]]
    threshold = constraint.threshold
    needed = rows_needed(threshold if constraint.is_max else 1 - threshold, alpha)
    lacks = []
    for group, rows in scopes:
        k, count = _rows_behind(constraint, rows)
        if count is not None and (needed is None or count < needed):
            label = None if k is None else criteria.decision_names.classes.labels[k]
            lack = {"limit": constraint.number, "class": label, "rows": count, "needed": needed}
            lacks.append(lack if group is None else lack | {"group": group})
    return lacks


def _rows_behind(constraint: Constraint, targets: Targets) -> tuple[int | None, int | None]:
    """The one class that a share rests on, if any, and its rows. No rows if it is reweighted."""
    metric = constraint.metric
    metric = metric.metric if isinstance(metric, Gap | InGroup) else metric
    if not isinstance(metric, Ratio):
        return None, None if isinstance(metric, PairAuc) else targets.effective_rows
    if metric.priors(targets.classes) is not None:
        return None, None
    # A precision is at its surest when it rests on all the rows of its class.
    cells = metric.cells(targets.classes)
    rests_on = (cells.among if constraint.is_max else cells.hits).classes
    if rests_on.sum() == 1:
        return int(rests_on.argmax()), targets.classes.effective_rows(rests_on)
    return None, targets.effective_rows


def _lack(lack: dict[str, Any]) -> str:
    if lack["needed"] is None:
        return "No number of rows can show that a share is exactly 0 or 1."
    subject = "The job" if lack["class"] is None else f"The class {text_of(lack['class'])!r}"
    if "group" in lack:
        of_class = "" if lack["class"] is None else f", in the class {text_of(lack['class'])!r},"
        subject = f"The group {lack['group']!r}{of_class}"
    return (
        f"{subject} has too few rows for that confidence: as much evidence as {lack['rows']:,} "
        f"independent search rows, where its limit needs {lack['needed']:,} even if none of them "
        "goes against it."
    )
