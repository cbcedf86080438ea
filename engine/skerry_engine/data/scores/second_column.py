"""Finds the other class's score in a table of which one score column is in use."""

import re
from collections.abc import Iterator

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.splits import Subset
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec

_PROBE = 1000  # rows


def second_column_warnings(
    spec: JobSpec, search: Subset, classes: Classes, positive: int, used: str
) -> Iterator[str]:
    """Names a column that looks like the other class's score, beside `used` for `positive`.

    It is refused if the spec did not choose the one in use, since both may be needed.
    """
    data, rows, other = spec.data, search.rows[:_PROBE], classes.texts[1 - positive]
    taken = {used, data.target, data.group, data.weight, data.order_by, *data.ignore}
    scores = search.table.cells(used).take(rows).numbers()
    for name in (name for name in search.table.names if name not in taken):
        values = search.table.cells(name).take(rows).numbers()
        is_named = _is_named_for_other(name, used, classes, positive)
        if np.isnan(values).all() or not (is_named or _mirrors(values, scores)):
            continue
        detail = (
            f"Column {name!r} looks like the score of class {other!r}, but only {used!r} is bound "
            "to a class. Give both in family.columns, or name the other in data.ignore."
        )
        if not spec.family.columns:
            raise Refusal("invalid_probabilities", detail, "family.columns")
        yield Coded("unused_score_column", detail, column=name)


def _is_named_for_other(name: str, used: str, classes: Classes, positive: int) -> bool:
    """Whether the name is the other class's, holds it as a word, or is `used` with it put in."""
    own, other = (classes.texts[at].casefold() for at in (positive, 1 - positive))
    # A digit in a name more often numbers a feature than names a class.
    has_word = not other.isdigit() and other in re.split(r"[\W_]+", name.casefold())
    is_twin = name.casefold() == used.casefold().replace(own, other)
    return has_word or is_twin or classes.find(name) == 1 - positive


def _mirrors(values: np.ndarray, scores: np.ndarray) -> bool:
    """Whether two columns (n_rows,) have one sum in every row, but for rounding."""
    with np.errstate(all="ignore"):
        return bool(np.std(values + scores) < np.std(scores) / 20)
