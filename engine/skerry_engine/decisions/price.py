"""What limits cost: the aim with and without them, and as one of them moves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skerry_engine.decisions.candidates import losses
from skerry_engine.decisions.constraints import Constraint
from skerry_engine.decisions.solve import Solution
from skerry_engine.metrics import Metric
from skerry_engine.metrics.signed import SignedCost
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded
from skerry_schema.selections import CurvePoint, LimitCurve, LooserLimit, Price, Selection

_LOOSER = 0.2  # of what a limit allows: 5% becomes 6%
_MUCH = 0.2  # of the aim's distance from its ideal
_LEAST_SHARE = 0.005  # a smaller gain in a share is not worth a warning
_MOST_SCANNED = 20_000  # points of one set, in search of a gain
_CURVE_POINTS = 10


Solve = Callable[[Selection], Solution]


@dataclass(frozen=True)
class Priced:
    """A solution beside the same choice with no limits, if it has limits and an aim."""

    solution: Solution
    free: Solution | None = None
    price: Price | None = None


def priced(solution: Solution, solve: Solve) -> Priced:
    """Solves again with no limits and, where they cost much, with a looser one and by group."""
    selection, aim = solution.criteria.selection, solution.aim
    if aim is None or not selection.limits:
        return Priced(solution)
    free = solve(selection.model_copy(update={"limits": []}))
    values = {"with_limits": solution.value, "without_limits": free.value}
    price = Price(aim=aim.full_name, direction=aim.direction, **values)
    if _is_much_better(aim, free.value, solution.value):
        price.looser = _looser(solution, aim, solve)
        if solution.criteria.reads_groups and not selection.rule_by_group:
            price.with_rule_by_group = by_group(selection, solve).feasible_value
    return Priced(solution, free, price)


def bounded(solution: Solution) -> Solution:
    """The same, unless its selection would be best served by predictions without end."""
    criteria = solution.criteria
    if not criteria.runs_off:
        return solution
    aim = criteria.margin_aim
    way, side = ("higher", "over") if criteria.runs_off > 0 else ("lower", "under")
    cause, field = f"The aim is {aim.phrase}", "aim"
    if isinstance(aim, SignedCost):
        cause, field = f"`{side}_cost` is 0", f"{side}_cost"
    detail = (
        f"{cause}, so ever {way} predictions would do best, and no limit is against them. Give "
        f"both sides a cost, or limit '{side}_share' or 'mean_{side}'."
    )
    raise Refusal("invalid_request", detail, field)


def by_group(selection: Selection, solve: Solve) -> Solution:
    return solve(selection.model_copy(update={"rule_by_group": True}))


def price_warnings(price: Price | None, solution: Solution) -> list[str]:
    if price is None or solution.aim is None or price.with_limits is None:
        return []
    aim, warnings = solution.aim, list[str]()
    if looser := price.looser:
        sides = {(each.number, each.side): each for each in solution.criteria.constraints.all}
        constraint = sides[looser.limit, looser.side]
        detail = (
            f"A slightly looser limit would buy much: with {constraint.limited.phrase} "
            f"{'at most' if constraint.is_max else 'at least'} {looser.at:g} in place of "
            f"{constraint.threshold:g}, {aim.phrase} would be {looser.value:.4g} and not "
            f"{price.with_limits:.4g}."
        )
        warnings.append(Coded("looser_limit_buys_much", detail, **dict(looser)))
    if _is_much_better(aim, price.with_rule_by_group, price.with_limits):
        detail = (
            f"One rule for all groups is costly under these limits: {aim.phrase} is "
            f"{price.with_limits:.4g}, and would be {price.with_rule_by_group:.4g} with "
            "`rule_by_group`. Deciding by group is unlawful in some uses."
        )
        warnings.append(Coded("one_rule_is_costly", detail, by_group=price.with_rule_by_group))
    return warnings


def limit_curve(
    solve: Solve, selection: Selection, number: int, values: list[float] | None
) -> LimitCurve:
    """The aim as limit `number` takes each of `values`, or else a range about its own."""
    given = bounded(solve(selection))
    selection, aim = given.criteria.selection, given.aim
    if aim is None:
        detail = f"The method {selection.method!r} has no aim to draw. Use another."
        raise Refusal("unsupported_combination", detail, "selection.method")
    constraint = given.criteria.constraints.tightest(given.point)[number]
    free = solve(selection.model_copy(update={"limits": []}))
    others = [limit for k, limit in enumerate(selection.limits) if k != number]
    if others and not values and given.reason is None:
        eased = solve(selection.model_copy(update={"limits": others}))
        values = _range_beyond(constraint, _range_about(constraint, given, eased, solve)[-1])
    points = []
    for at in sorted(set(values or _range_about(constraint, given, free, solve))):
        found = given if at == constraint.threshold else solve(moved(selection, constraint, at))
        points.append(CurvePoint(at=at, value=found.feasible_value))
    return LimitCurve(
        aim=aim.full_name,
        direction=aim.direction,
        limit=number,
        side=constraint.side,
        limited=constraint.limited.phrase,
        at=constraint.threshold,
        without_limits=free.value,
        points=points,
    )


def _range_about(
    constraint: Constraint, given: Solution, free: Solution, solve: Solve
) -> list[float]:
    """From well inside the limit, or the least that can be had, to where the choice without limits
    would meet it."""
    alpha, widest = given.criteria.constraints.alpha, _loosened(constraint, 4)
    looser, tighter = (max, min) if constraint.is_max else (min, max)
    if free.criteria.reads_groups == given.criteria.reads_groups:
        widest = np.nan_to_num(constraint.tested(free.point, alpha)[0], nan=widest)
    if looser(widest, _loosened(constraint, _LOOSER)) != widest:
        widest = _loosened(constraint, 1)
    start = tightest = _loosened(constraint, -0.75 if constraint.metric.is_share else -0.25)
    if (near := solve(moved(given.criteria.selection, constraint, tightest))).reason is None:
        least = np.nan_to_num(constraint.tested(near.point, alpha)[0], nan=tightest)
        start = tighter(looser(least, tightest), widest)
    spread = start + (widest - start) * np.linspace(0, 1, _CURVE_POINTS)[1:] ** 2
    return [constraint.threshold, *(float(f"{value:.3g}") for value in (tightest, *spread))]


def _range_beyond(constraint: Constraint, reach: float) -> list[float]:
    """From a limit that is not met to well past `reach`, where the other limits leave it."""
    own = constraint.threshold
    spread = own + (reach - own) * np.linspace(0, 1.5, _CURVE_POINTS + 1)[1:]
    spread = spread.clip(0, 1) if constraint.metric.is_share else spread
    return [own, *(float(f"{value:.3g}") for value in spread)]


def _looser(solution: Solution, aim: Metric, solve: Solve) -> LooserLimit | None:
    """The limit whose loosening would gain most, if that is much.

    The points that were tried anyway show which limit it is, and choosing again confirms it.
    """
    constraints, hopes = solution.criteria.constraints, []
    sides = {(each.number, each.side): each for each in constraints.all}
    for points in solution.source.tried:
        if len(points) > _MOST_SCANNED:
            continue
        points = points.take(np.argsort(losses(points, aim), kind="stable"))
        broken = {c: c.violation(points, constraints.alpha) > 0 for c in constraints.all}
        for key, constraint in sides.items():
            looser = _loosened(constraint, _LOOSER)
            fails = [
                c.at(looser).violation(points, constraints.alpha) > 0
                if (c.number, c.side) == key
                else was
                for c, was in broken.items()
            ]
            if not (is_out := np.any(fails, axis=0)).all():
                hopes.append((losses(points.at(is_out.argmin()), aim)[0], key, looser))
    if not hopes:
        return None
    loss, key, at = min(hopes)
    if not _is_much_better(aim, loss * (1 if aim.direction == "min" else -1), solution.value):
        return None
    value = solve(moved(solution.criteria.selection, sides[key], at)).feasible_value
    if value is None or not _is_much_better(aim, value, solution.value):
        return None
    return LooserLimit(limit=key[0], side=key[1], at=at, value=value)


def _is_much_better(aim: Metric, value: float | None, than: float | None) -> bool:
    if value is None or than is None:
        return False
    is_raised = aim.direction == "max"
    gain = value - than if is_raised else than - value
    room = 1 - than if is_raised and aim.task == "classification" else abs(than)
    return gain > max(_MUCH * room, _LEAST_SHARE * aim.is_share)


def _loosened(constraint: Constraint, share: float) -> float:
    """The threshold that allows `share` more than this one does: 5% becomes 6% at 0.2."""
    threshold, is_share = constraint.threshold, constraint.metric.is_share
    room = 1 - threshold if is_share and not constraint.is_max else abs(threshold)
    at = threshold + share * room * (1 if constraint.is_max else -1)
    return float(f"{np.clip(at, 0, 1) if is_share else at:.6g}")


def moved(selection: Selection, constraint: Constraint, threshold: float) -> Selection:
    """The selection with that side of that limit at another threshold."""
    limits = list(selection.limits)
    limits[constraint.number] = limits[constraint.number].model_copy(
        update={constraint.side: threshold}
    )
    return selection.model_copy(update={"limits": limits})
