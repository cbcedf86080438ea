"""The encoded features of a long table, with each category held as one byte."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skerry_engine.kernels.unpacking import unpack

_BLOCK_CELLS = 2**20


class Parts(NamedTuple):
    numbers: np.ndarray  # (k, N), float32
    codes: np.ndarray  # (categories, N), uint8
    origins: np.ndarray  # (width,): each encoded column's row of `numbers`, or ~ its row of `codes`
    tables: np.ndarray  # (width, levels), float32: its value for each code


class Packed:
    """Stands in for a float32 array (N, width), which `np.asarray` makes of it.

    `parts` may be a function, which is called once they are needed.
    """

    def __init__(self, parts: Parts | Callable[[], Parts]) -> None:
        self._given = parts

    @cached_property
    def parts(self) -> Parts:
        return self._given if isinstance(self._given, Parts) else self._given()

    @property
    def shape(self) -> tuple[int, int]:
        return self.parts.numbers.shape[1], len(self.parts.origins)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: np.ndarray | slice) -> "Packed":
        """`rows` are positions or a slice."""
        numbers, codes = (
            each[:, rows] if isinstance(rows, slice) else each.take(rows, axis=1)
            for each in self.parts[:2]
        )
        return Packed(self.parts._replace(numbers=numbers, codes=codes))

    def take(self, columns: np.ndarray, axis: int) -> "Packed":
        assert axis == 1
        parts = self.parts
        return Packed(parts._replace(origins=parts.origins[columns], tables=parts.tables[columns]))

    @property
    def T(self) -> Iterator[np.ndarray]:
        """Each column (N,), made as it is asked for."""
        numbers, codes, origins, tables = self.parts
        for origin, table in zip(origins, tables, strict=True):
            yield numbers[origin] if origin >= 0 else table.take(codes[~origin])

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(unpack(*map(np.ascontiguousarray, self.parts)), dtype)


Features = np.ndarray | Packed


def by_blocks(function: Callable[[np.ndarray], np.ndarray], x: Features) -> np.ndarray:
    """What a function of rows gives for all of `x`, with few of them unpacked at a time."""
    if not isinstance(x, Packed):
        return function(x)
    step = max(1, _BLOCK_CELLS // x.shape[1])
    starts = range(0, max(len(x), 1), step)
    return np.concatenate([function(np.asarray(x[at : at + step])) for at in starts])
