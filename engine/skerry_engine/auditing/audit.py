"""Whether a kept model's limits hold on fresh labelled rows, and what has moved."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import BaseModel

from skerry_engine.auditing.criteria import kept_criteria
from skerry_engine.auditing.mix import mix_change
from skerry_engine.auditing.rows import LabelledRows, record_of
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.report import decisions_by_class, split_report
from skerry_engine.decisions.verdicts import broken_warnings, judge
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.predictor import Predictor
from skerry_schema.audits import Audit, MixChange
from skerry_schema.base import Estimate
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded
from skerry_schema.selections import LimitVerdict, SplitReport, Verdict
from skerry_schema.words import VERDICTS

# The risk of a wrong `broken` is shared among this many audits, so that one can run every night.
AUDITS = 90
_WORST_FIRST: list[Verdict | None] = ["broken", None, "unsure", "confirmed"]
_SAME = 0.002  # a figure that unknown labels can move by no more than this is known


def audit(predictor: Predictor, rows: LabelledRows) -> Audit:
    """Nothing is fitted to the rows: the rule, the groups and the priors are the model's own."""
    criteria, warnings = kept_criteria(predictor, rows)
    outputs = predictor.outputs_of(rows.x)
    targets = criteria.reported.scored(outputs)
    observed = Observed.of(Predictions(targets, outputs), targets, predictor.rule)
    report, limits = _findings(criteria, observed)
    if rows.blind:
        guesses = [_findings(criteria, guess) for guess in _guesses(predictor, criteria, rows)]
        report = _agreed(report, [each[0] for each in guesses])
        limits = _agreed(limits, [each[1] for each in guesses])
    elif rows.is_fresh:
        warnings += _near_alarms(limits, judge(criteria.constraints, observed))
    for each in limits:
        is_flattered = not rows.is_fresh and each.verdict != "broken"
        if is_flattered or (rows.blind and each.test and each.test.value is None):
            each.verdict = None
    mixes = _mixes(predictor, rows, report, criteria, observed.decisions)
    counts = Counter(each.verdict for each in limits if not each.is_fact)
    words = {v: VERDICTS[v].lower() if v else "with no verdict" for v in _WORST_FIRST}
    found = ", ".join(f"{counts[v]} {word}" for v, word in words.items() if counts[v])
    opening = f"Limits on these {report.rows:,} rows: {found}."
    if not counts:
        opening = f"The model has no limits to check on these {report.rows:,} rows."
    return Audit(
        **dict(report),
        classes=predictor.classes.labels if predictor.classes else None,
        actions=criteria.actions,
        limits=limits,
        verdict=next((verdict for verdict in _WORST_FIRST if counts[verdict]), None),
        unlabelled_rows=rows.n_unlabelled,
        own_rows=rows.n_own,
        class_mix=mixes.get("classes"),
        decision_mix=mixes.get("decisions"),
        explanation=" ".join([opening, *map(_of_mix, mixes.items())]),
        warnings=[
            *broken_warnings(limits, "these rows"),
            *rows.warnings,
            *warnings,
            *_coverage_warnings(criteria, rows),
        ],
    )


def _findings(criteria: Criteria, observed: Observed) -> tuple[SplitReport, list[LimitVerdict]]:
    chances = AUDITS * len(criteria.constraints.limits)
    return split_report(criteria, observed), judge(criteria.constraints, observed, chances)


def _guesses(predictor: Predictor, criteria: Criteria, rows: LabelledRows) -> Iterator[Observed]:
    """The rule on all the rows, under guesses at the unknown classes that are far apart."""
    assert rows.blind is not None
    (whole, blind), n_classes = rows.blind, len(criteria.decision_names.classes)
    outputs = predictor.outputs_of(whole.x)
    decisions = np.concatenate([predictor.decide(rows.x, rows.columns)[0], blind])
    targets = criteria.targets_of(whole.targets, whole.columns).scored(outputs)
    all_right = targets.final(decisions)[-len(blind) :] % n_classes
    for guess in (blind * 0, 1 + np.arange(len(blind)) % (n_classes - 1), all_right):
        guessed = replace(targets, y=np.concatenate([rows.targets.y, guess]))
        predictions, counts = Predictions(guessed, outputs), guessed.confusions(decisions)
        yield Observed(guessed, counts, predictions, decisions, predictor.rule)


