"""Spreads numbers and the codes of categories out into rows of encoded features."""

import numpy as np
from numba import float32, int64, uint8

from skerry_engine.kernels.simd import given, kernel


@kernel(given(float32, 2), given(uint8, 2), given(int64, 1), given(float32, 2))
def unpack(
    numbers: np.ndarray, codes: np.ndarray, origins: np.ndarray, tables: np.ndarray
) -> np.ndarray:
    """(N, width), from the arrays that `data.packed.Parts` describes."""
    x = np.empty((numbers.shape[1], len(origins)), np.float32)
    for row in range(len(x)):
        for at, origin in enumerate(origins):
            if origin >= 0:
                x[row, at] = numbers[np.uint64(origin), row]
            else:
                x[row, at] = tables[at, codes[np.uint64(~origin), row]]
    return x
