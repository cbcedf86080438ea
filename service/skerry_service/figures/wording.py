"""Figures as text."""

import math

from skerry_schema.base import Estimate

MONTE_CARLO = "Its range covers the computation only, not the luck of the rows."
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
