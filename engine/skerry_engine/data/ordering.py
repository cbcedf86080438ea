"""The order of rows in time, for an ordered split."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.table import Table
from skerry_engine.data.values import is_text
from skerry_schema.errors import Refusal

_FIELD = "data.order_by"


def sort_order(cells: Cells, kind: str) -> np.ndarray:
    """The positions (n_rows,) that sort dates, times or numbers. Ties keep their order."""
    if pa.types.is_integer(cells.values.type) and not cells.values.null_count:
        return np.argsort(cells.values.to_numpy(), kind="stable")  # floats would round nanoseconds
    layout = dates.number_layout(cells.values)
    if kind != "number" and is_text(cells.values) and dates.infer_layouts(cells.values):
        layout = dates.only_layout(cells, _FIELD)
    values = dates.parse_values(cells.values, layout)
    if np.isnan(values).any():
        detail = (
            f"{cells.cite(np.isnan(values).argmax())}, and data.order_by needs a date or a "
            "number in every row. Correct or remove that row, or order by another column."
        )
        raise Refusal("invalid_value", detail, _FIELD)
    return np.argsort(values, kind="stable")


def disorder_warnings(table: Table, kinds: Mapping[str, str]) -> Iterator[str]:
    """A warning for each date column that does not rise down the table."""
    for cells in (table.cells(name) for name, kind in kinds.items() if kind == "date"):
        layout = (dates.infer_layouts(cells.values) or [dates.ISO])[0]
        seconds = dates.parse_values(cells.values, layout)
        dated = np.flatnonzero(~np.isnan(seconds))
        falls = dated[1:][np.diff(seconds[dated]) < 0]
        if len(falls):
            yield (
                f"Column {cells.name!r} is not in rising order (row {cells.row(falls[0])} is "
                "earlier than one above it), so the last rows, which an ordered split holds out, "
                "may not be the latest. Set data.order_by to the column that gives the rows' time."
            )
