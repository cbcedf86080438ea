"""The figure that a limit or a priority names, as read from operating points."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.selection.arguments import need_classes
from skerry_engine.selection.bounds import share_bound
from skerry_engine.selection.front import Front, Points
from skerry_engine.selection.rates import OF_A_CLASS, OF_ALL_CLASSES, Rate
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.selections import Limit


@dataclass(frozen=True)
class Gauge:
    """A share of the confusion matrix, or else a column of the front."""

    name: str
    rate: Rate | None
    column: int = 0
    counts_rows: bool = True  # it is a share of rows, so a limit on it takes a confidence

    def value(self, points: Points) -> np.ndarray:
        return self.rate.value(points.errors) if self.rate else points.column(self.column)

    def bound(self, points: Points, risk: float, *, upper: bool) -> np.ndarray:
        if self.rate:
            return self.rate.bound(points.errors, risk, upper=upper)
        trials = len(points.front.problem.targets("search"))
        hits = np.rint(self.value(points) * trials)
        return share_bound(hits, trials, risk, points.front.copies, upper=upper)


def gauge_of_column(front: Front, column: int) -> Gauge:
    rate = front.rate_of(column)
    counts_rows = rate is not None or front.kind_of(column) == "outside_tolerance"
    return Gauge(front.problem.objectives[column].name, rate, column, counts_rows)


def gauge_of(front: Front, limit: Limit, field: str) -> Gauge:
    if limit.true is None:
        return _named(front, limit, field)
    classes = need_classes(front.classes, f"{field}.true")
    true = classes.index(limit.true, f"{field}.true")
    if limit.predicted is None:
        return Gauge(f"the error on {classes.texts[true]!r}", front.census.cell(true, None))
    predicted = classes.index(limit.predicted, f"{field}.predicted")
    name = f"the share of {classes.texts[true]!r} called {classes.texts[predicted]!r}"
    return Gauge(name, front.census.cell(true, predicted))


def _named(front: Front, limit: Limit, field: str) -> Gauge:
    name, classes = limit.objective or "", front.classes
    names = [objective.name for objective in front.problem.objectives]
    kind, colon, text = name.partition(":")
    if classes and kind in OF_A_CLASS and not (colon and limit.label is not None):
        if not colon and limit.label is None:
            detail = f"A limit on {name!r} needs a `class`. {suggestion('', classes.texts)}"
            raise Refusal("invalid_request", detail, f"{field}.class")
        label = classes.index(text if limit.label is None else limit.label, f"{field}.class")
        return Gauge(f"{kind} of {classes.texts[label]!r}", front.census.named(kind, label))
    always = [*OF_A_CLASS, *OF_ALL_CLASSES] if classes else []
    # An objective with an argument can go by its plain name, if it is the only one.
    columns = [i for i, full in enumerate(names) if name in (full, front.kind_of(i))]
    if limit.label is not None and (columns or kind in always):
        raise Refusal("invalid_request", f"{name!r} takes no `class`.", f"{field}.class")
    if classes and name in OF_ALL_CLASSES:
        return Gauge(name, front.census.named(name))
    if len(columns) != 1:
        detail = f"This job has no objective {name!r}. {suggestion(name, [*always, *names])}"
        raise Refusal("unknown_objective", detail, f"{field}.objective")
    return gauge_of_column(front, columns[0])
