"""A front as JSON, CSV or Parquet."""

import csv
import io
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from skerry_engine.outcome import Outcome
from skerry_schema.base import Split
from skerry_schema.jobs import FrontPage

CSV_BATCH_ROWS = 10_000

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
_FORMULA = r"^([=+\-@\t\r])"


def as_page(outcome: Outcome, split: Split, offset: int, limit: int) -> FrontPage:
    table = outcome.front_table(split, slice(offset, offset + limit))
    columns = [column.to_pylist() for column in table.columns]
    return FrontPage(
        split=split,
        columns=table.column_names,
        rows=[list(row) for row in zip(*columns, strict=True)],
        total=outcome.result.front_size,
        offset=offset,
        limit=limit,
    )


def as_csv(table: pa.Table) -> Iterator[bytes]:
    """Floats are written with the fewest digits that read back exactly."""
    header = io.StringIO()
    csv.writer(header).writerow(_as_text(pa.array(table.column_names)).to_pylist())
    yield header.getvalue().removesuffix("\r\n").encode() + b"\n"
    for start in range(0, table.num_rows, CSV_BATCH_ROWS):
        batch = table.slice(start, CSV_BATCH_ROWS)
        columns = [_as_text(each) if each.type == pa.string() else each for each in batch.columns]
        buffer = io.BytesIO()
        options = pyarrow.csv.WriteOptions(include_header=False)
        pyarrow.csv.write_csv(pa.table(columns, names=batch.column_names), buffer, options)
        yield buffer.getvalue()


def as_parquet(table: pa.Table) -> bytes:
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(table, buffer)
    return buffer.getvalue()


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.replace_substring_regex(cells, _FORMULA, r"'\1")
