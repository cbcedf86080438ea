"""One-sided confidence bounds. `alpha` is the chance that the truth lies beyond a bound."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from skerry_schema.base import Estimate

Interval = tuple[float, float]
Sums = tuple[np.ndarray, np.ndarray]  # of some rows' weights, and of their squares

REPORTED_ALPHA = 0.025  # each tail of the 95% intervals in reports


def share_bound(
    hits: np.ndarray, trials: np.ndarray | int, alpha: float, effect: float, *, upper: bool
) -> np.ndarray:
    """Clopper and Pearson's bound on each share hits / trials, or NaN without trials.

    The counts are whole numbers, and are divided by the design `effect`.
    """
    if upper:
        return _upper_bound(hits, trials, alpha, effect)
    return 1 - _upper_bound(trials - hits, trials, alpha, effect)


def weighted_share_bound(
    hits: Sums, trials: Sums, alpha: float, effect: float, heavy: np.ndarray | float, *, upper: bool
) -> np.ndarray:
    """Clopper and Pearson's bound on the effective number of rows (after Korn and Graubard).

    That is Kish's number, or fewer where the hits' weights make the share's variance larger. The
    bound also leaves room for as many rows of the weight `heavy` as could have gone undrawn.
    """
    (hit_sum, hit_squares), (total, squares) = hits, trials
    undrawn = -np.log(alpha) * heavy
    with np.errstate(invalid="ignore", divide="ignore"):
        share = (hit_sum / total).clip(0, 1)
        deviations = hit_squares * (1 - share) ** 2 + (squares - hit_squares) * share**2
        by_variance = np.where((share > 0) & (share < 1), deviations / (share * (1 - share)), 0)
        rows = total**2 / np.maximum(squares, by_variance) / effect
        share = share if upper else 1 - share
        with_undrawn = (share * total + undrawn) / (total + undrawn)
    bounds = np.maximum(_clopper_pearson(rows * share, rows, alpha), with_undrawn)
    return bounds if upper else 1 - bounds


def rows_needed(most: float, alpha: float) -> int | None:
    """The fewest rows that can show a share to be at most `most`, if none of them is a hit."""
    return int(np.ceil(np.log(alpha) / np.log1p(-most))) if 1e-15 < most < 1 else None


def least_ratio(a: np.ndarray, a_low: np.ndarray, b: np.ndarray, b_high: np.ndarray) -> np.ndarray:
    """A lower bound on a / (a + b), from bounds on the independent a and b (MOVER for a ratio)."""
    top = a_low * (2 * a - a_low)
    bottom = a * b + np.sqrt(((a * b) ** 2 - top * b_high * (2 * b - b_high)).clip(min=0))
    return np.divide(top, top + bottom, out=np.zeros(len(top)), where=top > 0)


def estimate(value: float, interval: Interval | None) -> Estimate:
    """A figure for a report: undefined if it is not finite, and exact if it has no interval."""
    if not np.isfinite(value):
        return Estimate.exact(None)
    if interval is None or not np.isfinite(interval).all():
        return Estimate.exact(value)
    low, high = min(interval[0], value), max(interval[1], value)
    return Estimate(value=value, low=low, high=high, covers="rows")


def _upper_bound(
    hits: np.ndarray, trials: np.ndarray | int, alpha: float, effect: float
) -> np.ndarray:
    """Worked out once for each distinct count, as a front has far fewer counts than members."""
    hits = hits.astype(np.int64)
    if len(hits) == 1:
        return _clopper_pearson(hits / effect, np.divide(trials, effect), alpha)
    if isinstance(trials, np.ndarray):
        pairs, inverse = np.unique(trials.astype(np.int64) << 32 | hits, return_inverse=True)
        bounds = _clopper_pearson((pairs & 0xFFFFFFFF) / effect, (pairs >> 32) / effect, alpha)
        return bounds[inverse]
    known = _known_bounds(trials, alpha, effect)
    if len(new := hits[known[hits] < 0]):
        new = np.unique(new)
        known[new] = _clopper_pearson(new / effect, np.array(trials / effect), alpha)
    return known[hits]


@lru_cache(64)
def _known_bounds(trials: int, alpha: float, effect: float) -> np.ndarray:
    """Upper bounds by number of hits, −1 until needed. Threads that race write the same values."""
    return np.full(trials + 1, -1.0)


def _clopper_pearson(hits: np.ndarray, trials: np.ndarray, alpha: float) -> np.ndarray:
    bounds = np.where(hits < trials, betaincinv(hits + 1, trials - hits, 1 - alpha), 1)
    return np.where(trials > 0, bounds, np.nan)
