"""One-sided confidence bounds on shares. `risk` is the chance that the truth lies beyond one."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv


def upper_bound(hits: np.ndarray, trials: np.ndarray | int, risk: float, copies: int) -> np.ndarray:
    """Clopper and Pearson's, worked out once for each distinct count. NaN without trials.

    The counts are whole numbers, in which each independent row appears `copies` times.
    """
    hits = hits.astype(np.int64)
    if isinstance(trials, np.ndarray):
        pairs, inverse = np.unique(trials.astype(np.int64) << 32 | hits, return_inverse=True)
        return _clopper_pearson((pairs & 0xFFFFFFFF) / copies, (pairs >> 32) / copies, risk)[
            inverse
        ]
    known = _known_bounds(trials, risk, copies)
    if len(new := hits[known[hits] < 0]):
        new = np.unique(new)
        known[new] = _clopper_pearson(new / copies, np.array(trials / copies), risk)
    return known[hits]


def share_bound(
    hits: np.ndarray, trials: np.ndarray | int, risk: float, copies: int, *, upper: bool
) -> np.ndarray:
    if upper:
        return upper_bound(hits, trials, risk, copies)
    return 1 - upper_bound(trials - hits, trials, risk, copies)


def rows_needed(most: float, risk: float) -> int | None:
    """The fewest rows that can show a share to be at most `most`, if none of them is a hit."""
    return int(np.ceil(np.log(risk) / np.log1p(-most))) if 0 < most < 1 else None


def least_ratio(a: np.ndarray, a_low: np.ndarray, b: np.ndarray, b_high: np.ndarray) -> np.ndarray:
    """A lower bound on a / (a + b), from bounds on the independent a and b (MOVER for a ratio)."""
    top = a_low * (2 * a - a_low)
    bottom = a * b + np.sqrt(((a * b) ** 2 - top * b_high * (2 * b - b_high)).clip(min=0))
    return np.divide(top, top + bottom, out=np.zeros(len(top)), where=top > 0)


@lru_cache(64)
def _known_bounds(trials: int, risk: float, copies: int) -> np.ndarray:
    """By number of hits, and −1 until needed. Threads that race write the same values."""
    return np.full(trials + 1, -1.0)


def _clopper_pearson(hits: np.ndarray, trials: np.ndarray, risk: float) -> np.ndarray:
    bounds = np.where(hits < trials, betaincinv(hits + 1, trials - hits, 1 - risk), 1)
    return np.where(trials > 0, bounds, np.nan)
