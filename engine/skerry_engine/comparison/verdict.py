"""A comparison's result in plain words."""

from skerry_engine.comparison.standing import Standing
from skerry_schema.base import Estimate, Measure, Split, text_of
from skerry_schema.comparisons import Difference

_ROWS = {
    "test": "the test rows",
    "validation": "the validation rows",
    "search": "the rows that the search saw",
}


def verdict(labels: list[str], standing: Standing, measure: Measure, split: Split) -> str:
    leader = standing.order()[0]
    best = standing.values[leader]
    if best.value is None:
        return f"{measure} is undefined on {_ROWS[split]}, because a class has none."
    if not best.value and best.log10 is None:
        return f"No family has a {measure} above 0 on {_ROWS[split]}."
    if not standing.differences:
        return f"{labels[leader]} has {measure} = {_figure(best)} on {_ROWS[split]}."
    sentence = f"{labels[leader]} has the highest {measure} on {_ROWS[split]} ({_figure(best)})"
    if close := [d.other for d in standing.differences if d.distinguishable is False]:
        sentence += f", but these rows cannot tell it apart from {_listed(close)}"
    elif standing.differences[0].distinguishable:
        sentence += ", by more than the choice of rows would explain"
    strengths = [_strength(d) for d in standing.differences if d.other_is_better_at]
    return " ".join([sentence + ".", *strengths[:2]])


def _strength(difference: Difference) -> str:
    mistake = difference.other_is_better_at[0]
    true, predicted = text_of(mistake.true), text_of(mistake.predicted)
    return f"{difference.other} is better where taking {true!r} for {predicted!r} must be rare."


def _figure(estimate: Estimate) -> str:
    return f"{estimate.value:.4g}" if estimate.value else f"10^{estimate.log10:.1f}"


def _listed(names: list[str]) -> str:
    return " or ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)
