"""What a selection asks of a decision rule, with its names resolved against the classes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.decisions.constraints import Constraints
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics import METRICS, Metric
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.pairs import CellRate, ClassError
from skerry_schema.errors import Refusal, quoted, suggestion
from skerry_schema.selections import Limit, Selection


class Criteria:
    """A selection's costs, priors and constraints. Whatever is wrong with them is refused here.

    A limit can name any metric of the confusion matrix, or one of `objectives`.
    """

    def __init__(
        self, selection: Selection, classes: Classes | None, objectives: Sequence[Metric] = ()
    ) -> None:
        self.selection, self.classes, self.objectives = selection, classes, objectives
        metrics = [self._metric(limit, f"limits.{n}") for n, limit in enumerate(selection.limits)]
        self.constraints = Constraints(selection.limits, metrics, selection.confidence)

    @cached_property
    def cost(self) -> ExpectedCost:
        """The user's costs, in which a mistake that is not named costs 1."""
        classes = self._classes_for("costs")
        matrix = 1 - np.eye(len(classes))
        for true, row in self.selection.costs.items():
            k = classes.index(true, "costs")
            for predicted, cost in row.items():
                matrix[k, classes.index(predicted, "costs")] = cost
            if matrix[k, k]:
                detail = (
                    f"`costs` gives calling {true!r} by its own name the cost {matrix[k, k]:g}. "
                    "A right answer costs 0: subtract that from each cost of this class."
                )
                raise Refusal("invalid_request", detail, "costs")
        if not matrix.any():
            detail = "`costs` are all 0. Give some mistake a cost."
            raise Refusal("invalid_request", detail, "costs")
        return ExpectedCost(CellLayout(len(classes)).flatten(matrix)[None])

    def priors(self, y: np.ndarray) -> np.ndarray | None:
        """(Q,), if any are given. The classes not named divide the rest as they divide `y`."""
        if not self.selection.priors:
            return None
        classes = self._classes_for("priors")
        priors = np.full(len(classes), np.nan)
        for label, share in self.selection.priors.items():
            priors[classes.index(label, "priors")] = share
        total, unnamed = np.nansum(priors), np.isnan(priors)
        if unnamed.any():
            if total > 1 + 1e-9:
                missing = quoted(classes.texts[k] for k in np.flatnonzero(unnamed))
                detail = (
                    f"`priors` add up to {total:g} without {missing}. Name every class, or give "
                    "shares of 1."
                )
                raise Refusal("invalid_request", detail, "priors")
            sizes = np.bincount(y, minlength=len(classes))[unnamed]
            priors[unnamed] = max(0, 1 - total) * sizes / sizes.sum()
        if not priors.any():
            detail = "`priors` are all 0. Give some class a share."
            raise Refusal("invalid_request", detail, "priors")
        return priors / priors.sum()

    def _classes_for(self, field: str) -> Classes:
        if self.classes is None:
            detail = f"`{field}` names classes, and this job predicts numbers. Leave it out."
            raise Refusal("unsupported_combination", detail, field)
        return self.classes

    def _metric(self, limit: Limit, field: str) -> Metric:
        if limit.true is None:
            return self._named_metric(limit, field)
        classes = self._classes_for(f"{field}.true")
        true = classes.index(limit.true, f"{field}.true")
        if limit.predicted is None:
            return ClassError(true, classes.texts)
        return CellRate(true, classes.index(limit.predicted, f"{field}.predicted"), classes.texts)

    def _named_metric(self, limit: Limit, field: str) -> Metric:
        name, classes = limit.objective or "", self.classes
        plain_name, colon, text = name.partition(":")
        general = {
            n: m
            for n, m in METRICS.items()
            if classes and issubclass(m, ConfusionMetric) and not m.needs_selection
        }
        metric = general.get(plain_name)
        if classes and metric and metric.argument and not (colon and limit.label is not None):
            if not colon and limit.label is None:
                detail = f"A limit on {name!r} needs a `class`. {suggestion('', classes.texts)}"
                raise Refusal("invalid_request", detail, f"{field}.class")
            label = classes.index(text if limit.label is None else limit.label, f"{field}.class")
            return metric(label, classes.texts[label])
        # An objective with an argument can go by its plain name, if it is the only one.
        matches = [each for each in self.objectives if name in (each.full_name, each.name)]
        if limit.label is not None and (matches or metric):
            raise Refusal("invalid_request", f"{name!r} takes no `class`.", f"{field}.class")
        if metric and not colon:
            return metric()
        if len(matches) != 1:
            known = dict.fromkeys([*general, *(each.full_name for each in self.objectives)])
            detail = f"This job has no objective {name!r}. {suggestion(name, known)}"
            raise Refusal("unknown_objective", detail, f"{field}.objective")
        return matches[0]
