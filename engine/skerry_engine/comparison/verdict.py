"""A comparison's result in plain words."""

from skerry_engine.comparison.standing import Standing
from skerry_schema.base import Estimate, Measure, Split, text_of
from skerry_schema.comparisons import Difference

ROWS = {
    "test": "the test rows",
    "validation": "the validation rows",
    "search": "the rows that the search saw",
}


def verdict(
    standing: Standing, measure: Measure, split: Split, best_models: list[dict[str, float | None]]
) -> str:
    (leader, *others), labels, merits = standing.order(), standing.labels, standing.merits()
    best, rows, differences = standing.values[leader], ROWS[split], standing.differences()
    if best.value is None:
        return f"{measure} is undefined on {rows}, because a class has none."
    if not best.value and best.log10 is None:
        return f"No family has a {measure} above 0 on {rows}."
    if not others:
        return f"{labels[leader]} has {measure} = {_figure(best)} on {rows}."
    tied = [labels[i] for i in (leader, *others) if merits[i] == merits[leader]]
    subject = f"{listed(tied, 'and')} {'tie for' if len(tied) > 1 else 'has'}"
    sentence = f"{subject} the highest {measure} on {rows} ({_figure(best)})"
    behind = [each for each in differences if each.other not in tied]
    strengths = [_strength(each) for each in differences if each.other_is_better_at]
    dissent = _dissent(standing, best_models) if len(tied) == 1 else []
    return " ".join([f"{sentence}{_certainty(behind, len(tied))}.", *dissent, *strengths[:2]])


def listed(names: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def _certainty(behind: list[Difference], leaders: int) -> str:
    if close := [each.other for each in behind if each.distinguishable is False]:
        whom = "it" if leaders == 1 else "them"
        return f", but these rows cannot tell {whom} apart from {listed(close, 'or')}"
    if not behind:
        return ""
    if behind[0].distinguishable:
        return ", by more than the choice of rows would explain"
    return ", which may be chance: the lead is untested"


def _dissent(standing: Standing, best_models: list[dict[str, float | None]]) -> list[str]:
    """Names an entry whose best model beats the leader's on every one of the familiar figures."""
    leader, *others = standing.order()
    for other in others if best_models else ():
        if all(
            _is_better(name, x, best_models[leader][name]) for name, x in best_models[other].items()
        ):
            return [f"As one model, the best of {standing.labels[other]} does better."]
    return []


def _is_better(name: str, a: float | None, b: float | None) -> bool:
    return a is not None and b is not None and (a > b if name in ("accuracy", "auc") else a < b)


def _strength(difference: Difference) -> str:
    mistake = difference.other_is_better_at[0]
    true, predicted = text_of(mistake.true), text_of(mistake.predicted)
    return f"{difference.other} is better where taking {true!r} for {predicted!r} must be rare."


def _figure(estimate: Estimate) -> str:
    return f"{estimate.value:.4g}" if estimate.value else f"10^{estimate.log10:.1f}"
