"""Warnings about rows to predict, where a model has less to go on than it seems."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_schema.errors import quoted

_MOST_COLUMNS = 5


def unfamiliar_rows(
    parts: Sequence[NumberEncoder | CategoryEncoder], columns: Sequence[Cells]
) -> list[str]:
    """Counts the unseen categories in each column, and the rows with every value missing."""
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


def _examples(cells: Cells, rows: np.ndarray) -> str:
    return quoted(map(shortened, cells.values.take(rows).unique().to_pylist()), most=5)
