"""How one operating point does on one split, overall and in each group."""

from dataclasses import replace

import numpy as np

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.margins.asking import has_signed_costs
from skerry_engine.kernels.cells import FEW_CLASSES
from skerry_engine.metrics import classification
from skerry_engine.metrics.base import ConfusionMetric, Metric
from skerry_engine.metrics.bounds import (
    REPORTED_ALPHA,
    estimate,
    share_bound,
    weighted_share_bound,
)
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.groups import Gap, gap_in
from skerry_engine.metrics.pairs import CellRate, ClassError
from skerry_engine.metrics.signed import SIGNED, SignedCost
from skerry_schema.base import Estimate
from skerry_schema.selections import ClassFigures, GroupReport, Mistake, SplitFigures, SplitReport

_MOST_MISTAKES = 20


def split_report(criteria: Criteria, observed: Observed) -> SplitReport:
    metrics = _further_metrics(criteria)
    overall = _figures(criteria, observed, [*metrics, *_gaps(criteria)])
    groups = None
    if criteria.grouping:
        plain = [metric for metric in metrics if not isinstance(metric, Gap)]
        groups = [
            GroupReport(group=name, **dict(_figures(criteria, observed.of_group(g), plain)))
            for g, name in enumerate(criteria.grouping.names)
        ]
    report = SplitReport(**dict(overall), groups=groups, reweighted=bool(criteria.selection.priors))
    if len(criteria.classes or ()) > FEW_CLASSES:
        _add_classes(report, criteria, observed)
    return report


