"""The encoders of several columns of numbers, applied together.

With few rows, a call to NumPy costs more than its arithmetic.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import parse_values

if TYPE_CHECKING:
    from skerry_engine.data.features.encoders import NumberEncoder

# In standard deviations. Squares and sums of features then stay finite in float32.
FURTHEST = 1e6
_BLOCK_CELLS = 2**16


class Scales(NamedTuple):
    """The fields of k `NumberEncoder`s, each as an array (k, 1)."""

    floor: np.ndarray
    ceiling: np.ndarray
    unit: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, parts: Sequence["NumberEncoder"]) -> "Scales":
        fields = np.array([[getattr(p, name) for p in parts] for name in cls._fields], np.float64)
        fields[0, np.isnan(fields[0])], fields[1, np.isnan(fields[1])] = -np.inf, np.inf
        return cls(*fields[..., np.newaxis])

    def standardised(self, values: np.ndarray) -> np.ndarray:
        """Clips, imputes and standardises `values` (k, n_rows)."""
        varies = self.sd != 0  # nothing was learned about a column that was constant
        with np.errstate(over="ignore"):
            scaled = np.minimum(np.maximum(values, self.floor), self.ceiling) / self.unit
            if not np.isfinite(scaled).all():
                np.copyto(scaled, self.median, where=np.isnan(scaled))
                np.copyto(scaled, self.low, where=scaled == -np.inf)
                np.copyto(scaled, self.high, where=scaled == np.inf)
            standard = (scaled - self.mean) / np.where(varies, self.sd, 1)
        return np.where(varies, np.minimum(np.maximum(standard, -FURTHEST), FURTHEST), 0.0)


class Block(NamedTuple):
    places: list[int]  # among all the parts
    scales: Scales
    values: np.ndarray  # (k, n_rows), and NaN where there is no number


class NumberStack:
    """Some of an encoder's parts, by their places among them."""

    def __init__(self, parts: dict[int, "NumberEncoder"]) -> None:
        self.parts = parts
        self._places, self._scales = list(parts), Scales.of(list(parts.values()))

    def blocks(self, columns: Sequence[Cells]) -> Iterator[Block]:
        """Parses its own among all the parts' `columns`, as many at a time as are small."""
        step = max(1, _BLOCK_CELLS // max(1, len(columns[0])))
        for start in range(0, len(self._places), step):
            places = self._places[start : start + step]
            values = [parse_values(columns[at].values, self.parts[at].layout) for at in places]
            scales = Scales(*(field[start : start + step] for field in self._scales))
            yield Block(places, scales, np.array(values))
