"""Plain text for terminals, in which users' names stay text."""

import re
from collections.abc import Iterable, Sequence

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
