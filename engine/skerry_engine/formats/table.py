"""An uploaded table: Parquet, with what was found about its columns in the schema's metadata.

Since version 2, the columns that are also kept as written follow the others, in that form.
"""

import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from skerry_engine.data.table import Table
from skerry_engine.formats.container import UnreadableError
from skerry_schema.datasets import Column
from skerry_schema.notices import dump_warnings, load_warnings

VERSION = 2
_METADATA_KEY = b"skerry.table"
_WRITTEN = " "  # before a name. No column's own starts with a space.


def write_table(table: Table) -> bytes:
    columns = [column.model_dump() for column in table.columns]
    document = {"version": VERSION, "columns": columns, "warnings": dump_warnings(table.warnings)}
    arrow = table.arrow.replace_schema_metadata({_METADATA_KEY: json.dumps(document)})
    for name, texts in table.written.items():
        arrow = arrow.append_column(_WRITTEN + name, texts)
    # Floats seldom repeat, and looking for repeats doubles the time.
    repeating = [field.name for field in arrow.schema if field.type != pa.float64()]
    sink = io.BytesIO()
    pq.write_table(arrow, sink, compression="zstd", use_dictionary=repeating)
    return sink.getvalue()


def read_table(data: bytes) -> Table:
    # A threaded read of a Python buffer can abort the process as it exits (apache/arrow#34314).
    arrow = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    document = json.loads(arrow.schema.metadata[_METADATA_KEY])
    if document["version"] > VERSION:
        raise UnreadableError("A later version of Skerry stored this table. Upgrade Skerry.")
    columns = [Column(**column) for column in document["columns"]]
    warnings = load_warnings(document["warnings"])
    table = Table.described(arrow.select(range(len(columns))), columns, warnings)
    for name in arrow.column_names[len(columns) :]:
        table.written[name.removeprefix(_WRITTEN)] = arrow[name].combine_chunks()
    return table
