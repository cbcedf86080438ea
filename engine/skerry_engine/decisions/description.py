"""A chosen rule as users get it: its costs, figures, price, verdicts and warnings."""

from collections.abc import Mapping
from dataclasses import replace

from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.each_class import (
    each_class_sentences,
    never_given,
    never_given_warnings,
)
from skerry_engine.decisions.margins.shape import sides_of
from skerry_engine.decisions.price import Priced, price_warnings
from skerry_engine.decisions.report import split_report, unweighted
from skerry_engine.decisions.rules import CostMatrixRule, MarginRule
from skerry_engine.decisions.rules.base import Threshold
from skerry_engine.decisions.slack import slack_sentences, with_slack
from skerry_engine.decisions.unmet import never_predicted, percent
from skerry_engine.decisions.verdicts import broken_warnings, judge
from skerry_engine.metrics.classification import ErrorRate
from skerry_schema.base import Split, text_of
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded
from skerry_schema.selections import RuleReport


def describe(
    chosen: Priced,
    observed: Mapping[Split, Observed],
    threshold: Threshold | None = None,
    clauses: tuple[str, ...] = (),
) -> RuleReport:
    """The report of a choice with these figures on each split. `clauses` join its explanation."""
    solution, criteria = chosen.solution, chosen.solution.criteria
    constraints, classes = criteria.constraints, criteria.classes
    limits = constraints.reports(solution.point)
    if chosen.free:
        limits = with_slack(limits, solution, chosen.free)
    if constraints.all:
        at = f" at {percent(constraints.confidence)} confidence" if constraints.alpha else ""
        clauses += (f"meets the limits{at} on the search rows",)
    sentences = [f"{solution.reason}.", *[f"It {', and '.join(clauses)}."] * bool(clauses)]
    sentences, warnings = sentences + slack_sentences(limits), []
    if "test" in observed:
        verdicts = judge(constraints, observed["test"])
        limits = [a.model_copy(update=dict(b)) for a, b in zip(limits, verdicts, strict=True)]
        if warnings := broken_warnings(verdicts, "the test rows"):
            sentences.append(
                f"But the test rows break {len(warnings)} of its {len(limits)} limits."
            )
    unshown = never_given(criteria, observed["search"])
    sentences += each_class_sentences(criteria)
    warnings += never_given_warnings(unshown)
    meant = {text_of(each.label) for each in unshown} | {
        classes.texts[k] for k in criteria.never if classes
    }
    if never := [text for text in never_predicted(solution) if text not in meant]:
        detail = f"On the search rows, this point never predicts {quoted(never)}."
        warnings.append(Coded("never_predicts", detail, classes=never))
    warnings += price_warnings(chosen.price, solution)
    estimates = {split: split_report(criteria, each) for split, each in observed.items()}
    split: Split = "test" if "test" in estimates else "search"
    if estimates[split].reweighted and estimates[split].rows:
        share = _wrong_as_counted(observed[split])
        detail = (
            "Figures that mix classes, such as the error rate, the cost and precision, are "
            f"reweighted by `priors`. Counted as they are, {share:.1%} of the {split} rows are "
            "wrong."
        )
        warnings.append(Coded("reweighted", detail, split=split, error_rate=share))
    stated = {}
    if classes:
        rule = criteria.rule_of(solution.point) or CostMatrixRule.most_probable(len(classes))
        stated = rule.describe(len(classes), threshold)
    elif isinstance(margin := criteria.rule_of(solution.point), MarginRule):
        stated = margin.describe(0, None)
        if solution.point.rule:
            model = replace(solution.point.scored(), targets=criteria.targets)
            stated["sides"] = sides_of(margin, model)
    return RuleReport(
        selection=criteria.selection,
        classes=classes.labels if classes else None,
        actions=criteria.actions,
        **stated,
        never_given=unshown,
        estimates=estimates,
        limits=limits,
        price=chosen.price,
        explanation=" ".join(sentences),
        warnings=warnings,
    )


def _wrong_as_counted(observed: Observed) -> float:
    """The share of the rows that are wrong, whatever their weights and the priors."""
    counted = unweighted(observed)
    return ErrorRate().values(replace(counted, classes=replace(counted.classes, priors=None)))[0]
