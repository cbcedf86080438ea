"""What an estimator reads from its X: named columns, and which rows belong together."""

import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.validation import check_array

from skerry._errors import InvalidInput
from skerry_engine.data import units
from skerry_engine.data.columns import ArrayColumn, ColumnReader
from skerry_schema.errors import Refusal

_MOST_COMPARED = 200  # columns. Wider rows are compared by two random sums of theirs


def named_columns(data: Any) -> dict[str, Any]:
    """A frame's, a mapping's or some records' columns. Of a repeated name, the first counts."""
    pairs: Any = ()
    if hasattr(data, "column_names"):  # Arrow
        pairs = zip(data.column_names, data.columns, strict=True)
    elif hasattr(data, "columns"):
        pairs = data.items() if hasattr(data, "iloc") else ((n, data[n]) for n in data.columns)
    elif isinstance(data, Mapping) and not issparse(data):
        pairs = data.items()
    elif isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        pairs = ((name, [row.get(name) for row in data]) for name in data[0])
    elif fields := getattr(getattr(data, "dtype", None), "names", None):
        pairs = ((name, data[name]) for name in fields)
    found: dict[str, Any] = {}
    for name, values in pairs:
        found.setdefault(" ".join(str(name).split()), values)
    return found


def as_column(name: str, values: Any, n_rows: int, field: str) -> ArrayColumn:
    # A list stays objects, or one word would turn every number beside it into text.
    array = np.array(values, object) if isinstance(values, list | tuple) else np.asarray(values)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        detail = f"Column {name!r} has the shape {array.shape}, for {n_rows:,} rows."
        raise InvalidInput("invalid_value", detail, field)
    return ArrayColumn(name, array.reshape(n_rows))


def columns_beside(
    names: Sequence[str], X: Any, columns: Any, n_rows: int
) -> dict[str, ArrayColumn]:
    """Those of the named columns that `columns` or else X has, by name or else in any case."""
    if not names:
        return {}
    have = named_columns(X) | named_columns(columns)
    folded = {name.casefold(): values for name, values in have.items()}
    found = {name: have.get(name, folded.get(name.casefold())) for name in names}
    return {n: as_column(n, v, n_rows, "columns") for n, v in found.items() if v is not None}


def as_numbers(X: Any, n_rows: int) -> dict[str, np.ndarray]:
    """Each column of any X as float64 (n_rows,), equal where the values are equal."""
    if named := named_columns(X):
        return {name: numbers_of(as_column(name, v, n_rows, "X")) for name, v in named.items()}
    if not issparse(X):
        X = np.array(X, object) if isinstance(X, list | tuple) else np.asarray(X)
        X = X.reshape(n_rows, -1)
    if X.shape[1] > _MOST_COMPARED and X.dtype.kind in "biuf":
        sums = (X if issparse(X) else np.nan_to_num(X)) @ np.random.default_rng(0).random(
            (X.shape[1], 2)
        )
        X = sums.astype(np.float32)
    X = X.toarray() if issparse(X) else X
    return {f"x[{at}]": numbers_of(ArrayColumn("", each)) for at, each in enumerate(X.T)}


def numbers_of(column: ArrayColumn) -> np.ndarray:
    """Numbers as they are, times as seconds, and a checksum of anything else."""
    if column.values.dtype.kind == "M":
        return (column.values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    if column.values.dtype.kind in "biuf":
        return column.numbers()
    levels, codes = column.levels()
    numbers = [zlib.crc32(v.encode(errors="replace")) if isinstance(v, str) else v for v in levels]
    return np.array(numbers, np.float64)[codes]


def find_units(
    numbers: Mapping[str, np.ndarray],
    y: np.ndarray,
    groups: ArrayColumn | None,
    *,
    is_independent: bool,
) -> np.ndarray | None:
    """(n_rows,): each row's unit, by `groups` or else by an id that repeats, and by copies."""

    def codes(values: np.ndarray) -> np.ndarray:
        return np.unique(values, return_inverse=True, equal_nan=False)[1]

    given = None if groups is None else codes_of(groups)
    if is_independent:
        return units.joined(given)
    features = _without_ids(numbers, len(y))
    ids = [name for name in numbers if name not in features]
    if given is None:
        first = np.unique(units.row_hashes([y, *features.values()]), return_index=True)[1]
        ids += [
            n for n, v in features.items() if units.acts_as_id(v[first], y[first], is_quantity=True)
        ]
        name = units.grouping_id({name: codes(numbers[name]) for name in ids}, y)
        given = None if name is None else codes(numbers[name])
    return units.joined(given, units.find_copies(list(features.values()), y))


def copies_in(X: Any, y: np.ndarray) -> np.ndarray | None:
    """(n_rows,): codes that are equal for the rows that are copies of one another, if any are."""
    return units.find_copies(list(_without_ids(as_numbers(X, len(y)), len(y)).values()), y)


def _without_ids(numbers: Mapping[str, np.ndarray], n_rows: int) -> dict[str, np.ndarray]:
    named = (name for name in numbers if units.ID_NAME.search(units.words(name)))
    ids = [name for name in named if units.is_id(name, len(np.unique(numbers[name])), n_rows)]
    return {name: values for name, values in numbers.items() if name not in ids}


def codes_of(column: ArrayColumn) -> np.ndarray:
    """(n_rows,): equal for equal values. A row with no value has a code of its own."""
    levels, codes = column.levels()
    is_alone = np.array([level is None for level in levels])[codes]
    return np.where(is_alone, len(levels) + np.arange(len(codes)), codes)


def time_order(X: Any) -> np.ndarray | None:
    """(n_rows,): the rows from the earliest, if the index or a column of times runs in order."""
    index = X.index if hasattr(X, "iloc") else None
    for values in (index, *named_columns(X).values()):
        if any(word in str(getattr(values, "dtype", "")).lower() for word in ("date", "timestamp")):
            seconds = numbers_of(ArrayColumn("", np.asarray(values, "datetime64[ms]")))
            if units.runs_in_order(seconds):
                dated = np.flatnonzero(np.isfinite(seconds))
                return np.interp(np.arange(len(seconds)), dated, seconds[dated]).argsort(
                    kind="stable"
                )
    return None


def reader_of(beside: Mapping[str, ArrayColumn]) -> ColumnReader:
    def read(name: str, field: str) -> ArrayColumn:
        if name not in beside:
            detail = (
                f"There is no column {name!r}. Give X as a data frame that has it, or pass "
                f"columns={{{name!r}: values}}."
            )
            raise Refusal("unknown_column", detail, "columns")
        return beside[name]

    return read


def checked_weights(given: Any, n_rows: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or (weights < 0).any() or not weights.any():
        detail = f"sample_weight needs {n_rows:,} numbers, none negative and not all zero."
        raise InvalidInput("invalid_value", detail, "sample_weight")
    return weights
