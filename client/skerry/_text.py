"""Plain text for terminals and notebooks, in which users' names stay text."""

import math

from skerry_schema.base import Estimate
from skerry_schema.text import printable as printable
from skerry_schema.text import table as table


def paragraphs(*parts: str | None) -> str:
    return "\n\n".join(part for part in parts if part)


def number(value: float | None, log10: float | None = None) -> str:
    """Three figures. `log10` stands in for a value below the smallest float."""
    if value is None:
        return "undefined"
    if value == 0 and log10 is not None:
        exponent = math.floor(log10)
        return f"{10 ** (log10 - exponent):.1f}e{exponent}"
    if value == 0 or 0.01 <= abs(value) < 100:
        return f"{value:.3f}"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.2g}"


def point(estimate: Estimate) -> str:
    return number(estimate.value, estimate.log10)


def with_interval(estimate: Estimate) -> str:
    if estimate.covers == "nothing" or not estimate.high:
        return point(estimate)
    return f"{point(estimate)} ({number(estimate.low)} to {number(estimate.high)})"
