"""The order of rows in time, for an ordered split."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.table import Table
from skerry_engine.data.units import runs_in_order
from skerry_engine.data.values import is_text
from skerry_schema.datasets import Column
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded

_FIELD = "data.order_by"


def find_order(table: Table, kinds: Mapping[str, str]) -> str | None:
    """The date column that runs through the table in order, rising or falling, if one does."""
    closeness = {name: runs_in_order(seconds) for name, seconds in dates_of(table, kinds)}
    return max(closeness, key=closeness.__getitem__) if any(closeness.values()) else None


def dates_of(table: Table, kinds: Mapping[str, str]) -> Iterator[tuple[str, np.ndarray]]:
    """Each date column's name, and its seconds since 1970 (n_rows,)."""
    for cells in (table.cells(name) for name, kind in kinds.items() if kind == "date"):
        yield cells.name, _seconds(cells)


def period(
    read: Callable[[str, str], Cells], columns: Sequence[Column], order_by: str | None
) -> tuple[str, str, str] | None:
    """The date column that is `order_by`, or else that ends latest; and its first and last day."""
    dated = {each.name: _seconds(read(each.name, "")) for each in columns if each.kind == "date"}
    if not (dated := {name: each for name, each in dated.items() if np.isfinite(each).any()}):
        return None
    name = max(dated, key=lambda name: (name == order_by, np.nanmax(dated[name])))
    first, last = (np.nanquantile(dated[name], [0, 1]) // 86_400).astype("datetime64[D]")
    return name, str(first), str(last)


def _seconds(cells: Cells) -> np.ndarray:
    return dates.parse_values(cells.values, (dates.infer_layouts(cells.values) or [dates.ISO])[0])


def sort_order(cells: Cells) -> np.ndarray:
    """The positions (n_rows,) that sort dates, times or numbers. Ties keep their order.

    In a column that runs in order, a row with no value stays between its neighbours.
    """
    if pa.types.is_integer(cells.values.type) and not cells.values.null_count:
        return np.argsort(cells.values.to_numpy(), kind="stable")  # floats would round nanoseconds
    layout = dates.number_layout(cells.values)
    if is_text(cells.values) and dates.infer_layouts(cells.values):
        layout = dates.only_layout(cells, _FIELD)
    values = dates.parse_values(cells.values, layout)
    if (is_missing := np.isnan(values)).any():
        if not runs_in_order(values):
            detail = (
                f"{cells.cite(is_missing.argmax())}, and data.order_by needs a date or a number "
                "in every row. Correct or remove that row, or order by another column."
            )
            raise Refusal("invalid_value", detail, _FIELD)
        dated = np.flatnonzero(~is_missing)
        values = np.interp(np.arange(len(values)), dated, values[dated])
    return np.argsort(values, kind="stable")


def disorder_warnings(table: Table, kinds: Mapping[str, str]) -> Iterator[str]:
    """A warning for each date column, of a table in which none runs in order."""
    for name, seconds in dates_of(table, kinds):
        dated = np.flatnonzero(~np.isnan(seconds))
        if len(falls := dated[1:][np.diff(seconds[dated]) < 0]):
            yield Coded(
                "dates_out_of_order",
                f"Column {name!r} is not in rising order (row {falls[0] + 1} is earlier than one "
                "above it), so the last rows, which an ordered split holds out, may not be the "
                "latest. Set data.order_by to the column that gives the rows' time.",
                column=name,
            )
