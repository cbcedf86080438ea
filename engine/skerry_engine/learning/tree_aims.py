"""A job's objectives as charges for each row's decisions, which a tree's splits can serve."""

from typing import NamedTuple

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.data.grouping import Groups
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.classification import ErrorRate
from skerry_engine.metrics.groups import CountedGap
from skerry_engine.metrics.naming import DecisionNames, MetricName
from skerry_engine.metrics.predictions import Targets
from skerry_schema.specs import JobSpec, ObjectiveSpec

_EMPHASES = 0.15, 0.35, 0.8


class Aim(NamedTuple):
    """What a tree is searched for: one objective with this emphasis, and few mistakes besides."""

    name: str
    metric: Metric | None = None
    emphasis: float = 1


def aims_of(spec: JobSpec, dataset: Dataset) -> list[Aim]:
    """The job's plain error, and then each other figure of the confusion matrix that it names."""
    if dataset.classes is None:
        return [Aim("mse")]
    given = [ObjectiveSpec(name=o) if isinstance(o, str) else o for o in spec.problem.objectives]
    names, metrics = DecisionNames(dataset.classes), []
    for objective in given:
        if (parsed := MetricName.parse(objective.name)) and parsed.metric.task:
            metrics.append(
                parsed.bind(objective.label, objective.beta, names, "problem.objectives")
            )
    counted = [metric for metric in metrics if isinstance(metric, ConfusionMetric)]
    # With no such figure the outputs are judged as probabilities, and not by their likeliest class.
    plain = Aim(ErrorRate.name, ErrorRate()) if counted else Aim("probabilities")
    others = [metric for metric in counted if type(metric) is not ErrorRate]
    return [plain, *(Aim(m.full_name, m, emphasis) for m in others for emphasis in _EMPHASES)]


def mistakes(y: np.ndarray, n_classes: int) -> np.ndarray:
    """(N, Q): a charge of 1 for each wrong class."""
    return 1 - np.eye(n_classes)[y]


def charges_of(aim: Aim, spec: JobSpec, dataset: Dataset, decisions: np.ndarray) -> np.ndarray:
    """(N, Q) for the search rows: the aim's linear form about these decisions (N,)."""
    assert dataset.classes is not None and isinstance(aim.metric, ConfusionMetric)
    rows, layout, metric = dataset.search, CellLayout(len(dataset.classes)), aim.metric
    if isinstance(metric, CountedGap):
        assert spec.problem.by is not None
        grouping = Groups.fit(spec.problem.by, rows.column, "problem.by")
        groups = grouping.codes(rows.column)
        targets = Targets(
            rows.y, layout, weights=rows.weights, groups=groups, n_groups=len(grouping)
        )
        counts = targets.confusions(decisions).groups
        values = np.array([metric.metric.values(each)[0] for each in counts])
        forms = np.zeros((len(counts), layout.n_cells))
        for group, down in (
            (np.nan_to_num(values, nan=-np.inf).argmax(), True),
            (np.nan_to_num(values, nan=np.inf).argmin(), False),
        ):
            forms[group] += metric.metric.linear_form(counts[group], down=down)[0, 0]
        slopes = layout.matrices(forms)[groups, rows.y]
    else:
        confusion = Targets(rows.y, layout, weights=rows.weights).confusions(decisions)
        form = metric.linear_form(confusion, down=metric.direction == "min")
        slopes = layout.matrices(form[0])[0, rows.y]
    slopes = np.nan_to_num(slopes * len(rows), posinf=0, neginf=0)
    return aim.emphasis * slopes + (1 - aim.emphasis) * mistakes(rows.y, layout.n_classes)
