"""A table that has been read: named columns of stored types, and what each holds."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.kinds import describe
from skerry_engine.data.texts import Spellings
from skerry_engine.data.values import downcast, is_plain, is_text, to_arrow, to_stored_type
from skerry_schema.datasets import Column
from skerry_schema.errors import Refusal, quoted, suggestion
from skerry_schema.notices import Coded


class Table:
    """Named columns, each of bool, int64, float64 or text, and the kind of each."""

    def __init__(
        self,
        arrow: pa.Table,
        categorical: Iterable[str] = (),
        missing_tokens: Iterable[str] = (),
        written: Mapping[str, pa.Array] | None = None,
    ) -> None:
        """`arrow` has distinct names and stored types: see `from_columns` for any other."""
        self.arrow = arrow
        self.names: list[str] = arrow.column_names
        self.n_rows: int = arrow.num_rows
        self.encoding: str | None = None  # of the text file that it was read from
        # By column, as in `Cells`.
        self.written = {name: one for name, one in (written or {}).items() if not is_plain(one)}
        self.spellings: dict[str, Spellings] = {}
        self._categorical = frozenset(categorical)
        self._missing_tokens = frozenset(missing_tokens)

    @classmethod
    def from_columns(
        cls,
        columns: Iterable[tuple[object, Any]],
        missing_tokens: Iterable[str] = (),
        written: Mapping[int, pa.Array] | None = None,
    ) -> "Table":
        """From (name, values) pairs.

        `missing_tokens` are the source's words for no number, and `written` has its own text for
        the columns at some positions.
        """
        pairs = [(name, to_arrow(values)) for name, values in columns]
        if len({len(array) for _, array in pairs}) > 1:
            raise Refusal("invalid_value", "The columns differ in length. Give each every row.")
        names = distinct_names(name for name, _ in pairs)
        arrays = dict(zip(names, (array for _, array in pairs), strict=True))
        categorical = [name for name, array in arrays.items() if pa.types.is_dictionary(array.type)]
        return cls(
            pa.table({name: _stored_column(name, array) for name, array in arrays.items()}),
            categorical,
            missing_tokens,
            {names[at]: texts for at, texts in (written or {}).items()},
        )

    @classmethod
    def from_records(cls, rows: Sequence[Mapping[str, Any]]) -> "Table":
        names = dict.fromkeys(name for row in rows for name in row)
        if rows and not names:
            raise Refusal("empty_table", "The rows are empty. Give each as {column: value}.")
        return cls.from_columns((name, [row.get(name) for row in rows]) for name in names)

    @classmethod
    def from_frame(cls, frame: Any) -> "Table":
        """From a pandas or Polars frame, an Arrow table, or a dict of columns."""
        if hasattr(frame, "items"):
            return cls.from_columns(frame.items())
        arrow = frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame)
        return cls.from_columns(zip(arrow.column_names, arrow.columns, strict=True))

    @classmethod
    def described(cls, arrow: pa.Table, columns: list[Column], warnings: list[str]) -> "Table":
        """A table whose columns were examined before it was stored."""
        table = cls(arrow)
        table._description = columns, warnings
        return table

    @property
    def columns(self) -> list[Column]:
        return self._description[0]

    @property
    def warnings(self) -> list[str]:
        """Where a column could be read in more than one way."""
        return self._description[1]

    @cached_property
    def _description(self) -> tuple[list[Column], list[str]]:
        # On demand, since rows sent for prediction are read as the training table was.
        return describe(
            [self.cells(name) for name in self.names], self._categorical, self._missing_tokens
        )

    @cached_property
    def signature(self) -> str:
        """A hash of the columns and of 100 spread rows. A second upload of a file has the same."""
        spread = np.linspace(0, self.n_rows - 1, min(self.n_rows, 100), dtype=np.int64)
        rows = [self.cells(name).values.take(spread).to_pylist() for name in self.names]
        counts = [(column.name, column.distinct) for column in self.columns]
        return hashlib.sha256(json.dumps([self.n_rows, counts, rows]).encode()).hexdigest()

    def cells(self, name: str) -> Cells:
        """The whole column of that name."""
        column = self.arrow.column(name)
        values = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        return Cells(name, values, None, self.written.get(name), self.spellings.get(name))

    def with_spellings(self, spellings: Mapping[str, Spellings]) -> "Table":
        """The same table, whose columns carry a job's `data.spellings`."""
        table = copy(self)
        table.spellings = dict(spellings)
        return table

    def slice(self, start: int, stop: int) -> "Table":
        """These rows. A column whose only words were in the others becomes one of numbers."""
        arrays = {}
        for name in self.names:
            whole = self.cells(name).values
            arrays[name] = kept = whole[start:stop]
            if is_text(whole) and downcast(whole) is None:
                arrays[name] = downcast(kept) or kept
        written = {name: texts[start:stop] for name, texts in self.written.items()}
        return Table(pa.table(arrays), self._categorical, self._missing_tokens, written)

    def has(self, name: str) -> bool:
        """Whether some column has this name, in any letter case."""
        return name.casefold() in map(str.casefold, self.names)

    def require(self, names: Iterable[str], field: str) -> None:
        """Refuses a name in a spec that is not exactly a column's."""
        known = set(self.names)
        for name in names:
            if name not in known:
                detail = f"The table has no column {name!r}. {suggestion(name, self.names)}"
                raise Refusal("unknown_column", detail, field)

    def column(self, name: str, field: str = "") -> Cells:
        """One column as a model finds it. This is the table's `ColumnReader`."""
        return self.matching([name])[0]

    def matching(self, wanted: Sequence[str]) -> list[Cells]:
        """The columns named in `wanted`: by exact name, or else in any letter case."""
        present = set(self.names)
        if present.issuperset(wanted):
            return list(map(self.cells, wanted))
        spare: dict[str, list[str]] = {}
        for name in sorted(present - set(wanted)):
            spare.setdefault(name.casefold(), []).append(name)
        claims = Counter(map(str.casefold, wanted))
        lacking = [
            name
            for name in wanted
            if name not in present
            and (len(spare.get(name.casefold(), [])) != 1 or claims[name.casefold()] > 1)
        ]
        if lacking:
            raise _missing_columns(lacking, spare)
        return [self.cells(n if n in present else spare[n.casefold()][0]) for n in wanted]


