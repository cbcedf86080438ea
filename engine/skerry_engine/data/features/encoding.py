"""Applies the encoders of all the feature columns."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.features.calendar import DateEncoder
from skerry_engine.data.features.encoders import MAX_LEVELS, CategoryEncoder, NumberEncoder
from skerry_engine.data.features.stack import NumberStack
from skerry_engine.data.packed import Parts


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
        x = self._numbers(columns, self._starts)
        for at, category in self.categories.items():
            own = x[self._starts[at] : self._starts[at + 1]]
            category.table.take(category.indices(columns[at]), axis=1, out=own, mode="wrap")
        return np.ascontiguousarray(x.T)

    def pack(self, columns: Sequence[Cells]) -> Parts:
        """The same features, with no column for each level."""
        widths = [0 if at in self.categories else p.width for at, p in enumerate(self.parts)]
        numbers = self._numbers(columns, np.cumsum([0, *widths]))
        codes = np.empty((len(self.categories), len(columns[0])), np.uint8)
        origins = np.zeros(self._starts[-1], np.int64)
        tables = np.zeros((len(origins), MAX_LEVELS + 1), np.float32)
        for row, (at, category) in enumerate(self.categories.items()):
            own = slice(*self._starts[at : at + 2])
            codes[row] = category.indices(columns[at]) % (category.width + 1)
            origins[own], tables[own, : category.width + 1] = ~row, category.table
        origins[origins == 0] = np.arange(len(numbers))
        return Parts(numbers, codes, origins, tables)

    def _numbers(self, columns: Sequence[Cells], starts: np.ndarray) -> np.ndarray:
        """(starts[-1], n_rows), with each part but the categories filled in from its start."""
        x = np.empty((starts[-1], len(columns[0])), np.float32)
        for places, scales, values in self.numbers.blocks(columns):
            for k in np.flatnonzero(np.isnan(values).any(axis=1)):
                self.numbers.parts[places[k]].refuse_new_words(columns[places[k]], values[k])
            x[starts[places]] = scales.standardised(values)
            if (marked := self._is_marked[places]).any():
                x[starts[places][marked] + 1] = np.isnan(values[marked])
        seconds = {self.names[at]: date.seconds(columns[at]) for at, date in self._dates.items()}
        for at, date in self._dates.items():
            for row, values in enumerate(date.derive(seconds[self.names[at]], seconds), starts[at]):
                x[row] = values
        return x
