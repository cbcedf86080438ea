"""One column's values, with the row numbers that messages need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from skerry_engine.data.texts import Spellings
from skerry_engine.data.values import factorize, is_missing_token, is_text, to_numbers


@dataclass(frozen=True)
class Cells:
    """A table's `Column`: all of it, or some of its rows with their places in the table."""

    name: str
    values: pa.Array
    # Positions in the table, where these are not all of its rows.
    rows: np.ndarray | None = None
    # The file's own text, where that was more than the number: `(1)`, `1.50` or `5 EUR`.
    written: pa.Array | None = None
    # What the job's `data.spellings` says of this column.
    spellings: Spellings | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: np.ndarray) -> "Cells":
        if is_every_row(positions, len(self)):
            return self
        rows = positions if self.rows is None else self.rows[positions]
        written = None if self.written is None else self.written.take(positions)
        return replace(self, values=self.values.take(positions), rows=rows, written=written)

    def look_up(self, find: Callable[[Any], int]) -> np.ndarray:
        """(n_rows,): `find` of each cell as it was written or, where that is -1, of its value."""

        def found(array: pa.Array) -> np.ndarray:
            values, codes = factorize(array)
            return np.array(list(map(find, values)), np.int64)[codes]

        if self.written is None:
            return found(self.values)
        by_text = found(self.written)
        return np.where(by_text < 0, found(self.values), by_text)

    @property
    def is_text(self) -> bool:
        return is_text(self.values)

    def numbers(self) -> np.ndarray:
        return to_numbers(self.values)

    def levels(self) -> tuple[list[Any], np.ndarray]:
        return factorize(self.values)

    def row(self, position: int | np.integer) -> int:
        """The row's number as users count it: from 1, below the header."""
        return int(position if self.rows is None else self.rows[position]) + 1

    def cite(self, position: int | np.integer) -> str:
        """The start of a message: "Column 'age' has 'old' in row 7"."""
        value = self.values[int(position)].as_py()
        shown = "no value" if value is None else repr(shortened(value))
        return f"Column {self.name!r} has {shown} in row {self.row(position)}"

    def unparsed(self, read: np.ndarray) -> np.ndarray:
        """The positions where `read` (n_rows,) is NaN though the cell is neither empty nor NA."""
        if len(unread := np.flatnonzero(np.isnan(read))) == self.values.null_count:
            return unread[:0]
        values = self.values.take(unread)
        is_word = values.is_valid().to_numpy(zero_copy_only=False)
        if is_text(values):
            is_word &= ~is_missing_token(values).to_numpy(zero_copy_only=False)
        return unread[is_word]


def is_every_row(positions: np.ndarray, n_rows: int) -> bool:
    """Whether these positions are all the rows in order, so that taking them need copy nothing."""
    return len(positions) == n_rows and bool((positions[1:] > positions[:-1]).all())


def shortened(value: object, most: int = 60) -> object:
    """Text cut to `most` characters, for a message. Any other value is unchanged."""
    return value[: most - 1] + "…" if isinstance(value, str) and len(value) > most else value
