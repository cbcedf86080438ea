"""Finds a file's format from its content, and hands it to the reader of that format."""

import base64
import gzip
import re
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq

from skerry_engine.data.kinds import unused_column_warnings
from skerry_engine.data.table import Table, renaming_warnings
from skerry_engine.data.totals import handle_totals
from skerry_schema.datasets import ReadOptions
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_service.tables.delimited import read_arff, read_delimited
from skerry_service.tables.json_lines import read_json
from skerry_service.tables.text import transcode
from skerry_service.tables.upload import Columns, Upload, batch_rows, unreadable
from skerry_service.tables.workbook import read_workbook

_CHUNK = 2**20
_JSON = re.compile(r'((//|#|```).*\n)*\s*(\[\s*)?\{\s*["}]')
_ARFF = re.compile(r"^@relation\s", re.IGNORECASE | re.MULTILINE)
_OTHER_FORMATS = {
    "a picture": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP|.{4}ftyp",
    "a PDF document": rb"%PDF-",
    "compressed, and not with gzip": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a",
    "a web page or XML": rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table\b)",
}


def read_table(path: Path, options: ReadOptions, limits: Limits) -> tuple[Table, list[str]]:
    """The table in a file, and warnings about how it was read."""
    with TemporaryDirectory(prefix="skerry-") as scratch:
        upload = Upload(options, limits, Path(scratch).resolve())
        path = _gunzipped(path, upload)
        is_parquet = _start(path).startswith(b"PAR1") and b"\0" in _start(path)
        columns = _read_parquet(path, upload) if is_parquet else _read(path, upload)
    if not columns or not len(columns[0][1]):
        detail = "The file has no rows. Upload a table with a header and a row for each case."
        raise Refusal("empty_table", detail)
    table = Table.from_columns(columns, upload.missing_tokens, upload.written)
    # The SDK sends frames as Parquet, and expects a prediction for every row of one.
    table, totals = handle_totals(table, drop=not is_parquet)
    table.encoding = upload.encoding
    warnings = upload.warnings + totals + renaming_warnings(name for name, _ in columns)
    warnings += table.warnings + unused_column_warnings(table.columns)
    return table, warnings


def _read(path: Path, upload: Upload) -> Columns:
    start = _start(path)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(path, upload)
    for kind, signature in _OTHER_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            raise unreadable(f"This file is {kind}. Upload the table itself, as CSV or xlsx.")
    text = transcode(path, upload)
    opening = _start(text).decode(errors="ignore")
    if not opening.strip():
        return []
    if _JSON.match(opening):
        return read_json(text, upload)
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
            # Parquet gives a categorical back only if it is of text. The writer's schema has all.
            if written := (file.metadata.metadata or {}).get(b"ARROW:schema"):
                schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise unreadable("The Parquet file is damaged or cut short. Write it again.") from error
    categorical = {field.name for field in schema if pa.types.is_dictionary(field.type)}
    columns = zip(table.column_names, table.columns, strict=True)
    return [(name, c.dictionary_encode() if name in categorical else c) for name, c in columns]
