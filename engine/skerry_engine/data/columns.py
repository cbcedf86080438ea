"""What a decision rule needs of a column, and a column of plain values that provides it.

Tables give Arrow-backed `Cells`, and the estimators `ArrayColumn`, so that they need no Arrow.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np

from skerry_engine.data.texts import MISSING_TOKENS, NUMBER, SPACES, Spellings, canonical_text
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal

LARGEST_MAGNITUDE = 1e12


class Column(Protocol):
    """A named column, or some of its rows."""

    @property
    def name(self) -> str: ...

    @property
    def is_text(self) -> bool: ...

    @property
    def spellings(self) -> Spellings | None:
        """What the job's `data.spellings` says of this column."""

    def take(self, positions: np.ndarray) -> Self: ...

    def numbers(self) -> np.ndarray:
        """Float64 (n_rows,), with NaN for whatever is not a number."""

    def levels(self) -> tuple[list[Any], np.ndarray]:
        """The distinct values, with None for no value, and each row's index into them."""

    def look_up(self, find: Callable[[Any], int]) -> np.ndarray:
        """(n_rows,): what `find` gives for each cell. It gives −1 for one that it does not know."""

    def unparsed(self, read: np.ndarray) -> np.ndarray:
        """The positions where `read` (n_rows,) is NaN though the cell is neither empty nor NA."""

    def row(self, position: int | np.integer) -> int:
        """The row's number as users count it, from 1."""

    def cite(self, position: int | np.integer) -> str:
        """The start of a message: "Column 'age' has 'old' in row 7"."""


# Gives a column by name. The second argument is the request's field that named it.
ColumnReader = Callable[[str, str], Column]


@dataclass(frozen=True)
class ArrayColumn:
    """A `Column` of a NumPy array (n_rows,) of any type, read as a table would read it."""

    name: str
    values: np.ndarray
    rows: np.ndarray | None = None  # positions in the whole column, if these are not all of it
    spellings: Spellings | None = None

    @property
    def is_text(self) -> bool:
        return any(isinstance(value, str) for value in self.levels()[0])

    def take(self, positions: np.ndarray) -> "ArrayColumn":
        rows = positions if self.rows is None else self.rows[positions]
        return replace(self, values=self.values[positions], rows=rows)

    def numbers(self) -> np.ndarray:
        if self.values.dtype.kind in "biuf":
            return self.values.astype(np.float64)
        values, codes = self.levels()
        texts = map(canonical_text, values)
        return np.array([float(text) if re.match(NUMBER, text) else np.nan for text in texts])[
            codes
        ]

    def levels(self) -> tuple[list[Any], np.ndarray]:
        places: dict[Any, int] = {}
        given = self.values.astype(str) if self.values.dtype.kind in "Mm" else self.values
        codes = [places.setdefault(_plain(value), len(places)) for value in given.tolist()]
        values = list(places)
        if any(isinstance(value, str) for value in values):  # as one word makes a column text
            values = [value if value is None else text_of(value) for value in values]
        return values, np.array(codes, np.int64)

    def look_up(self, find: Callable[[Any], int]) -> np.ndarray:
        values, codes = self.levels()
        return np.array(list(map(find, values)), np.int64)[codes]

    def unparsed(self, read: np.ndarray) -> np.ndarray:
        unread = np.flatnonzero(np.isnan(read))
        values, codes = self.take(unread).levels()
        is_word = [
            value is not None and str(value).lower() not in MISSING_TOKENS for value in values
        ]
        return unread[np.array(is_word, bool)[codes]]

    def row(self, position: int | np.integer) -> int:
        return int(position if self.rows is None else self.rows[position]) + 1

    def cite(self, position: int | np.integer) -> str:
        value = _plain(self.values[position])
        shown = "no value" if value is None else repr(value)[:60]
        return f"Column {self.name!r} has {shown} in row {self.row(position)}"


def _plain(value: Any) -> Any:
    """A bool, a number or trimmed text; or None for any of the ways to hold no value."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int | float):
        return None if isinstance(value, float) and math.isnan(value) else value
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return str(value).strip(SPACES) or None


def magnitudes(column: Column, noun: str, field: str | None) -> np.ndarray:
    """A column of amounts or weights as float64 (n_rows,). `noun` names one of them."""
    values = column.numbers()
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= LARGEST_MAGNITUDE)))):
        detail = (
            f"{column.cite(bad[0])}. {noun} must be a number from 0 to {LARGEST_MAGNITUDE:g}: "
            "correct or remove that row."
        )
        raise Refusal("invalid_value", detail, field, {"row": column.row(bad[0])})
    return values
