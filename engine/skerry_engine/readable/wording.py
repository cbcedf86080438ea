"""Quantities and conditions in words."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from skerry_engine.data.dates import CLOCK
from skerry_engine.readable.branches import Among, Beside, Condition
from skerry_engine.readable.quantities import Discrete, Number, Quantity

DAY = 86_400
_SIGNS = {"<=": "≤", ">=": "≥"}


def title(quantity: Quantity) -> str:
    if isinstance(quantity, Discrete):
        return f"{quantity.cycle} of {quantity.column}" if quantity.cycle else quantity.column
    if quantity.since is not None:
        return f"days from {quantity.since} to {quantity.column}"
    return quantity.column + " (seconds)" * (quantity.encoder.layout == CLOCK)


def value_of(number: Number, value: float, digits: int = 15) -> str:
    """In the unit that `title` names."""
    if number.since is not None:
        return f"{value / DAY:.{min(digits, 6)}g}"
    if not number.is_date:
        return f"{value:.{digits}g}"
    return str(np.datetime64(round(value), "s")).replace("T", " ")


def level(quantity: Discrete, place: int) -> str:
    if place == len(quantity.names):
        or_missing = ", or missing" * (quantity.missing == place)
        return "any other" + or_missing if quantity.category else "missing"
    name = quantity.names[place]
    return name if not quantity.category else repr(name) if name else "missing"


def condition_text(condition: Condition, above: Sequence[Condition]) -> str:
    """Leaves out the values that the conditions `above` it have already sent elsewhere."""
    alike = [each for each in (*above, condition) if each.quantity is condition.quantity]
    marks = [each for each in above if getattr(each.quantity, "number", None) is condition.quantity]
    takes_missing = all(each.takes_missing for each in alike + marks)
    if isinstance(condition, Beside):
        sign, value = _SIGNS.get(condition.sign, condition.sign), condition.cut.value
        text = f"{title(condition.quantity)} {sign} {value_of(condition.quantity, value)}"
        return text + " or missing" * takes_missing
    quantity = condition.quantity
    marked = np.logical_and.reduce([each.marked for each in alike if isinstance(each, Among)])
    if marked[-1] and quantity.category:
        left_out = _levels(quantity, ~condition.marked)
        left_out += ["missing"] * (not condition.takes_missing)
        words = "none of" if len(left_out) > 1 else "not"
        return f"{title(quantity)} is {words} {listed(left_out)}" + ", or missing" * takes_missing
    return f"{title(quantity)} is {listed(_levels(quantity, marked) + ['missing'] * takes_missing)}"


def _levels(quantity: Discrete, marked: np.ndarray) -> list[str]:
    """The named values among the marked ones. Neighbours in a cycle make a range."""
    places = [at for at in np.flatnonzero(marked[:-1]).tolist() if quantity.names[at]]
    if not quantity.cycle:
        return [level(quantity, at) for at in places]
    runs = [[at for _, at in run] for _, run in groupby(enumerate(places), lambda p: p[1] - p[0])]
    if len(runs) > 1 and places[0] == 0 and places[-1] == len(quantity.names) - 1:
        runs = [runs[-1] + runs[0], *runs[1:-1]]  # the cycle's end leads on to its start
    ends = (dict.fromkeys([run[0], run[-1]]) for run in runs)
    return [" to ".join(level(quantity, at) for at in each) for each in ends]


def listed(names: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
