"""From the names that users write to metrics that are bound to their arguments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from skerry_engine.data.classes import Classes
from skerry_engine.metrics import METRICS
from skerry_engine.metrics.base import Metric
from skerry_engine.metrics.classification import FBeta
from skerry_engine.metrics.groups import GAP_SUFFIX, gap_in
from skerry_schema.base import Label, text_of
from skerry_schema.errors import Refusal, suggestion


@dataclass(frozen=True)
class DecisionNames:
    """The classes, then the actions."""

    classes: Classes
    actions: Sequence[str] = ()

    @property
    def texts(self) -> list[str]:
        return [*self.classes.texts, *self.actions]

    def index(self, label: Label, field: str) -> int:
        if (text := text_of(label)) in self.actions:
            return len(self.classes) + self.actions.index(text)
        if self.actions and self.classes.find(label) is None:
            detail = f"There is no class or action {label!r}. {suggestion(text, self.texts)}"
            raise Refusal("unknown_class", detail, field)
        return self.classes.index(label, field)


@dataclass(frozen=True)
class MetricName:
    """A name without its class, such as `recall`, `recall_gap` or `f2`."""

    metric: type[Metric]
    is_gap: bool = False
    beta: float | None = None  # if the name gives it

    @classmethod
    def parse(cls, name: str) -> "MetricName | None":
        plain = name.removesuffix(GAP_SUFFIX)
        metric, beta = METRICS.get(plain), None
        if metric is None and re.fullmatch(r"f[0-9]{1,3}(\.[0-9]+)?", plain):
            metric, beta = FBeta, float(plain[1:])
        if metric is None or (plain != name and not metric.follows_rule):
            return None
        return cls(metric, plain != name, beta)

    def bind(
        self, given: Label | None, beta: float | None, names: DecisionNames | None, field: str
    ) -> Metric:
        """The metric for the argument `given`, which is a class or a number as the metric says."""
        text: object = given
        if self.metric.argument == "class" and names and given is not None:
            given = (names if self.metric.takes_action else names.classes).index(given, field)
            text = names.texts[given]
        if issubclass(self.metric, FBeta):
            return self.wrap(self.metric(given, text, beta or self.beta or 1))
        return self.wrap(self.metric(given, text))

    def wrap(self, metric: Metric) -> Metric:
        return gap_in(metric) if self.is_gap else metric

    def beta_fault(self, beta: float | None) -> str | None:
        """What is wrong with giving this `beta` or none, if anything."""
        if (beta is not None) == (self.metric.takes_beta and self.beta is None):
            return None
        return "needs a `beta`" if beta is None else "takes no `beta`"
