"""Turns a table's columns into a model's inputs, the same way in training and in use."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.features.unfamiliar import unfamiliar_rows
from skerry_engine.data.scores.encoders import Probabilities, Probability, Score, Softmax
from skerry_engine.data.table import Table
from skerry_schema.errors import Refusal, quoted

FeatureEncoder = NumberEncoder | CategoryEncoder
ScoreEncoder = Probabilities | Softmax | Probability | Score


@dataclass(frozen=True)
class Encoder:
    """Holds an encoder for each feature in `parts` or, for the family `scores`, one for all."""

    features: list[str]
    parts: Sequence[FeatureEncoder] = ()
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

    def encode(self, columns: Sequence[Cells], *, clip: bool = False) -> np.ndarray:
        """Encodes one column for each of `features`, as (n_rows, n_encoded).

        `clip` takes a single probability outside 0 to 1 as 0 or 1, where it would be refused.
        """
        if clip and isinstance(self.scores, Probability):
            return self.scores.encode_clipped(columns)
        if self.scores is not None:
            return self.scores.encode(columns)
        x = np.empty((len(self.owner), len(columns[0])), np.float32)
        pairs = zip(self.parts, columns, strict=True)
        for at, values in enumerate(one for part, cells in pairs for one in part.encode(cells)):
            x[at] = values
        return np.ascontiguousarray(x.T)

    def warnings(self, table: Table) -> list[str]:
        """About rows that `transform` takes, though with unseen categories or with no values."""
        if not (self.parts and table.n_rows):
            return []
        return unfamiliar_rows(self.parts, table.matching(self.features))

    def threshold(self, cost_matrix: np.ndarray) -> float | None:
        """For a single score column: the score above which its class is the cheaper prediction."""
        return None if self.scores is None else self.scores.threshold(np.asarray(cost_matrix))


def table_of_array(array: Any, names: list[str]) -> Table:
    """An array (n_rows, n_names) as a table with these column names."""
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
