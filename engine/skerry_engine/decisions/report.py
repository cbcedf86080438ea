"""How one operating point does on one split."""

import numpy as np

from skerry_engine.decisions.criteria import Criteria
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.bounds import REPORTED_ALPHA, estimate, share_bound
from skerry_engine.metrics.classification import ErrorRate
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.pairs import CellRate
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_schema.base import Estimate
from skerry_schema.selections import SplitReport


def split_report(
    criteria: Criteria,
    targets: Targets,
    confusion: Confusions | None,
    predictions: Predictions | None,
) -> SplitReport:
    """A regression has no `confusion`. Only the other kinds of metric need `predictions`."""
    rates = [] if confusion is None else _rates(confusion)

    def estimate_of(metric: Metric) -> Estimate:
        if isinstance(metric, CellRate):  # there can be thousands, so they are found together
            return rates[metric.true][metric.decision]
        if isinstance(metric, ConfusionMetric) and confusion:
            return metric.estimate_from(confusion)
        assert predictions is not None
        return metric.estimate(predictions)

    objectives = {metric.full_name: estimate_of(metric) for metric in criteria.objectives}
    if confusion is None:
        return SplitReport(rows=targets.n_rows, objectives=objectives)
    return SplitReport(
        rows=targets.n_rows,
        objectives=objectives,
        confusion=confusion.matrices()[0].astype(np.int64).tolist(),
        rates=rates,
        error_rate=estimate_of(ErrorRate()),
        cost=estimate_of(criteria.cost) if criteria.selection.method == "min_cost" else None,
    )


def _rates(confusion: Confusions) -> list[list[Estimate]]:
    """Each cell as a share of its true class."""
    rates, copies = [], confusion.classes.copies
    for counts in confusion.matrices()[0]:
        size = int(counts.sum())
        bounds = (share_bound(counts, size, REPORTED_ALPHA, copies, upper=u) for u in (False, True))
        figures = zip(counts / (size or np.nan), *bounds, strict=True)
        rates.append([estimate(value, (low, high)) for value, low, high in figures])
    return rates
