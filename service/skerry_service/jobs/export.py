"""A front as JSON, CSV or Parquet, made a few members at a time."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Split
from skerry_service.api.streaming import json_parts, row_slices
from skerry_service.jobs.store import load_outcome
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller, Paging

Format = Literal["json", "csv", "parquet"]

_CSV_CELLS = 500_000
_ROW_GROUP_CELLS = 4_000_000

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = r"^([=+\-@\t\r])"


def front(
    backend: Backend, caller: Caller, id: str, split: Split, format: Format, paging: Paging
) -> Iterator[bytes]:
    """Only JSON is paged."""
    outcome = load_outcome(backend, caller, id)
    if format == "csv":
        return as_csv(_tables(outcome, split, _CSV_CELLS))
    if format == "parquet":
        return _as_parquet(_tables(outcome, split, _ROW_GROUP_CELLS))
    return json_parts(_as_page(outcome, split, paging.offset, paging.limit))


def _as_page(outcome: Outcome, split: Split, offset: int, limit: int) -> dict[str, Any]:
    """The fields of a `FrontPage`, for `json_parts`."""
    columns, total = outcome.front_table(split, slice(0)).column_names, outcome.result.front_size
    wanted = row_slices(range(total)[offset : offset + limit], len(columns))
    rows = (_rows(outcome.front_table(split, members)) for members in wanted)
    page = {"total": total, "offset": offset, "limit": limit}
    return {"split": split, "columns": columns, "rows": rows} | page


def as_csv(tables: Iterable[pa.Table]) -> Iterator[bytes]:
    """The tables under one header. Floats have the fewest digits that read back exactly."""
    options = pyarrow.csv.WriteOptions(include_header=False)
    for position, table in enumerate(tables):
        if not position:
            header = io.StringIO()
            csv.writer(header).writerow(_as_text(pa.array(table.column_names)).to_pylist())
            yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
        columns = [_as_text(each) if each.type == pa.string() else each for each in table.columns]
        buffer = pa.BufferOutputStream()
        pyarrow.csv.write_csv(pa.table(columns, names=table.column_names), buffer, options)
        yield buffer.getvalue().to_pybytes()


def _as_parquet(tables: Iterator[pa.Table]) -> Iterator[bytes]:
    first, buffer = next(tables), io.BytesIO()
    with pyarrow.parquet.ParquetWriter(buffer, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table)
            yield buffer.getvalue()
            buffer.seek(0)  # the writer counts its offsets itself
            buffer.truncate()
    yield buffer.getvalue()


def _tables(outcome: Outcome, split: Split, cells: int) -> Iterator[pa.Table]:
    """The front in at least one table."""
    columns = outcome.front_table(split, slice(0)).num_columns
    slices = row_slices(range(max(1, outcome.result.front_size)), columns, cells)
    return (outcome.front_table(split, members) for members in slices)


def _rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1")
