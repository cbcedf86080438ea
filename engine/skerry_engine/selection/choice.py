"""A chosen point as users get it: its description with its figures, and its predictor."""

import numpy as np

from skerry_engine.decisions.report import split_report
from skerry_engine.decisions.unmet import percent
from skerry_engine.families.base import MemoryFamily
from skerry_engine.models.predictor import Predictor, cost_matrix, decisions
from skerry_engine.selection.points import Members, Points, Solved
from skerry_schema.base import Split
from skerry_schema.errors import quoted
from skerry_schema.selections import Choice, SplitReport


def predictor_of(point: Points) -> Predictor:
    outcome = point.front.outcome
    models = [outcome.fitted(outcome.model_of(member)) for member in point.sources]
    return Predictor.of(outcome.dataset.encoder, models, outcome.dataset.classes, point.rule)


def choice_of(point: Points, reason: str, n_jobs: int, preview: bool) -> Choice:
    outcome, classes, criteria = point.front.outcome, point.front.classes, point.front.criteria
    splits = [split for split in outcome.problem.rows if not (preview and split == "test")]
    matrix = cost_matrix(point.rule, len(classes)) if classes else None
    estimates = {split: _report(point, split) for split in splits}
    return Choice(
        selection=criteria.selection,
        family=outcome.spec.family.name,
        classes=classes.labels if classes else None,
        member=int(point.members[0]) if isinstance(point, Members) else None,
        ensemble=point.ensemble,
        parameters=outcome.parameters(point.sources[0]),
        features=_features(point),
        cost_matrix=None if matrix is None else matrix.tolist(),
        threshold=None if matrix is None else outcome.dataset.encoder.threshold(matrix),
        estimates=estimates,
        limits=criteria.constraints.reports(point),
        explanation=f"{reason}.{_circumstances(point, n_jobs)}",
        warnings=_warnings(point, estimates["search"]),
    )


def _features(point: Points) -> list[str]:
    outcome = point.front.outcome
    features = outcome.dataset.encoder.features
    if not outcome.spec.problem.select_features:
        return features
    used = {name for member in point.sources for name in outcome.parameters(member)["features"]}
    return [name for name in features if name in used]


def _report(point: Points, split: Split) -> SplitReport:
    front, targets = point.front, point.front.targets[split]
    if split == "search" and front.objectives_are_rates:  # its outputs there may not be stored
        return split_report(front.criteria, targets, point.confusions(), None)
    predictions = front.predictions(point.sources, split)
    confusion = front.classes and targets.confusions(decisions(predictions.outputs, point.rule))
    return split_report(front.criteria, targets, confusion or None, predictions)


def _circumstances(point: Points, n_jobs: int) -> str:
    """The second sentence of an explanation, if there is more to say."""
    clauses, constraints = [], point.front.criteria.constraints
    if n_jobs > 1:
        family = point.front.outcome.spec.family
        clauses.append(f"is from {family.label or family.name}, the best of {n_jobs} jobs")
    if constraints.all:
        how = "on the search rows"
        if constraints.alpha is not None:
            how = f"at {percent(constraints.confidence)} confidence"
        clauses.append(f"meets the limits {how}")
        if isinstance(point, Solved) and not point.ensemble:
            clauses[-1] += ", with costs adjusted as far as they require"
    return f" It {', and '.join(clauses)}." if clauses else ""


def _warnings(point: Points, search: SplitReport) -> list[str]:
    front, spec, family = point.front, point.front.outcome.spec, point.front.problem.learner.family
    wanted, copies = front.criteria.selection.ensemble, front.targets["search"].copies
    warnings = []
    if spec.search.folds is None and not (family.precalibrated or isinstance(family, MemoryFamily)):
        warnings.append(
            "The model was fitted on the search rows without cross-validation, so its search "
            "figures are optimistic, and limits may not hold on new rows."
        )
    if front.classes and copies > 1:
        warnings.append(f"The search confusion matrix counts {copies} noisy copies of each row.")
    if spec.data.group and front.criteria.constraints.alpha is not None:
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
