"""What every metric defines, and the list of those that users can name."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np

from skerry_engine.families.base import Task
from skerry_engine.metrics.bounds import REPORTED_ALPHA, Interval, estimate
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Predictions
from skerry_schema.base import Estimate
from skerry_schema.jobs import ObjectiveInfo

# By name. A subclass of `Metric` enters it by setting `name`.
METRICS: dict[str, type["Metric"]] = {}


class Metric(ABC):
    """A figure of one model on one split. An instance is bound to its argument, if it takes one."""

    name: ClassVar[str] = ""
    title: ClassVar[str]  # for people
    task: ClassVar[Task | None] = None  # None for a complexity, which suits either task
    argument: ClassVar[Literal["class", "quantile", "tolerance"] | None] = None
    direction: Literal["min", "max"] = "min"
    is_share: bool = False  # it lies between 0 and 1
    follows_rule: bool = False  # any model has it, and a rule is solved for to move it
    side: int = 0  # 1 if it only rises as a regression's predictions do, and −1 if it only falls
    # The default corner of the hypervolume, or None for what a model that ignores the features
    # scores. It never depends on the family, so that families can be compared.
    reference: ClassVar[float | None] = None
    # Whether a limit is held to the confidence bound, and not to the estimate.
    limit_takes_confidence: ClassVar[bool] = False
    takes_action: ClassVar[bool] = False  # its `class` may also be an action
    takes_beta: ClassVar[bool] = False
    needs_selection: ClassVar[bool] = False  # it is defined by a selection, so no search has it
    needs_fit: ClassVar[bool] = False  # only some families have it
    selects_features: ClassVar[bool] = False  # it varies only if the search may drop columns

    def __init_subclass__(cls) -> None:
        if "name" in vars(cls):
            METRICS[cls.name] = cls

    def __init__(self, given: Any = None, text: object = None) -> None:
        """`given` is the argument: a number or a class's index. `text` is how users write it."""
        self.given = given
        self.full_name = self.name if text is None else f"{self.name}:{text}"  # in results
        self.phrase = self.full_name  # in messages
        if self.argument == "class":
            self.phrase = f"{self.name} of {text!r}"

    @abstractmethod
    def score(self, predictions: Predictions) -> float:
        """The value, as a search sees it."""

    def interval(self, predictions: Predictions, alpha: float) -> Interval | None:
        """The bounds with `alpha` in each tail, or None if the sampling of rows gives none."""
        return None

    def estimate(self, predictions: Predictions) -> Estimate:
        """The value with its 95% interval."""
        value = self.score(predictions)
        is_defined = np.isfinite(value)
        return estimate(value, self.interval(predictions, REPORTED_ALPHA) if is_defined else None)


class ConfusionMetric(Metric):
    """A function of the confusion matrix, so that a decision rule can move it."""

    task: ClassVar[Task | None] = "classification"
    limit_takes_confidence = follows_rule = True
    # What a search and the ranking methods take for a value that is undefined.
    if_undefined: ClassVar[float] = np.nan

    @abstractmethod
    def values(self, confusions: Confusions) -> np.ndarray:
        """(n,), NaN where it is undefined."""

    @abstractmethod
    def bounds(self, confusions: Confusions, alpha: float, *, upper: bool) -> np.ndarray:
        """(n,) one-sided confidence bounds."""

    @abstractmethod
    def gradient(self, confusions: Confusions) -> np.ndarray:
        """(n or 1, T or 1, n_cells): the change for each row, or unit of amount, that moves from
        the diagonal to a cell. As costs, it gives the rule that is best for the metric nearby."""

    def linear_form(self, confusions: Confusions, *, down: bool) -> np.ndarray:
        """What to add to the costs to move the metric down, or else up. Shaped as `gradient`."""
        return self.gradient(confusions) * (1 if down else -1)

    def has_quick_bounds(self, confusions: Confusions) -> bool:
        """Whether bounds cost little more than values, so that a whole front can be given them."""
        return False

    def score(self, predictions: Predictions) -> float:
        value = self.values(predictions.confusions)[0]
        return self.if_undefined if np.isnan(value) else value

    def estimate_from(self, confusion: Confusions) -> Estimate:
        """The value with its 95% interval, for the first of the matrices."""
        low, high = (self.bounds(confusion, REPORTED_ALPHA, upper=u)[0] for u in (False, True))
        return estimate(self.values(confusion)[0], (low, high))


def describe_metrics() -> list[ObjectiveInfo]:
    return [
        ObjectiveInfo(
            name=metric.name,
            title=metric.title,
            task=metric.task,
            argument=metric.argument,
            direction=metric.direction,
            is_share=metric.is_share,
            on_any_front=metric.follows_rule,
            in_tradeoff=not metric.needs_selection,
            needs_fit=metric.needs_fit,
        )
        for metric in METRICS.values()
    ]
