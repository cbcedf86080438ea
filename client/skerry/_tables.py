"""Users' in-memory tables as Arrow, without importing pandas or Polars."""

import io
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import PathLike
from typing import TYPE_CHECKING, Any

from skerry._errors import InvalidInput, warn
from skerry._packages import needs_packages
from skerry_schema.datasets import DatasetInfo
from skerry_schema.errors import quoted
from skerry_schema.limits import Limits

if TYPE_CHECKING:
    import pyarrow as pa

# A path; a pandas, Polars or Arrow table; a NumPy or SciPy array; a dict of columns; or rows.
TableLike = Any

TARGET = "target"


@needs_packages("A table in memory, unlike a file,")
def to_arrow(
    data: TableLike, features: Sequence[str] = (), job_features: Sequence[str] | None = None
) -> "pa.Table":
    """An array's columns are named x[0], x[1], …, unless a model's `features` have other names.

    It may also have all the columns of the model's job, where the model reads only some.
    """
    import pyarrow as pa

    columns = _named_columns(data)
    if columns is None:
        array = _matrix(data)
        is_pair = array.shape[1] == 2 and array.dtype.kind == "f" and not job_features
        if is_pair and list(features) == ["x[0]"] and (abs(array.sum(axis=1) - 1) < 1e-3).all():
            detail = "These are both classes' probabilities. Give only the model's one column."
            raise InvalidInput("invalid_value", detail)
        columns = list(zip(_names(array.shape[1], features, job_features), array.T, strict=True))
    arrays = [_column(name, values) for name, values in columns]
    if len(lengths := sorted({len(array) for array in arrays})) > 1:
        raise InvalidInput("invalid_value", f"The columns differ in length: {quoted(lengths)}.")
    return pa.table(arrays, names=[str(name) for name, _ in columns])


def with_target(table: "pa.Table", y: Any) -> "pa.Table":
    if TARGET in table.column_names:
        detail = f"The table has a column {TARGET!r} already. Rename it, or leave out `y`."
        raise InvalidInput("invalid_value", detail, "y")
    labels = _column(TARGET, y)
    if len(labels) != table.num_rows:
        detail = f"There are {len(labels):,} labels for {table.num_rows:,} rows."
        raise InvalidInput("invalid_value", detail, "y")
    return table.append_column(TARGET, labels)


def label_column(y: Any, target: str | None) -> str | None:
    """The column that has the labels, once any `y` has joined the table."""
    if y is not None and target is not None:
        raise InvalidInput("invalid_value", "Give the labels as `y` or as `target`, not both.", "y")
    return target if y is None else TARGET


def with_columns(table: "pa.Table", more: TableLike | None) -> "pa.Table":
    if more is None:
        return table
    extra = to_arrow(more)
    if extra.num_rows != table.num_rows:
        detail = f"`columns` has {extra.num_rows:,} rows, and the scores {table.num_rows:,}."
        raise InvalidInput("invalid_value", detail, "columns")
    for name, column in zip(extra.column_names, extra.columns, strict=True):
        if name in (TARGET, *table.column_names):
            detail = f"The name {name!r} is taken by the scores or the labels. Rename that column."
            raise InvalidInput("invalid_value", detail, "columns")
        table = table.append_column(name, column)
    return table


def beside(
    data: TableLike,
    columns: TableLike | None,
    features: Sequence[str],
    job_features: Sequence[str] | None,
) -> TableLike:
    """The rows of a model with these features, joined with any more `columns` about them."""
    if columns is None:
        return data
    if isinstance(data, str | PathLike | DatasetInfo):
        detail = "`columns` goes with rows in memory. A file or a data set must hold its own."
        raise InvalidInput("invalid_value", detail, "columns")
    given = {name.casefold() for name in to_arrow(columns).column_names}
    own, of_job = (
        [name for name in each or () if name.casefold() not in given]
        for each in (features, job_features)
    )
    return with_columns(to_arrow(data, own, of_job), columns)


def as_array(values: Any, actions: Sequence[str] = ()) -> Any:
    """With actions the array holds objects, so that a class such as 1 does not become "1".

    The client alone has no NumPy, and answers with lists.
    """
    try:
        import numpy as np
    except ModuleNotFoundError:
        return values
    return np.array(values, object if actions else None)


def to_parquet(table: "pa.Table") -> io.BytesIO:
    import pyarrow.parquet as pq

    file = io.BytesIO()
    pq.write_table(table, file)
    return file


