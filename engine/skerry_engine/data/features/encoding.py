"""Applies the encoders of all the feature columns."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.features.calendar import DateEncoder
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.features.stack import NumberStack


class Encoding:
    """What can be worked out before any row is seen."""

    def __init__(self, names: list[str], parts: Sequence[NumberEncoder | CategoryEncoder]) -> None:
        self.names, self.parts = names, parts
        self._starts = np.cumsum([0, *(part.width for part in parts)])
        placed = list(enumerate(parts))
        self.numbers = NumberStack({at: p for at, p in placed if type(p) is NumberEncoder})
        self._is_marked = np.array([getattr(part, "marks_missing", False) for part in parts])
        self.categories = {at: p for at, p in placed if isinstance(p, CategoryEncoder)}
        self._dates = {at: p for at, p in placed if isinstance(p, DateEncoder)}

    def encode(self, columns: Sequence[Cells]) -> np.ndarray:
        """Float32 (n_rows, n_encoded), from a column for each part."""
        x, starts = np.empty((self._starts[-1], len(columns[0])), np.float32), self._starts
        for places, scales, values in self.numbers.blocks(columns):
            for k in np.flatnonzero(np.isnan(values).any(axis=1)):
                self.numbers.parts[places[k]].refuse_new_words(columns[places[k]], values[k])
            x[starts[places]] = scales.standardised(values)
            if (marked := self._is_marked[places]).any():
                x[starts[places][marked] + 1] = np.isnan(values[marked])
        for at, category in self.categories.items():
            own = x[starts[at] : starts[at + 1]]
            category.table.take(category.indices(columns[at]), axis=1, out=own, mode="wrap")
        seconds = {self.names[at]: date.seconds(columns[at]) for at, date in self._dates.items()}
        for at, date in self._dates.items():
            for row, values in enumerate(date.derive(seconds[self.names[at]], seconds), starts[at]):
                x[row] = values
        return np.ascontiguousarray(x.T)
