"""Finds a file's format from its content, and hands it to the reader of that format."""

import gzip
import re
import zlib
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from skerry_engine.data.kinds import unused_column_warnings
from skerry_engine.data.table import Table
from skerry_schema.datasets import ReadOptions
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_service.tables.delimited import read_arff, read_delimited
from skerry_service.tables.json_lines import read_json
from skerry_service.tables.text import transcode
from skerry_service.tables.upload import Columns, Upload, batch_rows, unreadable
from skerry_service.tables.workbook import read_workbook

_CHUNK = 2**20
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_ARFF = re.compile(r"^@relation\s", re.IGNORECASE | re.MULTILINE)


def read_table(path: Path, options: ReadOptions, limits: Limits) -> tuple[Table, list[str]]:
    """The table in a file, and warnings about how it was read."""
    with TemporaryDirectory(prefix="skerry-") as scratch:
        upload = Upload(options, limits, Path(scratch).resolve())
        columns = _read(_gunzipped(path, upload), upload)
    if not columns or not len(columns[0][1]):
        detail = "The file has no rows. Upload a table with a header and a row for each case."
        raise Refusal("empty_table", detail)
    table = Table.from_columns(columns, upload.missing_tokens)
    kinds = {column.name: column.kind for column in table.columns}
    renamed = _renamed([name for name, _ in columns])
    return table, upload.warnings + renamed + table.warnings + unused_column_warnings(kinds)


def _read(path: Path, upload: Upload) -> Columns:
    start = _start(path)
    if start.startswith(b"PAR1") and b"\0" in start:
        return _read_parquet(path, upload)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, upload)
    text = transcode(path, upload)
    opening = _start(text).decode(errors="ignore")
    if not opening.strip():
        return []
    if _JSON.match(opening):
        return read_json(text, upload)
    if re.match(r"\s*<(!doctype|html|\?xml)", opening, re.IGNORECASE):
        raise unreadable("This is a web page or XML, not a table. Download the data file itself.")
    return read_arff(text, upload) if _ARFF.search(opening) else read_delimited(text, upload)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**16)


def _gunzipped(path: Path, upload: Upload) -> Path:
    if not _start(path).startswith(b"\x1f\x8b"):
        return path
    unpacked = upload.scratch / "unpacked"
    try:
        with gzip.open(path) as source, unpacked.open("wb") as sink:
            while chunk := source.read(_CHUNK):
                sink.write(chunk)
                upload.check_bytes(sink.tell())
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise unreadable("The gzip file is damaged or cut short. Compress it again.") from error
    return unpacked


def _read_parquet(path: Path, upload: Upload) -> Columns:
    try:
        with pq.ParquetFile(path) as file:
            schema = file.schema_arrow
            upload.check_shape(file.metadata.num_rows, len(schema))
            table = upload.gather(file.iter_batches(batch_rows(len(schema))), schema, len(schema))
            table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise unreadable("The Parquet file is damaged or cut short. Write it again.") from error
    return list(zip(table.column_names, table.columns, strict=True))


def _renamed(names: list[str]) -> list[str]:
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if not repeated:
        return []
    return [f"More than one column is named {quoted(repeated)}. The later ones end in _2, _3, …"]