def _stored_column(name: str, array: pa.Array) -> pa.Array:
    try:
        return to_stored_type(array)
    except (ValueError, OverflowError) as error:  # nested values that Python cannot hold
        detail = (
            f"Column {name!r} has the type {shortened(str(array.type))}, and its values cannot be "
            "read. Remove it, or spread it over plain columns."
        )
        raise Refusal("unreadable_table", detail) from error


def distinct_names(names: Iterable[object]) -> list[str]:
    """Trims the names, and makes an empty third one `unnamed_3` and a second `a` `a_2`."""
    given = [_tidy(name) or f"unnamed_{place}" for place, name in enumerate(names, 1)]
    taken, seen = set(given), Counter[str]()
    if len(taken) == len(given):
        return given
    result = []
    for name in given:
        seen[name] += 1
        while seen[name] > 1 and f"{name}_{seen[name]}" in taken:
            seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
        taken.add(result[-1])
    return result


def renaming_warnings(names: Iterable[str]) -> list[str]:
    """A warning if `distinct_names` has to number any of these names."""
    repeated = [name for name, count in Counter(names).items() if name and count > 1]
    if not repeated:
        return []
    detail = f"More than one column is named {quoted(repeated)}. The later ones end in _2, _3, …"
    return [Coded("repeated_names", detail, columns=repeated)]


def _tidy(name: object) -> str:
    if type(name) is str and name.isascii() and "\0" not in name:
        return " ".join(name.split())
    text = "" if name is None else str(name).encode(errors="replace").decode()
    return unicodedata.normalize("NFC", " ".join(text.replace("\0", "").split()))


def _missing_columns(lacking: list[str], spare: dict[str, list[str]]) -> Refusal:
    others = [name for names in spare.values() for name in names]
    if lacking[0].casefold() in spare:
        cure = "Some names differ only in letter case, so spell those exactly as in training."
    else:
        cure = "Name the columns as in the training table."
        cure += f" Their others are {quoted(others)}." if others else ""
    return Refusal("unknown_column", f"The rows have no column {quoted(lacking)}. {cure}")
