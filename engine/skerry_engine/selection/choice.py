"""A chosen point as users get it: its description with its figures, and its predictor."""

import numpy as np

from skerry_engine.data.dataset import Rows
from skerry_engine.data.units import OwnRows
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.description import describe
from skerry_engine.decisions.price import Priced
from skerry_engine.families.base import MemoryFamily
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.front import Front
from skerry_engine.selection.points import Members, Points
from skerry_schema.base import Split
from skerry_schema.notices import Coded, notices_of
from skerry_schema.selections import Choice


def predictor_of(point: Points) -> Predictor:
    """It predicts, but has no record of its choice or its rows yet."""
    outcome, rule = point.front.outcome, point.front.criteria.rule_of(point)
    models = [outcome.fitted(outcome.model_of(member)) for member in point.sources]
    return Predictor.of(outcome.dataset.encoder, models, outcome.dataset.classes, rule)


def labelling_of(front: Front, predictor: Predictor) -> Labelling:
    """What a model of this front remembers of its columns, its groups and its rows."""
    data, dataset, criteria = front.outcome.spec.data, front.outcome.dataset, front.criteria
    is_read = np.isin(dataset.encoder.features, predictor.encoder.features)[dataset.encoder.owner]

    def hashes(rows: Rows | None) -> np.ndarray:
        if rows is None:
            return np.empty(0, np.uint64)
        x = rows.features.take(np.flatnonzero(is_read), axis=1)
        return predictor.encoder.hashes(x, rows.y, rows.column)

    own = None
    if dataset.search.source or not dataset.encoder.scores:  # 0.1.0 kept no raw scores
        own = OwnRows.of(hashes(dataset.search), dataset.search.groups, hashes(dataset.test))
        own = own.with_seen(hashes(dataset.validation))
    returning = (
        n.figures["column"] for n in notices_of(dataset.warnings) if n.code == "ids_return"
    )
    group = next(returning, data.group)
    kept = criteria.grouping, criteria.priors, None, group, data.independent_rows
    targets = criteria.targets
    return Labelling(data.target, data.weight, *kept, own, targets.in_order, targets.has_negatives)


def choice_of(
    point: Points, predictor: Predictor, chosen: Priced, n_jobs: int, preview: bool
) -> Choice:
    outcome, family = point.front.outcome, point.front.outcome.spec.family
    splits = [split for split in outcome.problem.rows if not (preview and split == "test")]
    origin = (f"is from {family.label or family.name}, the best of {n_jobs} jobs",) * (n_jobs > 1)
    observed = {split: _observed(point, split) for split in splits}
    report = describe(chosen, observed, outcome.dataset.encoder.threshold, origin)
    report.warn(_warnings(point, splits))
    encoded, source = outcome.dataset.encoder.features, outcome.dataset.search.source
    if source and outcome.dataset.encoder.scores:  # they are in the order of their classes
        bound = set(encoded)
        encoded = [name for name in source.names if name in bound]
    offered = list(dict.fromkeys(encoded + predictor.features))
    return Choice(
        **dict(report),
        family=family.name,
        member=int(point.members[0]) if isinstance(point, Members) else None,
        ensemble=point.ensemble,
        parameters=outcome.parameters(point.sources[0]),
        features=predictor.features,
        job_features=None if offered == predictor.features else offered,
    )


def _observed(point: Points, split: Split) -> Observed:
    front, targets = point.front, point.front.targets(split)
    is_counted = front.objectives_are_rates and targets.is_plain and not front.further_sizes
    if split == "search" and is_counted:
        return Observed(targets, point.confusions())  # its outputs there may not be stored
    predictions = front.predictions(point.sources, split)
    return Observed.of(predictions, predictions.targets, front.criteria.rule_of(point))


def _warnings(point: Points, splits: list[Split]) -> list[str]:
    front, spec, family = point.front, point.front.outcome.spec, point.front.problem.learner.family
    wanted, copies = front.criteria.selection.ensemble, front.criteria.targets.copies
    warnings: list[str] = []
    is_fitted = not (family.precalibrated or isinstance(family, MemoryFamily))
    if spec.search.preset == "paper" and is_fitted:
        detail = (
            "The model was fitted on the search rows without cross-validation, so its search "
            "figures are optimistic, and limits may not hold on new rows."
        )
        warnings.append(Coded("not_cross_validated", detail))
    if front.classes and copies > 1:
        detail = f"The search confusion matrix counts {copies} noisy copies of each row."
        warnings.append(Coded("noisy_copies", detail, copies=copies))
    if (found := len(point.sources)) < wanted:
        detail = f"Only {found} of the {wanted} models asked for are available."
        warnings.append(Coded("smaller_ensemble", detail, models=found))
    # The job's own warnings about the held-out rows bear on the figures given for them.
    coded = (each for each in front.outcome.dataset.warnings if isinstance(each, Coded))
    held_out = [w for w in coded if w.notice.figures.get("split") in splits[1:]]
    return warnings + held_out + left_out(front.outcome)


def left_out(outcome: Outcome) -> list[Coded]:
    """The warning that the job used only some of its search rows, if it did."""
    coded = (each for each in outcome.dataset.warnings if isinstance(each, Coded))
    return [each for each in coded if each.notice.code == "rows_left_out"]
