"""The measures in plain words, and figures as text."""

import math

from skerry_schema.base import Estimate

MEANING = {
    "G": "G is the share of all better-than-guessing sets of mistake rates that a front can match "
    "or beat: 0 is guessing, 1 is perfect, and more classes make it far smaller.",
    "δ": "δ is the part of the row's G that the column lacks. Where both δs of a pair are above "
    "zero, each family is the better one for some costs.",
    "M": "M is how well pairs of classes can be told apart, on average: 0.5 is guessing and 1 is "
    "perfect.",
    "hypervolume": "The hypervolume is how much of the space of objectives a front can match or "
    "beat: more is better.",
}
MONTE_CARLO = "Its range covers the computation only, not the luck of the rows."
BEST_MODEL_TITLES = {
    "accuracy": "Accuracy",
    "log_loss": "Log loss",
    "auc": "AUC",
    "rmse": "RMSE",
    "mae": "MAE",
}
# Below this, a figure is written with an exponent.
SMALL = 1e-3


def plain_number(value: float | None) -> str:
    if value is None:
        return "–"
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.3f}" if abs(value) >= 0.01 else f"{value:.2g}"


def number(estimate: Estimate) -> str:
    """From the logarithm when it is small, since G can be below the smallest float."""
    if estimate.log10 is None or estimate.log10 >= math.log10(SMALL):
        return plain_number(estimate.value)
    power = math.floor(estimate.log10)
    mantissa, carry = f"{10 ** (estimate.log10 - power):.1e}".split("e")
    return f"{mantissa}e{power + int(carry)}"


def interval(estimate: Estimate) -> str:
    low, high = plain_number(estimate.low), plain_number(estimate.high)
    return "" if low == high else f"{low} to {high}"
