"""Whether a kept model's limits hold on fresh labelled rows, and what has moved."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from skerry_engine.auditing.mix import mix_change
from skerry_engine.auditing.rows import LabelledRows, kept_criteria, record_of
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.report import split_report
from skerry_engine.decisions.verdicts import WORST_FIRST, broken_warnings, judge
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.predictor import Predictor
from skerry_schema.audits import Audit, MixChange
from skerry_schema.errors import quoted
from skerry_schema.selections import Choice, LimitVerdict, SplitReport


def audit(predictor: Predictor, rows: LabelledRows) -> Audit:
    """Nothing is fitted to the rows: the rule, the groups and the priors are the model's own."""
    criteria, warnings = kept_criteria(predictor, rows)
    predictions = Predictions(rows.targets, predictor.outputs_of(rows.x))
    costs = predictor.rule.costs if predictor.rule else None
    observed = Observed.of(predictions, criteria.reported, costs)
    report, limits = split_report(criteria, observed), judge(criteria.constraints, observed)
    mixes = _mixes(record_of(predictor)[0], report, criteria)
    verdicts = {each.verdict for each in limits}
    return Audit(
        **dict(report),
        classes=predictor.classes.labels if predictor.classes else None,
        actions=criteria.actions,
        limits=limits,
        verdict=next((verdict for verdict in WORST_FIRST if verdict in verdicts), None),
        class_mix=mixes.get("classes"),
        decision_mix=mixes.get("decisions"),
        explanation=" ".join([_of_limits(limits, report.rows), *map(_of_mix, mixes.items())]),
        warnings=[
            *broken_warnings(limits, "these rows"),
            *rows.warnings,
            *warnings,
            *_coverage_warnings(criteria, rows),
        ],
    )


def _mixes(choice: Choice, now: SplitReport, criteria: Criteria) -> dict[str, MixChange]:
    """Classes are set against all the job's rows, and decisions against its test rows if any."""
    if now.confusion is None:
        return {}
    before = {split: _counts(report) for split, report in choice.estimates.items()}
    classes = np.sum([counts.sum(axis=1) for counts in before.values()], axis=0)
    decisions = before.get("test", before["search"]).sum(axis=0)
    names, counts = criteria.decision_names, _counts(now)
    return {
        "classes": mix_change(names.classes.texts, classes, counts.sum(axis=1)),
        "decisions": mix_change(names.texts, decisions, counts.sum(axis=0)),
    }


def _counts(report: SplitReport) -> np.ndarray:
    """(Q, A), in independent rows: a search's matrix may count noisy copies of each."""
    counts = np.array(report.confusion)
    return np.rint(counts * report.rows / counts.sum()).astype(np.int64)


def _of_limits(limits: list[LimitVerdict], n_rows: int) -> str:
    if not limits:
        return f"The model has no limits to check on these {n_rows:,} rows."
    counts = Counter(each.verdict for each in limits)
    found = [f"{counts[verdict]} {verdict}" for verdict in WORST_FIRST if counts[verdict]]
    return f"Limits on these {n_rows:,} rows: {', '.join(found)}."


def _of_mix(named: tuple[str, MixChange]) -> str:
    what, mix = named
    if not mix.moved:
        return f"The mix of {what} is within chance of what it was."
    most = max((s for s in mix.shares if s.moved), key=lambda s: (abs(s.now - s.before), s.now))
    return (
        f"The mix of {what} has moved: {most.name!r} was {most.before:.1%} of the rows, and is "
        f"{most.now:.1%}."
    )


def _coverage_warnings(criteria: Criteria, rows: LabelledRows) -> Iterator[str]:
    """Of the classes and groups that the rows lack, and the groups that the model lacks."""
    targets, grouping = criteria.reported, criteria.grouping
    if criteria.classes and len(absent := np.flatnonzero(targets.classes.sizes == 0)):
        names = quoted(criteria.classes.texts[k] for k in absent)
        yield f"No row has the class {names}, so figures that need it are undefined."
    if grouping is None or targets.groups is None:
        return
    if empty := [grouping.names[g] for g, each in enumerate(targets.by_group) if not len(each.y)]:
        yield f"No row is in the group {quoted(empty)}, so no limit on it can be confirmed."
    if len(unseen := np.flatnonzero(targets.groups == len(grouping))):
        values = rows.columns(grouping.column, "by").values.take(unseen).unique().to_pylist()
        yield (
            f"{len(unseen):,} rows are in a group of {grouping.column!r} that the model has not "
            f"seen: {quoted(values, most=5)}. They count in the overall figures and in no group's."
        )
