"""Plain text for terminals and notebooks, in which users' names stay text."""

import math
import re
from collections.abc import Iterable, Sequence

from skerry_schema.base import Estimate

# Control characters, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(value))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    from rich.cells import cell_len

    lines = [[printable(cell) for cell in line] for line in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    padded = (
        [cell + " " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in padded)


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
