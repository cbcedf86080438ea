"""JSON Lines, or one JSON array of objects."""

import re
from pathlib import Path

import duckdb
import pyarrow as pa

from skerry_engine.data.values import downcast, to_stored_type
from skerry_service.tables.upload import Columns, Upload, unreadable

# Fields are picked out by key, since DuckDB's own columns ignore letter case.
_KEYS = """
    SELECT key FROM (
        SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place, first
        FROM (SELECT json_keys(json) AS keys, min(rowid) AS first FROM objects GROUP BY keys)
    ) GROUP BY key ORDER BY min([first, place])
"""
_HAS_ONLY_TEXT = """
    SELECT DISTINCT
        list_transform(json_type(json, ?), lambda t: t IS NULL OR t IN ('VARCHAR', 'NULL'))
    FROM objects
"""


def read_json(path: Path, upload: Upload) -> Columns:
    try:
        with upload.connect() as database:
            query = "CREATE TABLE objects AS FROM read_json_objects(?, format = 'auto')"
            database.execute(query, [str(path)])
            return _columns(database, upload)
    except duckdb.InvalidInputException as error:
        if "maximum_object_size" in str(error):
            raise unreadable("A JSON record is over 16 MB. Write one for each row.") from error
        place = re.search(r"in (line|record/value) (\d+)", str(error))
        raise unreadable(
            f"The JSON is malformed{f' at or just before record {place[2]}' if place else ''}. "
            'Write one object on each line, as {"x": 1, "class": "a"}.'
        ) from error


def _columns(database: duckdb.DuckDBPyConnection, upload: Upload) -> Columns:
    query = "SELECT count(*), min(rowid) FILTER (json_type(json) != 'OBJECT') FROM objects"
    n_rows, misfit = database.execute(query).fetchall()[0]
    if misfit is not None:
        raise unreadable(f"Record {misfit + 1:,} is not a JSON object. Correct or remove it.")
    keys = [key for (key,) in database.execute(_KEYS).fetchall()]
    upload.check_shape(n_rows, len(keys))
    if not keys:
        return []
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
    patterns = [row for (row,) in database.execute(_HAS_ONLY_TEXT, [pointers]).fetchall()]
    picks = ", ".join(f"fields[{at + 1}]" for at in range(len(keys)))
    query = f"SELECT {picks} FROM (SELECT json_extract_string(json, ?) AS fields FROM objects)"
    table = database.sql(query, params=[pointers]).to_arrow_table()
    _check_flat(keys, table)
    is_text = map(all, zip(*patterns, strict=True))
    return list(zip(keys, map(_typed, table.columns, is_text), strict=True))


def _check_flat(keys: list[str], table: pa.Table) -> None:
    first = (column[0].as_py() or "" for column in table.columns)
    if table.num_rows == 1 and any(value.startswith(("[", "{")) for value in first):
        raise unreadable(
            f"The JSON is one object, with its data nested under keys such as {keys[-1]!r}. "
            'Write one object for each row: in pandas, to_json(orient="records", lines=True).'
        )


def _typed(column: pa.ChunkedArray, is_text: bool) -> pa.Array:
    """Strings stay strings, so that the label "10" comes back as it went in."""
    texts = to_stored_type(column.combine_chunks())
    values = None if is_text else downcast(texts)
    return texts if values is None else values