def _add_classes(report: SplitReport, criteria: Criteria, observed: Observed) -> None:
    """A line for each class, and the commonest mistakes."""
    classes, counted = criteria.decision_names.classes, unweighted(observed)
    layout, cells, q = counted.classes.layout, counted.cells[0], len(classes)
    decided = counted.decided()[0].round()
    report.action_rows = dict(zip(criteria.actions, map(int, decided[q:]), strict=True))
    passed_on = np.bincount(layout.true, cells * (layout.decision >= q))
    report.by_class = [
        ClassFigures(
            label=label,
            rows=round(counted.classes.sizes[k]),
            given=decided[k],
            right=round(cells[k]),
            passed_on=round(passed_on[k]),
            precision=observed.estimate(classification.Precision(k)),
            recall=observed.estimate(classification.Recall(k)),
        )
        for k, label in enumerate(classes.labels)
    ]
    is_wrong = (layout.final < q) & (layout.final != layout.true) & (cells >= 0.5)
    pairs, places = np.unique((layout.true * q + layout.final)[is_wrong], return_inverse=True)
    rows = np.bincount(places, cells[is_wrong])
    report.mistakes = [
        Mistake(
            true=classes.labels[pairs[at] // q],
            predicted=classes.labels[pairs[at] % q],
            rows=round(rows[at]),
        )
        for at in np.argsort(-rows, kind="stable")[:_MOST_MISTAKES]
    ]


def decisions_by_class(report: SplitReport) -> np.ndarray:
    """(Q, A): the confusion matrix. If there is none, one with the totals that `by_class` gives."""
    if report.by_class is None or report.confusion is not None:
        return np.array(report.confusion, np.float64)
    counts = [[each.rows, each.given, each.right, each.passed_on] for each in report.by_class]
    rows, given, right, passed_on = np.array(counts).T
    actions = np.array([*(report.action_rows or {}).values()])
    wrong = np.outer(rows - right - passed_on, given - right) / ((given - right).sum() or 1)
    return np.hstack([np.diag(right) + wrong, np.outer(passed_on, actions) / (actions.sum() or 1)])


def unweighted(observed: Observed) -> Confusions:
    """The counts of rows, and not of their weights."""
    if observed.targets.weights is None or observed.decisions is None:
        return observed.confusions()
    return replace(observed.targets, weights=None).confusions(observed.decisions)


def _figures(criteria: Criteria, observed: Observed, further: list[Metric]) -> SplitFigures:
    targets, confusion = observed.targets, observed.confusion
    rates = _rates(confusion) if confusion is not None and criteria.has_rates else []

    def estimates(metrics: list[Metric]) -> dict[str, Estimate]:
        return {
            # There can be thousands of rates, so they are found together.
            metric.full_name: rates[metric.true][metric.decision]
            if isinstance(metric, CellRate)
            else observed.estimate(metric)
            for metric in metrics
            if targets.n_groups or not isinstance(metric, Gap)
        }

    figures = SplitFigures(
        rows=targets.n_rows,
        effective_rows=targets.effective_rows if targets.reads_outputs else None,
        weighted=targets.weights is not None,
        objectives=estimates(list(criteria.objectives)),
    )
    if confusion is None:
        figures.cost = observed.estimate(criteria.signed_cost) if _has_costs(criteria) else None
        figures.figures = estimates(further)
        return figures
    if rates:
        figures.confusion = unweighted(observed).matrices()[0].astype(np.int64).tolist()
        figures.rates = rates
    figures.error_rate = observed.estimate(classification.ErrorRate())
    figures.cost = observed.estimate(criteria.cost) if _has_costs(criteria) else None
    figures.figures = estimates(further)
    return figures


def _has_costs(criteria: Criteria) -> bool:
    selection = criteria.selection
    is_named = any(isinstance(metric, ExpectedCost | SignedCost) for metric in criteria.named)
    is_given = bool(selection.costs) or has_signed_costs(selection)
    return selection.method == "min_cost" or is_given or is_named


def _further_metrics(criteria: Criteria) -> list[Metric]:
    """The usual figures, and any other that the selection names."""
    if criteria.classes is None:
        names = [metric.full_name for metric in criteria.objectives]
        gaps = [metric for metric in criteria.named if isinstance(metric, Gap)]
        return [*(kind() for name, kind in SIGNED.items() if name not in names), *gaps]
    metrics: list[Metric] = [classification.SelectiveError()] if criteria.actions else []
    metrics += [classification.BalancedError(), classification.MacroF1(), classification.Mcc()]
    metrics += _by_class(
        criteria, classification.Precision, classification.Recall, classification.F1
    )
    metrics += _shares(criteria)
    has_own_field = CellRate | ClassError | ExpectedCost
    return metrics + [
        metric
        for metric in criteria.named
        if isinstance(metric, ConfusionMetric)
        and not isinstance(metric, has_own_field)
        and type(metric) is not classification.ErrorRate
    ]


def _gaps(criteria: Criteria) -> list[Metric]:
    """Those that fairness is usually measured by."""
    if not criteria.grouping:
        return []
    if criteria.classes is None:
        return [gap_in(kind()) for kind in SIGNED.values()]
    usual = [
        classification.ErrorRate(),
        *_by_class(criteria, classification.Recall),
        *_shares(criteria),
    ]
    return [gap_in(metric) for metric in usual]


def _by_class(criteria: Criteria, *kinds: type[ConfusionMetric]) -> list[ConfusionMetric]:
    texts = criteria.decision_names.classes.texts
    few = list(enumerate(texts)) if len(texts) <= FEW_CLASSES else []
    return [kind(k, text) for kind in kinds for k, text in few]


def _shares(criteria: Criteria) -> list[ConfusionMetric]:
    actions = enumerate(criteria.actions, len(criteria.decision_names.classes))
    of_actions = [classification.PredictedShare(*action) for action in actions]
    return [*_by_class(criteria, classification.PredictedShare), *of_actions]


def _rates(confusion: Confusions) -> list[list[Estimate]]:
    """Each cell as a share of its true class."""
    rates, classes, layout = [], confusion.classes, confusion.classes.layout
    # An action with an answer has its own column, and is also in the column of that answer.
    cells, q, a = np.vstack([confusion.cells, confusion.square_cells()]), *layout.diagonal.shape
    matrices = layout.summed(cells, layout.true * a + layout.final, q * a)
    passed_on = cells * (layout.final != layout.decision)
    matrices += layout.summed(passed_on, layout.true * a + layout.decision, q * a)
    for k, (counts, squares) in enumerate(zip(*matrices.reshape(2, q, a), strict=True)):
        size, alpha, effect = classes.sizes[k], REPORTED_ALPHA, classes.effects[k]
        bounds = (
            share_bound(counts, int(size), alpha, effect, upper=upper)
            if classes.heavy is None
            else weighted_share_bound(
                (counts, squares),
                (size, classes.summed_squares[k]),
                alpha,
                effect,
                classes.heavy[k],
                upper=upper,
            )
            for upper in (False, True)
        )
        figures = zip(counts / (size or np.nan), *bounds, strict=True)
        rates.append([estimate(value, (low, high)) for value, low, high in figures])
    return rates
