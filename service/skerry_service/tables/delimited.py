"""CSV, TSV and ARFF. DuckDB finds the dialect and splits the fields."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from math import inf
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from skerry_engine.data.values import matches, null_where, to_stored_type
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded
from skerry_service.tables.grid import HEAD_ROWS, columns_of
from skerry_service.tables.numbers import infer_types
from skerry_service.tables.upload import Columns, Upload, batch_rows, unreadable

# No comment character, or a row that starts with # would vanish.
_CSV = {"comment": "", "quote": '"', "header": False, "all_varchar": True, "compression": "none"}
# With padding the sniffer skips no line; without, it may skip all above one overlong row.
_EVERY_LINE = _CSV | {"null_padding": True, "parallel": False}
_SNIFFED_LINES = 2048
_LONGEST_LINE = 2_000_000  # DuckDB's
# ARFF quotes with either mark, and escapes with a backslash.
_ARFF_QUOTED = re.compile(r"""(?<![^,])[ \t]*(["'])((?:\\.|(?!\1)[^\\])*)\1[ \t]*(?=,|$)""")
_ATTRIBUTE = re.compile(r"""@attribute\s+('[^']*'|"[^"]*"|\S+)""", re.IGNORECASE)


def read_delimited(path: Path, upload: Upload) -> Columns:
    given = upload.options.delimiter
    with _database(path, upload) as database:
        delimiter = _checked(given) if given else _sniffed_delimiter(database, path)
        grid = _grid(database, path, _EVERY_LINE | {"delim": delimiter}, upload)
    columns = columns_of(grid, upload)
    if columns and not given:
        _check_split(columns, delimiter, upload)
    return infer_types(columns, upload, delimiter)


def read_arff(path: Path, upload: Upload) -> Columns:
    rows = upload.scratch / "rows"
    with path.open(encoding="utf-8") as lines, rows.open("w", encoding="utf-8") as sink:
        heading = takewhile(lambda line: line.lower() != "@data", map(str.strip, lines))
        names = [found[1].strip("'\"") for found in map(_ATTRIBUTE.match, heading) if found]
        data = (line for line in lines if line.strip() and not line.startswith("%"))
        sink.writelines(_ARFF_QUOTED.sub(_as_csv_field, line) for line in data)
    with _database(rows, upload) as database:
        grid = _grid(database, rows, _EVERY_LINE | {"delim": ","}, upload)
    grid = [to_stored_type(column.combine_chunks()) for column in grid]
    if len(grid) != len(names) + 1 or grid[-2].null_count or matches(grid[0], r"^\{").true_count:
        raise unreadable("This ARFF file is sparse, or its rows are uneven. Save it as CSV.")
    texts = (null_where(column, matches(column, r"^\?$")) for column in grid[:-1])
    return infer_types(list(zip(names, texts, strict=True)), upload, ",")


def _as_csv_field(quoted: re.Match[str]) -> str:
    return '"' + re.sub(r"\\([\\'\"%])", r"\1", quoted[2]).replace('"', '""') + '"'


def _checked(given: str) -> str:
    delimiter = "\t" if given in ("tab", "\\t") else given
    if re.search(r'["\r\n\0\x01]', delimiter) or len(delimiter.encode()) > 4:
        detail = f"{given!r} cannot separate fields. Give a character such as ',', ';' or 'tab'."
        raise Refusal("invalid_request", detail, "delimiter")
    return delimiter


def _sniffed_delimiter(database: Database, path: Path) -> str:
    delimiter = _sniff(database, path, _EVERY_LINE)[0]
    if delimiter != ",":
        return delimiter
    # Decimal commas can split rows as evenly as the real delimiter, but not the header.
    starts = {one: _first_even_line(database, path, one) for one in "\t;"}
    rival = min(starts, key=starts.__getitem__)
    fits = starts[rival] < inf and starts[rival] <= _first_even_line(database, path, ",") < inf
    return rival if fits else ","


def _first_even_line(database: Database, path: Path, delimiter: str) -> float:
    with suppress(duckdb.InvalidInputException):
        _, _, skipped, width = _sniff(database, path, _CSV | {"delim": delimiter})
        return skipped if width > 1 else inf
    return inf


def _grid(
    database: Database, path: Path, dialect: dict[str, Any], upload: Upload
) -> list[pa.ChunkedArray]:
    """The fields of every line, by column."""
    _, escape, _, width = _sniff(database, path, dialect)
    upload.check_shape(0, width)
    dialect = dialect | {
        "auto_detect": False,
        "nullstr": "\x01",  # so that null marks only a field that its line lacks
        "escape": escape if escape == "\\" else '"',
        # One more, since the sniffer does not count an empty field at the end of a line.
        "columns": {str(at): "VARCHAR" for at in range(width + 1)},
    }
    reader = _call(database, "FROM read_csv", path, dialect).to_arrow_reader(batch_rows(width))
    return upload.gather(reader, reader.schema, width, HEAD_ROWS).columns


@contextmanager
def _database(path: Path, upload: Upload) -> Iterator[Database]:
    try:
        with upload.connect() as database:
            yield database
    except (duckdb.InvalidInputException, duckdb.ConversionException, OSError) as error:
        if getattr(error, "errno", None):  # the disk, not the file: Arrow's errors have no number
            raise
        with path.open("rb") as file:
            for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), 1):
                if len(line) == _LONGEST_LINE:
                    detail = f"Line {number:,} is over 2 MB long. Shorten it, or upload Parquet."
                    raise unreadable(detail) from error
        raise _malformed(str(error)) from error


def _sniff(database: Database, path: Path, given: dict[str, Any]) -> tuple[str, str, int, int]:
    """The delimiter, the escape character, the number of lines skipped and of columns."""
    query = "SELECT Delimiter, Escape, SkipRows, len(Columns) FROM sniff_csv"
    return _call(database, query, path, given | {"sample_size": _SNIFFED_LINES}).fetchall()[0]


def _call(database: Database, query: str, path: Path, arguments: dict[str, Any]) -> Any:
    named = ", ".join(f'"{name}" = ?' for name in arguments)
    return database.sql(f"{query}(?, {named})", params=[str(path), *arguments.values()])


def _malformed(message: str) -> Refusal:
    """DuckDB's own message names server paths, and options that a user does not have."""
    line = re.search(r"Error on Line: (\d+)", message)
    return unreadable(
        f"{f'Line {int(line[1]):,}' if line else 'The file'} cannot be split into fields like the "
        "rest. Look for a quote that is not closed within 2 MB or a separator too many, or set "
        "`delimiter` and `header`."
    )


def _check_split(columns: Columns, delimiter: str, upload: Upload) -> None:
    """The sniffer gives one column where nothing fits, and can take decimal commas to separate."""
    if len(columns) == 1:
        if re.search(r"[,;|]", columns[0][0]):
            raise _malformed("")
        detail = "The table has one column. If it should have more, set `delimiter`."
        upload.warnings.append(Coded("one_column", detail))
    for _, texts in columns if delimiter == "," else []:
        if matches(texts[:20], r"^[0-9]+[;\t]").true_count == len(texts[:20]):
            detail = f"Split at commas, row 1 has the value {texts[0].as_py()!r}. Set `delimiter`."
            raise unreadable(detail, "delimiter")
