"""What a chosen point is, and how it does on each split."""

import numpy as np
from scipy.special import ndtri

from skerry_engine.families.base import MemoryFamily
from skerry_engine.predictor import Predictor, cost_matrix, decisions
from skerry_engine.selection.arguments import costs_of
from skerry_engine.selection.bounds import share_bound
from skerry_engine.selection.cheapest import Pricing
from skerry_engine.selection.chooser import Chosen
from skerry_engine.selection.figures import Figures, Interval
from skerry_engine.selection.front import Points
from skerry_engine.selection.rates import Census, Rate
from skerry_schema.base import Estimate, Split
from skerry_schema.errors import quoted
from skerry_schema.selections import Choice, Selection, SplitReport

_TAIL = 0.025  # of a 95% interval


def predictor_of(point: Points) -> Predictor:
    outcome = point.front.outcome
    models = [outcome.fitted(outcome.model_of(member)) for member in point.sources]
    return Predictor.of(outcome.dataset.encoder, models, outcome.dataset.classes, point.rule)


def choice_of(chosen: Chosen, preview: bool) -> Choice:
    point, selection = chosen.point, chosen.limits.selection
    outcome, classes = point.front.outcome, point.front.classes
    splits = [split for split in outcome.problem.rows if not (preview and split == "test")]
    matrix = cost_matrix(point.rule, len(classes)) if classes else None
    estimates = {split: _report(point, selection, split) for split in splits}
    return Choice(
        selection=selection,
        family=outcome.spec.family.name,
        classes=classes.labels if classes else None,
        member=int(point.members[0]) if point.is_stored else None,
        ensemble=point.blend.members if point.blend else None,
        parameters=outcome.parameters(point.sources[0]),
        features=_features(point),
        cost_matrix=None if matrix is None else matrix.tolist(),
        threshold=None if matrix is None else outcome.dataset.encoder.threshold(matrix),
        estimates=estimates,
        limits=chosen.limits.reports(point),
        explanation=chosen.explanation,
        warnings=_warnings(chosen, estimates["search"]),
    )


def _features(point: Points) -> list[str]:
    outcome = point.front.outcome
    features = outcome.dataset.encoder.features
    if not outcome.spec.problem.select_features:
        return features
    used = {name for member in point.sources for name in outcome.parameters(member)["features"]}
    return [name for name in features if name in used]


def _report(point: Points, selection: Selection, split: Split) -> SplitReport:
    front, y = point.front, point.front.problem.targets(split)
    rows = len(y) // (front.copies if split == "search" else 1)
    # A member of a `roc` front has its counts, but seldom its outputs on the search rows.
    outputs = None if front.is_roc and split == "search" else point.outputs(split)
    if front.classes is None:
        return SplitReport(rows=rows, objectives=_objectives(point, split, outputs, None))
    census = front.census_of(split)
    errors = (
        point.errors[0] if outputs is None else census.errors(y, decisions(outputs, point.rule))
    )
    confusion = census.confusion(errors)
    rates = [_rates(row, census.copies) for row in confusion]
    if front.is_roc:
        cells = [rate for k, row in enumerate(rates) for j, rate in enumerate(row) if j != k]
        objectives = dict(zip(front.outcome.result.objectives, cells, strict=True))
    else:
        objectives = _objectives(point, split, outputs, errors)
    is_priced = selection.method == "min_cost"
    return SplitReport(
        rows=rows,
        objectives=objectives,
        confusion=confusion.tolist(),
        rates=rates,
        error_rate=_rate(census.named("error_rate"), errors),
        cost=_cost(costs_of(selection, front.classes), census, errors) if is_priced else None,
    )


def _objectives(
    point: Points, split: Split, outputs: np.ndarray | None, errors: np.ndarray | None
) -> dict[str, Estimate]:
    assert outputs is not None
    front, estimates = point.front, {}
    figures = Figures(front, point.sources, outputs, split)
    census = front.census_of(split) if front.classes else None
    for column, value in enumerate(figures.values().tolist()):
        name = front.problem.objectives[column].name
        if errors is not None and (rate := front.rate_of(column, census)):
            estimates[name] = _rate(rate, errors)
        else:
            interval = figures.interval(column, value, _TAIL) if np.isfinite(value) else None
            estimates[name] = _estimate(value, interval)
    return estimates


def _estimate(value: float, interval: Interval | None) -> Estimate:
    if not np.isfinite(value):
        return Estimate.exact(None)
    if interval is None or not np.isfinite(interval).all():
        return Estimate.exact(value)
    low, high = min(interval[0], value), max(interval[1], value)
    return Estimate(value=value, low=low, high=high, covers="rows")


def _rates(counts: np.ndarray, copies: int) -> list[Estimate]:
    """One row of a confusion matrix, as shares of its class."""
    size = int(counts.sum())
    lows, highs = (share_bound(counts, size, _TAIL, copies, upper=upper) for upper in (False, True))
    figures = zip(counts / (size or np.nan), lows, highs, strict=True)
    return [_estimate(value, (low, high)) for value, low, high in figures]


def _rate(rate: Rate, errors: np.ndarray) -> Estimate:
    low, high = (rate.bound(errors[None], _TAIL, upper=upper)[0] for upper in (False, True))
    return _estimate(rate.value(errors[None])[0], (low, high))


def _cost(costs: np.ndarray, census: Census, errors: np.ndarray) -> Estimate:
    """A normal interval, widened upwards for the dearest mistake, which may not have been seen."""
    sizes, weights = census.by_cell(census.sizes), costs * census.by_cell(census.mix)
    if (weights[sizes == 0] > 0).any():
        return Estimate.exact(None)
    pricing = Pricing(costs, census)
    mean = float(pricing.mean(errors[None])[0])
    margin = -ndtri(_TAIL) * np.sqrt(pricing.variance(errors))
    dearest = float((weights / sizes.clip(min=1)).max()) * census.copies
    return _estimate(
        mean, (max(0, mean - margin), mean + np.hypot(margin, -np.log(_TAIL) * dearest))
    )


def _warnings(chosen: Chosen, search: SplitReport) -> list[str]:
    point, wanted = chosen.point, chosen.limits.selection.ensemble
    front, spec, family = point.front, point.front.outcome.spec, point.front.problem.learner.family
    warnings = []
    if spec.search.folds is None and not (family.precalibrated or isinstance(family, MemoryFamily)):
        warnings.append(
            "The model was fitted on the search rows without cross-validation, so its search "
            "figures are optimistic, and limits may not hold on new rows."
        )
    if front.classes and front.copies > 1:
        warnings.append(
            f"The search confusion matrix counts {front.copies} noisy copies of each row."
        )
    if spec.data.group and chosen.limits.risk is not None:
        warnings.append(
            "Bounds take rows as independent. If the rows of a group are alike, limits hold "
            "less often than the confidence says."
        )
    if len(point.sources) < wanted:
        warnings.append(
            f"Only {len(point.sources)} of the {wanted} models asked for are available."
        )
    if front.classes and search.confusion:
        never = np.flatnonzero(np.sum(search.confusion, axis=0) == 0)
        if len(never):
            names = quoted(front.classes.texts[k] for k in never)
            warnings.append(f"On the search rows, this point never predicts {names}.")
    return warnings
