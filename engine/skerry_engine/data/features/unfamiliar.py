"""Warnings about rows to predict, where a model has less to go on than it seems."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.dates import CLOCK, parse_values
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded

_MOST_COLUMNS = 5


def unfamiliar_rows(
    parts: Sequence[NumberEncoder | CategoryEncoder], columns: Sequence[Cells]
) -> list[str]:
    """Counts unseen categories, columns far from their range, and rows with no value at all."""
    pairs = list(zip(parts, columns, strict=True))
    unseen = [
        (cells, rows)
        for part, cells in pairs
        if isinstance(part, CategoryEncoder) and len(rows := part.unseen(cells))
    ]
    warnings = [
        f"{len(rows):,} of the {len(cells):,} rows have a value of {cells.name!r} that was unseen "
        f"or too rare in training: {_examples(cells, rows)}. It counts as no known category."
        for cells, rows in unseen[:_MOST_COLUMNS]
    ]
    if others := [cells.name for cells, _ in unseen[_MOST_COLUMNS:]]:
        warnings.append(f"There are such values in {quoted(others)} too.")
    numbers = ((part, cells) for part, cells in pairs if isinstance(part, NumberEncoder))
    if far := [(part, cells) for part, cells in numbers if _is_mostly_far(part, cells)]:
        warnings.append(_range_warning(*far[0], [cells.name for _, cells in far[1:]]))
    empty = np.arange(len(columns[0]))
    for part, cells in pairs:
        if len(empty):
            empty = empty[part.is_missing(cells.take(empty))]
    if len(empty):
        warnings.append(
            f"{len(empty):,} of the {len(columns[0]):,} rows have no value in any column that the "
            f"model reads, such as row {columns[0].row(empty[0]):,}. Do not rely on their answers."
        )
    return warnings


def _is_mostly_far(part: NumberEncoder, cells: Cells) -> bool:
    """Whether most values are beyond the training range by half its width, or are under a fifth
    of its smallest size. Zeros are the same in any unit, so they have no say."""
    low, high, median = (each * part.unit for each in (part.low, part.high, part.median))
    # Later dates are to be expected, and so is a code for "unknown" that filled most rows.
    if part.sd == 0 or part.layout not in (None, CLOCK) or median in part.bounds:
        return False
    values = parse_values(cells.values, part.layout)
    values = values[np.isfinite(values) & (values != 0)]
    margin, least = high / 2 - low / 2, max(low, -high) / 5
    is_far = (values < low - margin) | (values > high + margin) | (np.abs(values) < least)
    return 2 * int(is_far.sum()) > len(values)


def _range_warning(part: NumberEncoder, cells: Cells, others: list[str]) -> str:
    values = parse_values(cells.values, part.layout)
    middle = np.median(values[np.isfinite(values) & (values != 0)])
    detail = (
        f"Most values of {cells.name!r} are far outside its training range: they are about "
        f"{middle:g}, and it ran from {part.low * part.unit:g} to {part.high * part.unit:g}. Check "
        f"that its unit has not changed.{f' The same goes for {quoted(others)}.' if others else ''}"
    )
    return Coded("outside_training_range", detail, columns=[cells.name, *others])


def _examples(cells: Cells, rows: np.ndarray) -> str:
    return quoted(map(shortened, cells.values.take(rows).unique().to_pylist()), most=5)
