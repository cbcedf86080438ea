"""The columns that a split's rows came from, for costs and groups that are named after a search."""

import io
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from skerry_engine.data.cells import Cells, is_every_row
from skerry_engine.data.table import Table
from skerry_engine.data.texts import Spellings
from skerry_schema.errors import Refusal, suggestion


@dataclass(frozen=True)
class SourceColumns:
    """Every column of some rows of a table, as Parquet, so that one can be decoded alone."""

    parquet: np.ndarray  # its bytes
    rows: np.ndarray  # (n_rows,): positions in the table, for messages
    # The job's `data.spellings`. None in a front of 0.2.0, which kept every spelling apart.
    spellings: dict[str, Spellings] | None = None

    @classmethod
    def of(cls, table: Table, rows: np.ndarray) -> "SourceColumns":
        sink = io.BytesIO()
        texts = [field.name for field in table.arrow.schema if field.type != pa.float64()]
        arrow = table.arrow.replace_schema_metadata()
        arrow = arrow if is_every_row(rows, len(arrow)) else arrow.take(rows)
        pq.write_table(
            arrow, sink, compression="zstd", use_dictionary=texts, write_statistics=False
        )
        return cls(np.frombuffer(sink.getvalue(), np.uint8), rows, table.spellings)

    def __reduce__(self) -> tuple[type, tuple]:
        return SourceColumns, (self.parquet, self.rows, self.spellings)  # without the open file

    @cached_property
    def _opened(self) -> tuple[pq.ParquetFile, list[str], threading.Lock]:
        """Kept, since opening reads about every column, and a thousand may each be asked for."""
        file = pq.ParquetFile(pa.BufferReader(pa.py_buffer(self.parquet)))
        return file, file.schema_arrow.names, threading.Lock()

    @property
    def names(self) -> list[str]:
        return self._opened[1]

    def cells(self, name: str, field: str) -> Cells:
        file, names, lock = self._opened
        same = [each for each in names if each.casefold() == name.casefold()]
        if name not in names and len(same) != 1:
            detail = f"The table has no column {name!r}. {suggestion(name, names)}"
            raise Refusal("unknown_column", detail, field)
        stored = name if name in names else same[0]
        with lock:
            column = file.read([stored], use_threads=False).column(stored)
        spellings = "keep" if self.spellings is None else self.spellings.get(stored)
        return Cells(name, column.combine_chunks(), self.rows, spellings=spellings)
