"""Whether limits hold on rows that played no part in choosing the rule."""

import numpy as np

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.constraints import Constraint, Constraints
from skerry_schema.base import Estimate
from skerry_schema.notices import Coded
from skerry_schema.selections import LimitVerdict, Verdict

_DEFAULT_CONFIDENCE = 0.95
WORST_FIRST: list[Verdict] = ["broken", "unsure", "confirmed"]


def judge(constraints: Constraints, observed: Observed, chances: int = 1) -> list[LimitVerdict]:
    """For each limit, the verdict and the figure of the constraint that does worst.

    The risk of a wrong `broken` is shared among that many `chances` to give one.
    """
    alpha = 1 - (constraints.confidence or _DEFAULT_CONFIDENCE)
    verdicts = []
    for number, limit in enumerate(constraints.limits):
        own = [each for each in constraints.all if each.number == number]
        if own[0].is_fact:
            verdicts.append(LimitVerdict(limit=limit, figure=own[0].limited.phrase, is_fact=True))
            continue
        own = [each for each in own if not each.is_waived(observed)[0]]
        if not own:  # the rule gives no class at all
            verdicts.append(LimitVerdict(limit=limit, test=Estimate.exact(None)))
            continue
        found = {each: _verdict(each, observed, alpha, chances * len(own)) for each in own}
        # Of many classes, one that these rows happen to lack says least.
        seen = [c for c in own if c.label is None or np.isfinite(c.tested(observed, None)[0])]
        worst = min(
            seen or own,
            key=lambda c: (WORST_FIRST.index(found[c]), -c.violation(observed, None)[0]),
        )
        verdicts.append(
            LimitVerdict(
                limit=limit,
                figure=worst.limited.phrase,
                test=observed.estimate(worst.metric),
                test_group=worst.group_name,
                test_class=worst.label,
                verdict=min(found.values(), key=WORST_FIRST.index),
            )
        )
    return verdicts


def broken_warnings(verdicts: list[LimitVerdict], rows: str) -> list[str]:
    """`rows` names them, as "the test rows"."""
    return [
        Coded(
            "limit_broken",
            f"A limit is broken on {rows}: {each.figure}"
            + (f" in group {each.test_group!r}" if each.test_group else "")
            + f" is {each.test.value:.4g} there, against {_wanted(each)}. That is more than chance "
            "explains, so do not rely on this limit.",
            limit=number,
            value=each.test.value,
        )
        for number, each in enumerate(verdicts)
        if each.verdict == "broken" and each.test
    ]


def _wanted(verdict: LimitVerdict) -> str:
    limit = verdict.limit
    sides = {"at least": limit.min, "at most": limit.max, "a gap of at most": limit.max_gap}
    return " and ".join(f"{words} {value:g}" for words, value in sides.items() if value is not None)


def _verdict(constraint: Constraint, observed: Observed, alpha: float, n_tests: int) -> Verdict:
    """Any one of `n_tests` bounds could say `broken`, so they share `alpha` for that."""
    metric, sign = constraint.metric, 1 if constraint.is_max else -1
    if constraint.always_holds:
        return "confirmed"
    value = observed.values(metric)[0]
    far = observed.bounds(metric, alpha, upper=constraint.is_max)[0]
    near = observed.bounds(metric, alpha / n_tests, upper=not constraint.is_max)[0]
    if np.isnan(far):  # it has no interval, but a largest error only grows
        near = value
    if sign * (near - constraint.threshold) > 0:
        return "broken"
    return "confirmed" if sign * (far - constraint.threshold) <= 0 else "unsure"
