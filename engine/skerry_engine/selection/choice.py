"""A chosen point as users get it: its description with its figures, and its predictor."""

import re
from dataclasses import replace

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.description import describe
from skerry_engine.decisions.price import Solution, Solve
from skerry_engine.families.base import MemoryFamily
from skerry_engine.models.predictor import Predictor
from skerry_engine.selection.points import Members, Points
from skerry_schema.base import Split
from skerry_schema.selections import Choice


def predictor_of(point: Points, choice: Choice) -> Predictor:
    outcome, rule = point.front.outcome, point.front.criteria.rule(point.rule)
    models = [outcome.fitted(outcome.model_of(member)) for member in point.sources]
    predictor = Predictor.of(outcome.dataset.encoder, models, outcome.dataset.classes, rule, choice)
    return replace(predictor, labelling=point.front.labelling)


def choice_of(
    point: Points, solution: Solution, solve: Solve, n_jobs: int, preview: bool
) -> Choice:
    outcome, family = point.front.outcome, point.front.outcome.spec.family
    splits = [split for split in outcome.problem.rows if not (preview and split == "test")]
    origin = f"is from {family.label or family.name}, the best of {n_jobs} jobs"
    observed = {split: _observed(point, split) for split in splits}
    report = describe(solution, solve, observed, outcome.dataset.encoder, (origin,) * (n_jobs > 1))
    report.warnings += _warnings(point, splits)
    return Choice(
        **dict(report),
        family=family.name,
        member=int(point.members[0]) if isinstance(point, Members) else None,
        ensemble=point.ensemble,
        parameters=outcome.parameters(point.sources[0]),
        features=_features(point),
    )


def _features(point: Points) -> list[str]:
    outcome, rule = point.front.outcome, point.front.criteria.rule(point.rule)
    features = outcome.dataset.encoder.features
    if outcome.spec.problem.select_features:
        used = {name for each in point.sources for name in outcome.parameters(each)["features"]}
        features = [name for name in features if name in used]
    return list(dict.fromkeys([*features, *(rule.columns if rule else ())]))


def _observed(point: Points, split: Split) -> Observed:
    front, targets = point.front, point.front.targets(split)
    if split == "search" and front.objectives_are_rates and targets.is_plain:
        return Observed(targets, point.confusions())  # its outputs there may not be stored
    return Observed.of(front.predictions(point.sources, split), targets, point.rule)


def _warnings(point: Points, splits: list[Split]) -> list[str]:
    front, spec, family = point.front, point.front.outcome.spec, point.front.problem.learner.family
    wanted, copies = front.criteria.selection.ensemble, front.criteria.targets.copies
    warnings = []
    if spec.search.preset == "paper" and not (
        family.precalibrated or isinstance(family, MemoryFamily)
    ):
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
    # The job's own warnings about the held-out rows bear on the figures given for them.
    held_out = [split for split in splits if split != "search"]
    about_them = re.compile(rf"\b({'|'.join(held_out)}) (row|table|figure|rate)")
    return warnings + [
        w for w in front.outcome.dataset.warnings if held_out and about_them.search(w)
    ]
