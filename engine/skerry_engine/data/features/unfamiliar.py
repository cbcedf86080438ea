"""Warnings about rows to predict, where a model has less to go on than it seems."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.dates import CLOCK, parse_values
from skerry_engine.data.features.encoders import NumberEncoder
from skerry_engine.data.features.encoding import Encoding
from skerry_engine.data.features.stack import Block
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded

_MOST_COLUMNS = 5


def unfamiliar_rows(encoding: Encoding, columns: Sequence[Cells]) -> list[str]:
    """Counts unseen categories, columns far from their range, and rows with no value at all."""
    unseen = [
        (columns[at], rows)
        for at, part in encoding.categories.items()
        if len(rows := part.unseen(columns[at]))
    ]
    warnings: list[str] = [
        Coded(
            "unseen_level",
            f"{len(rows):,} of the {len(cells):,} rows have a value of {cells.name!r} that was "
            f"unseen or too rare in training: {_examples(cells, rows)}. It counts as no known "
            "category.",
            column=cells.name,
            rows=len(rows),
        )
        for cells, rows in unseen[:_MOST_COLUMNS]
    ]
    if others := [cells.name for cells, _ in unseen[_MOST_COLUMNS:]]:
        detail = f"There are such values in {quoted(others)} too."
        warnings.append(Coded("unseen_levels", detail, columns=others))
    far, has_number = [], np.zeros(len(columns[0]), bool)
    for block in encoding.numbers.blocks(columns):
        has_number |= ~np.isnan(block.values).all(axis=0)
        found = (block.places[k] for k in np.flatnonzero(_is_mostly_far(block)))
        far += [(encoding.numbers.parts[at], columns[at]) for at in found]
    if far := [(part, cells) for part, cells in far if _has_fixed_range(part)]:
        warnings.append(_range_warning(*far[0], [cells.name for _, cells in far[1:]]))
    empty = np.flatnonzero(~has_number)
    for at, part in enumerate(encoding.parts):
        if len(empty) and at not in encoding.numbers.parts:
            empty = empty[part.is_missing(columns[at].take(empty))]
    if len(empty):
        detail = (
            f"{len(empty):,} of the {len(columns[0]):,} rows have no value in any column that the "
            f"model reads, such as row {columns[0].row(empty[0]):,}. Do not rely on their answers."
        )
        warnings.append(Coded("empty_rows", detail, rows=len(empty)))
    return warnings


def _is_mostly_far(block: Block) -> np.ndarray:
    """(k,): whether most values are beyond the training range by half its width, or are under a
    fifth of its smallest size. Zeros are the same in any unit, so they have no say."""
    _, scales, values = block
    low, high = scales.low * scales.unit, scales.high * scales.unit
    margin, least = high / 2 - low / 2, np.maximum(low, -high) / 5
    with np.errstate(over="ignore"):
        is_far = (values < low - margin) | (values > high + margin) | (np.abs(values) < least)
    has_say = np.isfinite(values) & (values != 0)
    return 2 * (is_far & has_say).sum(axis=1) > has_say.sum(axis=1)


def _has_fixed_range(part: NumberEncoder) -> bool:
    """Later dates are to be expected, and so is a code for "unknown" that filled most rows."""
    is_code = part.median * part.unit in part.bounds
    return part.sd != 0 and part.layout in (None, CLOCK) and not is_code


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