def _agreed(labelled: Any, guesses: list[Any]) -> Any:
    """A report of the labelled rows, with each figure that the guesses agree on and no other."""
    if isinstance(labelled, Estimate):
        values = np.array([each.value for each in guesses], np.float64)
        is_known = np.ptp(values) <= _SAME * max(1, abs(values[0]))
        return guesses[0] if is_known else Estimate.exact(None)
    if isinstance(labelled, BaseModel):
        fields = {n: _agreed(v, [getattr(g, n) for g in guesses]) for n, v in labelled}
        if isinstance(labelled, LimitVerdict):
            verdicts = {each.verdict for each in guesses}
            fields["verdict"] = verdicts.pop() if len(verdicts) == 1 else "unsure"
        return labelled.model_copy(update=fields)
    if isinstance(labelled, dict):
        return {key: _agreed(v, [each[key] for each in guesses]) for key, v in labelled.items()}
    if isinstance(labelled, list) and all(len(each) == len(labelled) for each in guesses):
        return [_agreed(v, [each[at] for each in guesses]) for at, v in enumerate(labelled)]
    return labelled


def _near_alarms(limits: list[LimitVerdict], alone: list[LimitVerdict]) -> Iterator[str]:
    """Warns of limits that one audit alone would call broken, though a nightly one does not."""
    for number, (each, once) in enumerate(zip(limits, alone, strict=True)):
        if once.verdict == "broken" != each.verdict and each.test:
            detail = (
                f"A limit may be broken: {each.figure} is {each.test.value:.4g}. Chance does that "
                f"to a limit that holds in some of {AUDITS} audits. Audit more rows together."
            )
            yield Coded("limit_may_be_broken", detail, limit=number, value=each.test.value)


def _mixes(
    predictor: Predictor,
    rows: LabelledRows,
    now: SplitReport,
    criteria: Criteria,
    decisions: np.ndarray | None,
) -> dict[str, MixChange]:
    """Classes are set against all the job's rows, and decisions against its test rows if any."""
    if decisions is None or rows.decided is None:
        return {}
    choice, labelling = record_of(predictor)

    def counts(report: SplitReport) -> np.ndarray:
        """(Q, A), in as many independent rows as it is worth."""
        matrix, worth = decisions_by_class(report), report.effective_rows
        return matrix * (worth if worth and not labelling.weight else report.rows) / matrix.sum()

    before = {split: counts(report) for split, report in choice.estimates.items()}
    names, usual = criteria.decision_names, before.get("test", before["search"]).sum(axis=0)
    mixes = {}
    if not rows.blind:
        stands_for = rows.decided[decisions] / np.bincount(decisions)[decisions]
        classes = np.bincount(rows.targets.y, stands_for, len(names.classes))
        classes *= counts(now).sum() / classes.sum()
        all_before = sum(before.values(), np.zeros(1)).sum(axis=1)
        mixes["classes"] = mix_change(names.classes.texts, all_before, classes)
    mixes["decisions"] = mix_change(names.texts, usual, rows.decided / rows.targets.effect)
    return mixes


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
        detail = f"No row has the class {names}, so figures that need it are undefined."
        yield Coded("absent_class", detail, classes=[criteria.classes.texts[k] for k in absent])
    if grouping is None or targets.groups is None:
        return
    if empty := [grouping.names[g] for g, each in enumerate(targets.by_group) if not len(each.y)]:
        detail = f"No row is in the group {quoted(empty)}, so no limit on it can be confirmed."
        yield Coded("absent_group", detail, groups=empty)
    if len(unseen := np.flatnonzero(targets.groups == len(grouping))):
        detail = (
            f"{len(unseen):,} rows are in a group of {quoted(grouping.columns)} that the model has "
            f"not seen: {grouping.values_in(rows.columns, unseen)}. They count in the overall "
            "figures and in no group's."
        )
        yield Coded("unseen_group", detail, rows=len(unseen))
