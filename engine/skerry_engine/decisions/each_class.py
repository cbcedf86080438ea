"""What a report says of limits for each class, and of the classes that they rule out."""

import numpy as np
from scipy.special import betaincinv

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.rules import ThresholdRule
from skerry_engine.metrics.bounds import rows_needed
from skerry_schema.base import text_of
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded
from skerry_schema.selections import NeverGiven

_GROWTHS = 1.1 ** np.arange(1, 73)  # up to a thousand times the rows


def each_class_sentences(criteria: Criteria) -> list[str]:
    limits = criteria.constraints
    if not (limits.alpha and limits.confidence and any(each.each_class for each in limits.limits)):
        return []
    return [
        "That confidence is for each class on its own, so up to about one class in "
        f"{1 / (1 - limits.confidence):.0f} may fall short."
    ]


def never_given(criteria: Criteria, search: Observed) -> list[NeverGiven]:
    """The classes that the rule leaves out under a limit on each one's precision."""
    wanted = {
        c.waived_for: c.threshold
        for c in sorted(criteria.constraints.all, key=lambda c: c.threshold)
        if c.waived_for is not None and c.side == "min" and search.rules_out(c.waived_for, None)[0]
    }
    rule, targets = search.applied, search.targets
    if not (wanted and isinstance(rule, ThresholdRule) and search.predictions):
        return []
    outputs = search.predictions.outputs
    first, _, by_measure = rule.choices(outputs, targets.amounts, targets.groups)
    sureness = by_measure[rule.measure]
    if not rule.actions:  # then a class that is ruled out is no row's first choice
        first, sureness = outputs.argmax(axis=1), outputs.max(axis=1)
    order, found = np.argsort(-sureness, kind="stable"), []
    first, y, worth = first[order], targets.y[order], targets.effective_rows / len(order)
    for k, precision in sorted(wanted.items()):
        is_right = y[first == k] == k
        needed = _rows_needed(is_right, precision, criteria.constraints.alpha, worth)
        label = criteria.decision_names.classes.labels[k]
        found.append(NeverGiven(label=label, rows=len(is_right), needed=needed))
    return found


def never_given_warnings(classes: list[NeverGiven]) -> list[str]:
    if not classes:
        return []
    names = [text_of(each.label) for each in classes]
    detail = (
        f"The rule never gives {len(names):,} of the classes, since the search rows can't show "
        f"that they reach their precision: {quoted(names)}. `never_given` has the rows that each "
        "would need."
    )
    return [Coded("class_never_given", detail, classes=names)]


def _rows_needed(
    is_right: np.ndarray, precision: float, alpha: float | None, worth: float
) -> int | None:
    """How many rows like these would show the precision at some threshold.

    `is_right` (n,) is for the rows that first choose the class, the surest first. Each counts as
    `worth` independent rows.
    """
    if not len(is_right):
        fewest = rows_needed(1 - precision, alpha) if alpha else 1
        return fewest and int(np.ceil(fewest / worth))
    right, given = is_right.cumsum(), np.arange(1, len(is_right) + 1)
    is_cut = is_right & ~np.append(is_right[1:], False) & (right > precision * given)
    if alpha is None or not is_cut.any():
        return None
    right, given = (each[is_cut, None] * worth * _GROWTHS for each in (right, given))
    is_shown = (betaincinv(right, given - right + 1, alpha) >= precision).any(axis=0)
    return int(np.ceil(len(is_right) * _GROWTHS[is_shown.argmax()])) if is_shown.any() else None
