"""Finds the columns that are the target again, under another name or coding."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.texts import MISSING_TOKENS
from skerry_engine.data.values import to_numbers

# In nats. Rows that say less than this about the target could match it by chance.
_LEAST_EVIDENCE = 10
_PROBE = 300  # rows, which rule out most columns


def target_copies(columns: Iterable[Cells], y: np.ndarray) -> list[str]:
    """The names of the columns that code the targets `y` (n_rows,), and say nothing else.

    A column that only predicts them, even without a mistake, is not one.
    """
    targets, codes = np.unique(y, return_inverse=True)
    is_quantity, repeats = y.dtype.kind == "f", 2 * len(targets) <= len(y)
    copies, indicators = [], defaultdict(list)
    for cells in columns:
        if is_quantity and _is_rescaled(to_numbers(cells.values), y):
            copies.append(cells.name)
        elif repeats and len(pc.unique(cells.values[:_PROBE])) < min(10 * len(targets), _PROBE):
            distinct = Distinct.unchecked(cells)
            if _is_recoded(distinct, codes):
                copies.append(cells.name)
            elif (index := _indicated(distinct, codes)) is not None:
                indicators[index].append(cells.name)
    # One class may well have a sure sign. Signs of all, or of all but one, spell out the target.
    if len(indicators) >= len(targets) - 1:
        copies += [name for names in indicators.values() for name in names]
    return copies


def _is_recoded(column: Distinct, y: np.ndarray) -> bool:
    """Whether values and targets pair off, in all rows or in the majority that have a value."""
    is_empty = [value is None or str(value).lower() in MISSING_TOKENS for value in column.values]
    filled = ~np.array(is_empty)[column.codes]
    return _pair_off(column.codes, y) or (
        bool(filled.mean() > 0.5) and _pair_off(column.codes[filled], y[filled])
    )


def _indicated(column: Distinct, y: np.ndarray) -> int | None:
    """The class that a column of two values singles out, if it does."""
    for side in range(2 if len(column.values) == 2 else 0):
        classes = y[column.codes == side]
        if (classes == classes[0]).all() and _pair_off(column.codes, y == classes[0]):
            return int(classes[0])
    return None


def _pair_off(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether codes (n_rows,) match one to one, in too many rows for chance."""
    counts, partners = np.bincount(a), np.zeros(a.max() + 1, b.dtype)
    partners[a] = b
    if (partners[a] != b).any():
        return False
    partners, counts = partners[counts > 0], counts[counts > 0]
    evidence = -float(np.sum(counts * np.log(counts / len(a))))
    return len(np.unique(partners)) == len(partners) and evidence > _LEAST_EVIDENCE


def _is_rescaled(x: np.ndarray, y: np.ndarray) -> bool:
    """Whether either is the other in another unit, or its logarithm."""
    filled = np.isfinite(x)
    if filled.sum() < max(len(x) / 2, _LEAST_EVIDENCE):
        return False
    x, y = x[filled], y[filled]
    with np.errstate(all="ignore"):
        return any(
            _is_line(scale(a[:_PROBE]), b[:_PROBE]) and _is_line(scale(a), b)
            for a, b in ((x, y), (y, x))
            for scale in (np.asarray, np.log, np.log1p)
        )


def _is_line(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether `b` is a straight line in `a`, but for the rounding of its last decimal place."""
    z, centred = (a - a.mean()) / a.std(), b - b.mean()
    errors = centred - z * np.mean(z * centred)
    if not errors.std() < b.std() / 100:
        return False
    step = next((10.0**-places for places in range(12) if (b.round(places) == b).all()), 0)
    return bool(np.abs(errors).max() <= 0.75 * step + 1e-6 * b.std())
