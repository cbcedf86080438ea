"""Finds the two things that standardising ruins: a few huge values, and mere round-off."""

import re
from typing import NamedTuple

import numpy as np

# How many times further from the centre than all the rest a value must lie to be an outlier.
# A few distinct values say little about their scale, and 999 and its like are usual codes.
_RATIO, _RATIO_AMONG_FEW, _RATIO_OF_NINES = 100, 1000, 10
_FEW = 10
_NINES = re.compile(r"-?99+(\.9*)?")
# Values closer together than this may be one value with round-off, so they set no scale.
_LEAST_SPREAD = 1e-6


class Bounds(NamedTuple):
    """Where to clip a column. None on a side that has no outlier."""

    floor: float | None = None
    ceiling: float | None = None

    def clip(self, values: np.ndarray) -> np.ndarray:
        return values if self == Bounds() else np.clip(values, self.floor, self.ceiling)

    def outside(self, values: np.ndarray) -> np.ndarray:
        """The positions of the finite values that `clip` changes."""
        return np.flatnonzero(np.isfinite(values) & (self.clip(values) != values))


def outlier_bounds(values: np.ndarray) -> Bounds:
    """Bounds just outside the bulk of `values` (n_rows,), if a wide gap parts a few from it.

    Outliers are counted as distinct values, since one code for "unknown" can fill most rows.
    A heavy tail has no such gap, and gets no bounds.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    n = len(distinct)
    if n < 3:
        return Bounds()
    centre = min(distinct[(n - 1) // 2], distinct[n // 2], key=abs)
    distances = np.abs(distinct / 2 - centre / 2)  # halved, so that none overflows
    order = np.argsort(distances, kind="stable")
    sizes = np.arange(max(2, (n + 1) // 2, n - max(3, n // 10)), n)
    inner, outer = distances[order[sizes - 1]], distances[order[sizes]]
    for size in sizes[(outer / _RATIO_OF_NINES > inner) & (inner > _LEAST_SPREAD)]:
        bulk, nearest = order[:size], order[size]
        ratio = _RATIO if size > _FEW else _RATIO_AMONG_FEW
        is_far = distances[nearest] / ratio > distances[bulk[-1]]
        is_code = _NINES.fullmatch(f"{distinct[nearest]:.15g}")
        # One odd value beside a constant is not a spread to measure the others by.
        varies = counts[bulk].sum() - counts[bulk].max() > 1 and not is_round_off(distinct[bulk])
        if (is_far or is_code) and varies:
            low, high = float(distinct[bulk].min()), float(distinct[bulk].max())
            margin = high / 4 - low / 4
            return Bounds(
                low - margin if distinct[0] < low else None,
                high + margin if distinct[-1] > high else None,
            )
    return Bounds()


def is_round_off(values: np.ndarray) -> bool:
    """Whether finite `values` (n_rows,) differ, but only as results of the same sum can."""
    low, high = float(values.min()), float(values.max())
    size = max(-low, high)
    if low == high or (size > 1e-9 and high - low > 1e-6 * size):
        return False
    if size <= 1e-9:
        # What is left of a subtraction that should give 0 has only a few significant bits.
        mantissas = np.frexp(values)[0] * 2**10
        if np.abs(mantissas - np.round(mantissas)).max() < 1e-6:
            return True
    if size < 2**53 and (values == np.round(values)).all():
        return False  # whole numbers are exact
    with np.errstate(over="ignore"):
        is_single = (values.astype(np.float32) == values).all() and size < 2**16
    return high - low <= size * (2**-21 if is_single else 2**-46)
