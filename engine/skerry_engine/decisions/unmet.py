"""Why no point was found that meets the limits, and what can be had instead."""

from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import numpy as np

from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.price import Priced, Solve, bounded, by_group, moved, priced
from skerry_engine.decisions.solve import Solution
from skerry_engine.metrics.bounds import rows_needed
from skerry_engine.metrics.groups import Gap, InGroup
from skerry_engine.metrics.pairs import PairAuc
from skerry_engine.metrics.predictions import Targets
from skerry_engine.metrics.ratio import Ratio
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import LimitReport, Selection

_MOST_NAMED = 5
# How much further than the nearest point each try goes, as a share of its distance from the limit.
_MARGINS = (0, 0, 0.05, 0.25, 1)


def priced_choice(solve: Solve, selection: Selection) -> Priced:
    """What `solve` chooses, with its price. If that breaks the limits, it is refused with the
    nearest limits that can be had."""
    if (found := bounded(solve(selection))).reason is not None:
        return priced(found, solve)
    criteria, constraints = found.criteria, found.criteria.constraints
    selection, offer = criteria.selection, _offer(found, solve)
    reports, broken = [], []
    tightest = constraints.tightest(found.point)
    for constraint, report in zip(tightest, constraints.reports(found.point), strict=True):
        offered = offer and offer.criteria.selection.limits[constraint.number]
        if is_offered := bool(offered and offered != report.limit):
            report.bound, report.met = getattr(offered, constraint.side), False
        reports.append(report)
        broken += [] if report.met else [_broken(constraint, report, is_offered)]
    scarce = [lack for each in constraints.all for lack in _too_few_rows(criteria, each)]
    more = f"; and {len(broken) - _MOST_NAMED} more" if len(broken) > _MOST_NAMED else ""
    at, cure = "", "Loosen the limits."
    if constraints.alpha is not None:
        at = f" at {percent(constraints.confidence)} confidence"
        cure = "Loosen the limits, add rows, or lower `confidence`."
    opening = f"The search found no point that meets the limits{at}, though one may exist."
    if scarce:
        opening = f"No operating point can meet the limits{at}."
    opening += " At the nearest found,"
    if found.subject:
        opening = f"{found.subject} does not meet the limits{at}:"
    may_help = criteria.reads_groups and not (selection.rule_by_group or scarce or found.subject)
    if helps := may_help and by_group(selection, solve).reason is not None:
        cure = (
            "A rule that reads the group would meet them: set `rule_by_group`, if deciding by "
            "group is lawful in your use. Otherwise, loosen the limits."
        )
    sentences = [f"{opening} {'; '.join(broken[:_MOST_NAMED])}{more}."]
    if never := never_predicted(offer or found):
        sentences.append(f"That point never predicts {quoted(never)}.")
    sentences += [*dict.fromkeys(map(_lack, scarce[:2])), cure]
    nearest = offer and offer.criteria.selection.model_dump(mode="json", exclude_defaults=True)
    context = {
        "limits": [report.model_dump(mode="json") for report in reports],
        "nearest_limits": nearest and nearest["limits"],
        "is_certain": bool(scarce or found.subject),
        "too_few_rows": scarce,
        "price": None,
        "never_predicts": never,
        "met_with_rule_by_group": bool(helps),
    }
    raise Refusal("limits_unmet", " ".join(sentences), "limits", context)


def _offer(nearest: Solution, solve: Solve) -> Solution | None:
    """The choice under limits that are loosened to the nearest point, if one is found.

    The solver's path depends on the limits, so it may not find that point again. Only solving for
    them shows that they will be accepted.
    """
    for margin in _MARGINS:
        selection, constraints = nearest.criteria.selection, nearest.criteria.constraints
        broken = {c: c.violation(nearest.point, constraints.alpha)[0] for c in constraints.all}
        for each in sorted((c for c in broken if broken[c] > 0), key=broken.__getitem__):
            if not np.isfinite(at := each.tested(nearest.point, constraints.alpha)[0]):
                return None
            at += margin * (at - each.threshold)
            at = np.clip(at, 0, 1) if each.is_on_a_share else at
            outwards = Context(4, ROUND_CEILING if each.is_max else ROUND_FLOOR)
            selection = moved(selection, each, float(outwards.create_decimal(f"{at:.12g}")))
        if (nearest := solve(selection)).reason is not None:
            return nearest
    return None


def percent(share: float | None) -> str:
    return f"{100 * (share or 0):.10g}%"


def never_predicted(solution: Solution) -> list[str]:
    """The classes that the point gives to none of the rows that it was chosen on."""
    if (classes := solution.criteria.classes) is None:
        return []
    totals = solution.point.confusions().decided()[0, : len(classes)]
    return [classes.texts[k] for k in np.flatnonzero(totals == 0)]


def _broken(constraint: Constraint, report: LimitReport, is_offered: bool) -> str:
    side, name = "at most" if constraint.is_max else "at least", constraint.metric.phrase
    wanted = f"a limit of {side} {constraint.threshold:g}"
    if report.value is None or report.bound is None:
        return f"{name} is undefined, against {wanted}"
    if is_offered:
        return f"{name} is {report.value:.4g}, and {wanted} would have to be {report.bound:g}"
    bound = f" and could be {report.bound:.4g}" if report.bound != report.value else ""
    return f"{name} is {report.value:.4g}{bound}, against {wanted}"


def _too_few_rows(criteria: Criteria, constraint: Constraint) -> list[dict[str, Any]]:
    """Where the limit could not be shown to hold even with no row against it."""
    metric, alpha, targets = constraint.metric, criteria.constraints.alpha, criteria.targets
    if alpha is None or not (constraint.is_uncertain and constraint.is_on_a_share):
        return []
    if constraint.waived_for is not None:  # the class is then left out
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