def _named_columns(data: TableLike) -> list[tuple[Any, Any]] | None:
    import pyarrow as pa

    if _is_sparse(data):  # one kind is a dict
        return None
    if isinstance(data, Mapping):
        return list(data.items())
    if hasattr(data, "iloc") and data.ndim == 2:
        return list(data.items())  # pandas, whose index is no feature
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        table = data.to_arrow() if hasattr(data, "to_arrow") else pa.table(data)
        return list(zip(table.column_names, table.columns, strict=True))
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        names = dict.fromkeys(name for row in data for name in row)
        return [(name, [row.get(name) for row in data]) for name in names]
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return [(name, data[name]) for name in fields]
    return None


def _matrix(data: TableLike) -> Any:
    import numpy as np

    if _is_sparse(data):
        data = _dense(data)
    # Lists stay objects, or one word would turn every number beside it into text.
    array = np.array(data, dtype=object) if isinstance(data, list | tuple) else np.asarray(data)
    is_ragged = (
        array.ndim == 1 and array.size > 0 and isinstance(array[0], list | tuple | np.ndarray)
    )
    if is_ragged or array.ndim not in (1, 2):
        raise InvalidInput(
            "invalid_value",
            f"This {type(data).__name__} is not a table of rows by columns. Give a path, a data "
            "frame, a 2-D array, a dict of columns or a list of rows of one length.",
        )
    return array if array.ndim == 2 else array[:, None]


def _is_sparse(data: TableLike) -> bool:
    return hasattr(data, "toarray") and hasattr(data, "nnz")


def _dense(matrix: Any) -> Any:
    """A SciPy sparse matrix with its zeros written out, unless that would fill the memory."""
    most = Limits().max_cells
    if math.prod(matrix.shape) > most:
        raise InvalidInput(
            "limit_exceeded",
            f"With its zeros, this sparse matrix of shape {matrix.shape} has more than {most:,} "
            "cells, the default max_cells. Use fewer rows or columns.",
        )
    return matrix.toarray()


def _names(
    width: int, features: Sequence[str], job_features: Sequence[str] | None
) -> Sequence[str]:
    """For an array's columns, with a warning wherever they are a guess."""
    positional = [f"x[{index}]" for index in range(width)]
    if job_features and len(job_features) == width:
        is_reordered = len(features) == width and list(features) != list(job_features)
        if is_reordered and positional[0] not in features:
            detail = (
                f"The array's columns have no names, and could be in the order of the model's "
                f"features, {quoted(features)}, or of its table, {quoted(job_features)}. Give a "
                "data frame or a dict of columns."
            )
            raise InvalidInput("invalid_value", detail)
        features = job_features
    if set(features) <= set(positional):
        if features and positional[-1] not in features:
            warn([f"The array has {width} columns, and the model reads only {quoted(features)}."])
        return positional
    if len(features) != width:
        detail = f"The array has {width} column(s), and the model needs {quoted(features)}."
        raise InvalidInput("invalid_value", detail)
    # A model has its scores in the order of its classes, which an array need not follow.
    features = sorted(features, key=lambda n: positional.index(n) if n in positional else width)
    if width > 1:
        warn([f"The array's columns have no names, so they are read as {quoted(features)}."])
    return features


def _column(name: object, values: Any) -> "pa.Array | pa.ChunkedArray":
    import numpy as np
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(dtype := getattr(values, "dtype", None), np.dtype) and dtype.kind in "biuf":
        # Arrow and NumPy both take far longer to look into a pandas series.
        values = values.to_numpy() if hasattr(values, "iloc") else values
    if hasattr(values, "to_arrow"):
        return values.to_arrow()  # Polars
    if hasattr(getattr(values, "dtype", None), "fill_value"):  # pandas' sparse columns
        values = np.asarray(values)
    if not isinstance(values, list) and np.shape(values)[1:] == (1,):
        values = np.asarray(values)[:, 0]
    if not isinstance(values, list) and np.ndim(values) != 1:
        detail = f"{name!r} needs one value for each row, but has shape {np.shape(values)}."
        raise InvalidInput("invalid_value", detail)
    with suppress(pa.ArrowException, OverflowError):
        is_pandas = hasattr(values, "iloc") or hasattr(values, "categories")
        array = pa.array(values if is_pandas else _native(values), from_pandas=True)
        if not isinstance(getattr(array.type, "value_type", array.type), pa.BaseExtensionType):
            return array
    # Mixed types, as numbers with a "?", or pandas' intervals: read as they would be from CSV.
    return pa.array([_text(value) for value in values], pa.string())


def _native(values: Any) -> Any:
    import numpy as np

    return values if isinstance(values, list) else np.asanyarray(values)


def _text(value: Any) -> str | None:
    import pyarrow as pa

    try:
        return str(value) if pa.scalar(value, from_pandas=True).is_valid else None
    except (pa.ArrowException, OverflowError):
        return str(value)
