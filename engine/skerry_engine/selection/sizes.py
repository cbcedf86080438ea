"""Limits on the size of a model, which a selection may set whatever the job's objectives were."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.metrics import METRICS, Metric
from skerry_engine.metrics.complexity import Leaves, ModelSize
from skerry_engine.search.outcome import Outcome
from skerry_schema.selections import Limit, Selection


def further_sizes(outcome: Outcome, selection: Selection) -> list[Metric]:
    """The sizes of the family's fits that the limits name, and that are not objectives."""
    named = {limit.objective for limit in selection.limits}
    named -= {metric.full_name for metric in outcome.problem.objectives}
    offered = outcome.problem.learner.family.complexities
    return [METRICS[n]() for n in (ModelSize.name, Leaves.name) if n in named and n in offered]


def sizes_of(outcome: Outcome, members: np.ndarray, size: Metric) -> np.ndarray:
    """(n,): one size of each of these members' fits."""
    models, places = np.unique(outcome.members.model_index[members], return_inverse=True)
    fits = map(outcome.fitted, models.tolist())
    return np.array([fit.family.complexity(fit.state)[size.name] for fit in fits], float)[places]


def leaf_caps(limits: Sequence[Limit]) -> list[float]:
    """The most leaves that each limit on a tree's size allows."""
    return [
        limit.max if limit.objective == Leaves.name else (limit.max + 1) / 2
        for limit in limits
        if limit.max is not None and limit.objective in (Leaves.name, ModelSize.name)
    ]
