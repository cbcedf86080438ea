"""The columns that a split's rows came from, for costs and groups that are named after a search."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skerry_engine.data.cells import Cells
from skerry_engine.data.table import Table
from skerry_engine.data.values import to_numbers
from skerry_schema.errors import Refusal, suggestion

# Gives a column by name. The second argument is the request's field that named it.
ColumnReader = Callable[[str, str], Cells]

_LARGEST = 1e12


@dataclass(frozen=True)
class SourceColumns:
    """Every column of some rows of a table, as Parquet, so that one can be decoded alone."""

    parquet: np.ndarray  # its bytes
    rows: np.ndarray  # (n_rows,): positions in the table, for messages

    @classmethod
    def of(cls, table: Table, rows: np.ndarray) -> "SourceColumns":
        sink = io.BytesIO()
        texts = [field.name for field in table.arrow.schema if field.type != pa.float64()]
        arrow = table.arrow.take(rows).replace_schema_metadata()
        pq.write_table(
            arrow, sink, compression="zstd", use_dictionary=texts, write_statistics=False
        )
        return cls(np.frombuffer(sink.getvalue(), np.uint8), rows)

    def cells(self, name: str, field: str) -> Cells:
        file = pq.ParquetFile(pa.BufferReader(pa.py_buffer(self.parquet)))
        names = file.schema_arrow.names
        same = [each for each in names if each.casefold() == name.casefold()]
        if name not in names and len(same) != 1:
            detail = f"The table has no column {name!r}. {suggestion(name, names)}"
            raise Refusal("unknown_column", detail, field)
        stored = name if name in names else same[0]
        column = file.read([stored], use_threads=False).column(stored)
        return Cells(name, column.combine_chunks(), self.rows)


def table_reader(table: Table) -> ColumnReader:
    """Reads a table's columns as a model does: by name, or else in any letter case."""
    return lambda name, _: table.matching([name])[0]


def magnitudes(cells: Cells, noun: str, field: str | None) -> np.ndarray:
    """A column of amounts or weights as float64 (n_rows,). `noun` names one of them."""
    values = to_numbers(cells.values)
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= _LARGEST)))):
        detail = (
            f"{cells.cite(bad[0])}. {noun} must be a number from 0 to {_LARGEST:g}: correct or "
            "remove that row."
        )
        raise Refusal("invalid_value", detail, field, {"row": cells.row(bad[0])})
    return values
