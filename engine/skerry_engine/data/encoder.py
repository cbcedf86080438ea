"""Turns a table's columns into a model's inputs, the same way in training and in use.

Whatever needs Arrow is imported where it is used, since a model of scores runs without it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from skerry_engine.data.columns import ColumnReader
from skerry_engine.data.scores.encoders import Probability, ScoreEncoder
from skerry_engine.data.units import row_hashes
from skerry_schema.errors import Refusal, quoted

if TYPE_CHECKING:
    from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
    from skerry_engine.data.features.encoding import Encoding
    from skerry_engine.data.packed import Features, Parts
    from skerry_engine.data.table import Table


@dataclass(frozen=True)
class Encoder:
    """Holds an encoder for each feature in `parts` or, for the family `scores`, one for all."""

    features: list[str]
    parts: Sequence[NumberEncoder | CategoryEncoder] = ()
    scores: ScoreEncoder | None = None

    @property
    def owner(self) -> np.ndarray:
        """For each encoded column, its index in `features`: (n_encoded,)."""
        if self.scores is None:
            return np.repeat(np.arange(len(self.parts)), [part.width for part in self.parts])
        return np.arange(len(self.features)) if len(self.features) > 1 else np.zeros(2, np.int64)

    def transform(self, table: Table) -> np.ndarray:
        """Encodes a table's columns, matched by name, as (n_rows, n_encoded)."""
        if not table.n_rows:
            return np.zeros((0, len(self.owner)), np.float64 if self.scores else np.float32)
        return self.encode(table.matching(self.features))

    def from_array(self, array: Any) -> np.ndarray:
        """Encodes an array (n_rows, n_features), its columns in the order of `features`."""
        return self.transform(table_of_array(array, self.features))

    def encode(self, columns: Sequence[Any], *, clip: bool = False) -> np.ndarray:
        """Encodes one column for each of `features`, as (n_rows, n_encoded).

        `clip` takes a single probability outside 0 to 1 as 0 or 1, where it would be refused.
        """
        if clip and isinstance(self.scores, Probability):
            return self.scores.encode_clipped(columns)
        if self.scores is not None:
            return self.scores.encode(columns)
        return self._encoding.encode(columns)

    def pack(self, columns: Sequence[Any]) -> Parts:
        """As `encode`, for a long table of features."""
        return self._encoding.pack(columns)

    @cached_property
    def _encoding(self) -> Encoding:
        from skerry_engine.data.features.encoding import Encoding

        return Encoding(self.features, self.parts)

    def hashes(self, x: Features, y: np.ndarray, columns: ColumnReader) -> np.ndarray:
        """(n_rows,): what identifies each row, from its encoded features `x`. Scores are taken as
        they were given, since a retune encodes them afresh. A regression's target `y` counts too,
        since measuring again at the same settings gives fresh rows."""
        if self.scores is None:
            return row_hashes(chain(x.T, [y.astype(np.float32)] if y.dtype.kind == "f" else []))
        given = (columns(name, "").numbers() for name in self.features)
        with np.errstate(over="ignore"):
            return row_hashes(each.astype(np.float32) for each in given)

    def read(self, table: Table) -> tuple[np.ndarray, list[str]]:
        """`transform` and `warnings`, with the columns looked up once."""
        if not (self.parts and table.n_rows):
            return self.transform(table), []
        from skerry_engine.data.features.unfamiliar import unfamiliar_rows

        columns = table.matching(self.features)
        return self.encode(columns), unfamiliar_rows(self._encoding, columns)

    def warnings(self, table: Table) -> list[str]:
        """About rows that `transform` takes, though with unseen categories or with no values."""
        if not (self.parts and table.n_rows):
            return []
        from skerry_engine.data.features.unfamiliar import unfamiliar_rows

        return unfamiliar_rows(self._encoding, table.matching(self.features))

    def threshold(self, cost_matrix: np.ndarray) -> float | None:
        """For a single score column: the score above which its class is the cheaper prediction."""
        return None if self.scores is None else self.scores.threshold(np.asarray(cost_matrix))


def table_of_array(array: Any, names: list[str]) -> Table:
    """An array (n_rows, n_names) as a table with these column names."""
    from skerry_engine.data.table import Table

    array = array if isinstance(array, np.ndarray) else np.array(array, dtype=object)
    if array.ndim == 1 and len(names) == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != len(names):
        raise Refusal(
            "invalid_value",
            f"The array has shape {array.shape}. Give it a row for each case and "
            f"{len(names)} columns, in this order: {quoted(names)}.",
        )
    return Table.from_columns(zip(names, array.T, strict=True))
