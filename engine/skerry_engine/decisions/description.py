"""A chosen rule as users get it: its costs, figures, price, verdicts and warnings."""

from collections.abc import Mapping
from typing import Any

from skerry_engine.data.encoder import Encoder
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.price import Solution, Solve, price_of, price_warnings
from skerry_engine.decisions.report import split_report
from skerry_engine.decisions.unmet import limits_unmet, never_predicted, percent
from skerry_engine.decisions.verdicts import broken_warnings, judge
from skerry_engine.models.rule import DecisionRule, rule_matrices
from skerry_schema.base import Split
from skerry_schema.errors import quoted
from skerry_schema.selections import CostRule, RuleReport, Selection, SplitReport


def feasible_solution(solve: Solve, selection: Selection) -> Solution:
    """What `solve` makes of the selection, or the refusal if nothing meets its limits."""
    solution = solve(selection)
    if solution.reason is None:
        raise limits_unmet(solution, solve)
    return solution


def describe(
    solution: Solution,
    solve: Solve,
    observed: Mapping[Split, Observed],
    encoder: Encoder | None = None,
    clauses: tuple[str, ...] = (),
) -> RuleReport:
    """`encoder` turns costs into a threshold on a score. `clauses` join the explanation."""
    criteria, constraints = solution.criteria, solution.criteria.constraints
    limits, price = constraints.reports(solution.point), price_of(solution, solve)
    estimates = {split: split_report(criteria, each) for split, each in observed.items()}
    explanation, warnings = _explanation(solution, clauses), []
    if "test" in observed:
        verdicts = judge(constraints, observed["test"])
        found = ({name: getattr(each, name) for name in _FROM_VERDICT} for each in verdicts)
        limits = [report.model_copy(update=u) for report, u in zip(limits, found, strict=True)]
        if warnings := broken_warnings(verdicts, "the test rows"):
            explanation += f" But the test rows break {len(warnings)} of its {len(limits)} limits."
    if never := never_predicted(solution):
        warnings.append(f"On the search rows, this point never predicts {quoted(never)}.")
    return RuleReport(
        selection=criteria.selection,
        classes=criteria.classes.labels if criteria.classes else None,
        **_rule_fields(criteria, criteria.rule(solution.point.rule), encoder),
        estimates=estimates,
        limits=limits,
        price=price,
        explanation=explanation,
        warnings=warnings + price_warnings(price, solution) + _priors_warnings(estimates),
    )


_FROM_VERDICT = ("test", "test_group", "verdict")


def _explanation(solution: Solution, clauses: tuple[str, ...]) -> str:
    constraints = solution.criteria.constraints
    if constraints.all:
        how = "on the search rows"
        if constraints.alpha is not None:
            how = f"at {percent(constraints.confidence)} confidence {how}"
        clauses += (f"meets the limits {how}",)
    return f"{solution.reason}." + (f" It {', and '.join(clauses)}." if clauses else "")


def _rule_fields(
    criteria: Criteria, rule: DecisionRule | None, encoder: Encoder | None
) -> dict[str, Any]:
    """One plain matrix is given as that alone, so that nobody applies a part of a larger rule."""
    if criteria.classes is None:
        return {}
    amounts, groups = (rule.amounts, rule.grouping) if rule else ([], None)
    parts = []
    for group, (flat, *by_amount) in zip(
        [*(groups.names if groups else ()), None],
        rule_matrices(rule, len(criteria.classes)),
        strict=True,
    ):
        is_one_threshold = encoder is not None and not (amounts or criteria.actions)
        parts.append(
            CostRule(
                group=group,
                cost_matrix=flat.tolist(),
                by_amount={name: m.tolist() for name, m in zip(amounts, by_amount, strict=True)},
                threshold=encoder.threshold(flat) if encoder and is_one_threshold else None,
            )
        )
    if amounts or groups:
        return {"actions": criteria.actions, "rules": parts}
    return {
        "actions": criteria.actions,
        **parts[0].model_dump(include={"cost_matrix", "threshold"}),
    }


def _priors_warnings(estimates: Mapping[Split, SplitReport]) -> list[str]:
    split: Split = "test" if "test" in estimates else "search"
    report = estimates[split]
    if not (report.reweighted and report.confusion):
        return []
    wrong = sum(
        sum(row[: len(report.confusion)]) - row[k] for k, row in enumerate(report.confusion)
    )
    return [
        "Figures that mix classes, such as the error rate, the cost and precision, are reweighted "
        f"by `priors`. Counted as they are, {wrong / sum(map(sum, report.confusion)):.1%} of the "
        f"{split} rows are wrong."
    ]
