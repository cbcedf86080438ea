"""Finds a row of totals or means by its values, whatever it is called."""

from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.table import Table
from skerry_engine.data.values import is_text, spread_sample, to_numbers
from skerry_schema.notices import Coded

_MOST_COLUMNS = 30
# A total can have a few rows below it, such as a mean and a count.
_MOST_BELOW = 3
# Of a sum, since the cells above it may be shown rounded.
_TOLERANCE = 1e-3


def handle_totals(table: Table, *, drop: bool) -> tuple[Table, list[str]]:
    """Warns about a total or a subtotal. With `drop`, a total at the top or bottom is removed."""
    row = _find_total(table)
    if row is None and _ends_in_means(table):
        found = f"Row {table.n_rows:,} holds the means of the rows above it"
        if drop:
            skipped = Coded("total_skipped", f"{found}, so it is skipped.", row=table.n_rows)
            return table.slice(0, table.n_rows - 1), [skipped]
        detail = f"{found}. If it is not a case, remove it."
        return table, [Coded("total_kept", detail, row=table.n_rows)]
    if row is None:
        return table, []
    found = f"Row {row + 1:,} holds the sums of the rows {'above' if row else 'below'} it"
    if not drop or _is_inside(row, table.n_rows):
        detail = f"{found}. If it is a total or a subtotal, remove all such rows."
        return table, [Coded("total_kept", detail, row=row + 1)]
    if row == 0:
        detail = f"{found}, so it is skipped as a total."
        return table.slice(1, table.n_rows), [Coded("total_skipped", detail, row=1)]
    below = table.n_rows - 1 - row
    others = f", with the {below} row(s) below" if below else ""
    detail = f"{found}, so it is skipped as a total{others}."
    return table.slice(0, row), [Coded("total_skipped", detail, row=row + 1)]


def _find_total(table: Table) -> int | None:
    """The first row that is a sum in enough of its columns."""
    columns, examined = _all_columns(table), _numeric_columns(table)
    votes = Counter(row for values in examined for row in _sum_rows(to_numbers(values)))
    for row in sorted(votes):
        n_numbers = sum(np.isfinite(to_numbers(values[row : row + 1]))[0] for values in examined)
        if votes[row] < n_numbers / 4:
            continue
        # One sum can be chance, so it counts only at an end, in a row with no label like a case's.
        if votes[row] > 1 or not (
            _is_inside(row, table.n_rows) or any(_recurs(values, row) for values in columns)
        ):
            return row
    return None


def _ends_in_means(table: Table) -> bool:
    """Whether the last row has two numbers or more, each its column's mean, and no usual label."""
    last, n_means = table.n_rows - 1, 0
    for values in _numeric_columns(table):
        x = to_numbers(values)
        above = x[:last][np.abs(x[:last]) < 1e150]
        if np.isnan(x[last]) or len(above) < 10:
            continue
        if abs(x[last] - above.mean()) > above.std() / 100:
            return False
        n_means += int(above.std() > 0)
    columns = _all_columns(table)
    is_labelled = any(np.isnan(to_numbers(values[last:]))[0] for values in columns)
    return n_means > 1 and is_labelled and not any(_recurs(values, last) for values in columns)


def _all_columns(table: Table) -> list[pa.Array]:
    return [table.cells(name).values for name in table.names]


def _numeric_columns(table: Table) -> list[pa.Array]:
    """The first columns that hold any numbers."""
    numeric = (
        one for one in _all_columns(table) if np.isfinite(to_numbers(spread_sample(one))).any()
    )
    return list(islice(numeric, _MOST_COLUMNS))


def _sum_rows(x: np.ndarray) -> list[int]:
    """The positions in `x` (n_rows,) that hold the sum of all before, or 0 if it sums all after.

    A sum must be over twice its largest term, which keeps out 1 + 2 = 3 and most coincidences.
    """
    sizes = np.abs(x)
    if not (sizes < 1e300).all():
        x = np.where(sizes < 1e300, x, 0)
        sizes = np.abs(x)
    if len(x) < 4:
        return []
    rows = 1 + np.flatnonzero(sizes[1:] > 2 * np.maximum.accumulate(sizes)[:-1])
    sums = np.cumsum(x)
    # The row just above a total may be a mean, which is no term of it.
    errors = np.abs(x[rows] - [sums[rows - 1], sums[rows - 1] - x[rows - 1]]).min(axis=0)
    found = rows[errors <= _TOLERANCE * sizes[rows]].tolist()
    is_top = abs(2 * x[0] - sums[-1]) < _TOLERANCE * sizes[0] and sizes[0] > 2 * sizes[1:].max()
    return [0, *found] if is_top else found


def _is_inside(row: int, n_rows: int) -> bool:
    return 0 < row < n_rows - 1 - _MOST_BELOW


def _recurs(values: pa.Array, row: int) -> bool:
    return is_text(values) and pc.equal(values, values[row]).true_count > 1
